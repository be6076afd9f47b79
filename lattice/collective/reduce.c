/* Barriers and reductions: within each node, among the nodes' leaders, and back. */
#include "lattice/collective/call_order.h"
#include "lattice/collective/internode.h"
#include "lattice/core/large_count.h"
#include "lattice/observe/call.h"

#include <latcomm/collective.h>

static const lat_reducer no_elements = {.size = 1};

LAT_INLINE lat_status reduce_on_node(lat_team *team, void *values, size_t count,
                                     const lat_reducer *reducer, lat_recipients recipients) {
  if (!lat_team_shares(team)) return LAT_OK;
  team->grid->traffic.shared_bytes += count * reducer->size;
  return lat_mailbox_outcome(
      team, lat_intranode_reduce(&team->mailbox, values, count, reducer, recipients));
}

lat_status lat_node_check_in(lat_team *team) {
  return reduce_on_node(team, NULL, 0, &no_elements, LAT_TO_ALL);
}

LAT_INLINE lat_status reduce_by_levels(lat_team *team, void *values, size_t count,
                                       const lat_reducer *reducer) {
  if (!lat_team_spans_nodes(team)) return reduce_on_node(team, values, count, reducer, LAT_TO_ALL);
  LAT_TRY(reduce_on_node(team, values, count, reducer, LAT_TO_MEMBER_0));
  lat_status status = LAT_OK;
  if (lat_team_leads(team)) {
    team->grid->traffic.mpi_bytes += count * reducer->size;
    status = lat_internode_reduce(&team->leaders, values, count, reducer);
  }
  return lat_node_share_result(team, values, count * reducer->size, status);
}

lat_status lat_team_check_in(lat_team *team) {
  return reduce_by_levels(team, NULL, 0, &no_elements);
}

lat_status lat_barrier(lat_grid *grid) {
  LAT_CALL(grid);
  LAT_REQUIRE_SET(grid);
  lat_team *team = &grid->collectives->everyone;
  LAT_TRY(lat_begin_collective(team, (lat_signature){.kind = LAT_CALL_BARRIER}, LAT_OK));
  return lat_team_check_in(team);
}

lat_status lat_node_barrier(lat_grid *grid) {
  LAT_CALL(grid);
  LAT_REQUIRE_SET(grid);
  lat_team *team = &grid->collectives->everyone;
  lat_signature call = {.kind = LAT_CALL_NODE_BARRIER};
  LAT_TRY(lat_enter_call(grid, &team->mailbox, call, LAT_OK));
  lat_call_order *order = &grid->collectives->calls;
  order->node_barriers++;
  order->last_node_barrier = order->begun;
  return lat_team_shares(team) ? lat_node_check_in(team) : LAT_MPI(MPI_Barrier(grid->node.comm));
}

lat_status lat_team_reduce(lat_team *team, void *values, size_t count, const lat_reducer *reducer) {
  if (team->size == 1) return LAT_OK;
  if (reducer->size <= LAT_MAILBOX_BYTES && !(reducer->in_rank_order && team->nodes_interleave))
    return reduce_by_levels(team, values, count, reducer);
  team->grid->traffic.mpi_bytes += count * reducer->size;
  LAT_RETURN_UNLESS_MISMATCHED(lat_team_check_in(team),
                               lat_reduce_by_mpi(team->grid, team->comm, values, count, reducer));
}

static lat_status reduce(lat_grid *grid, int axis, void *values, size_t count, lat_type type,
                         lat_op op) {
  LAT_REQUIRE_SET(grid);
  lat_team *team = &grid->collectives->everyone;
  lat_status checked = axis == LAT_ALL_AXES ? LAT_OK : lat_find_team(grid, axis, &team);
  if (checked == LAT_OK) checked = lat_check_reduction(values, count, type, op);
  lat_signature call = {LAT_CALL_REDUCTION, count, (int)type, (int)op, .axis = axis};
  LAT_TRY(lat_begin_collective(team, call, checked));
  if (!count) return lat_end_empty_call(team);
  lat_reducer reducer = lat_reducer_of(type, op);
  if (team->size == 1) lat_reduce_alone(values, count, op, reducer.combiner);
  return reduce_by_levels(team, values, count, &reducer);
}

lat_status lat_allreduce_along(lat_grid *grid, int axis, void *values, size_t count, lat_type type,
                               lat_op op) {
  LAT_CALL(grid);
  return reduce(grid, axis, values, count, type, op);
}

lat_status lat_allreduce(lat_grid *grid, void *values, size_t count, lat_type type, lat_op op) {
  LAT_CALL(grid);
  return reduce(grid, LAT_ALL_AXES, values, count, type, op);
}

lat_status lat_global_sum(lat_grid *grid, void *values, size_t count, lat_type type) {
  LAT_CALL(grid);
  return reduce(grid, LAT_ALL_AXES, values, count, type, LAT_SUM);
}

lat_status lat_global_xor(lat_grid *grid, void *values, size_t count, lat_type type) {
  LAT_CALL(grid);
  return reduce(grid, LAT_ALL_AXES, values, count, type, LAT_XOR);
}

static lat_status check_function(const void *values, size_t count, const lat_reducer *reducer) {
  size_t bytes = reducer->size;
  LAT_REQUIRE(reducer->function, "combine is NULL");
  LAT_REQUIRE(bytes, "element_size is 0");
  LAT_REQUIRE(values || !count, "values is NULL");
  if (bytes > INT_MAX)
    return LAT_FAIL(LAT_ERR_LIMIT, "element_size is %zu, but must be below 2^31", bytes);
  return lat_multiply_sizes(count, bytes, "count", &bytes);
}

lat_status lat_allreduce_with(lat_grid *grid, void *values, size_t count, size_t element_size,
                              lat_combine_function *combine, void *context) {
  LAT_CALL(grid);
  LAT_REQUIRE_SET(grid);
  lat_reducer reducer = {element_size, .function = combine, context, .in_rank_order = true};
  lat_signature call = {LAT_CALL_USER_REDUCTION, count, .root = (int)element_size};
  lat_team *team = &grid->collectives->everyone;
  LAT_TRY(lat_begin_collective(team, call, check_function(values, count, &reducer)));
  return count ? lat_team_reduce(team, values, count, &reducer) : lat_end_empty_call(team);
}
