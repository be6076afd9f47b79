/* Barriers and reductions: within each node, among the nodes' leaders, and back. */
#include "lattice/collective/call_order.h"
#include "lattice/core/bulk.h"
#include "lattice/observe/call.h"

#include <latcomm/collective.h>

lat_status lat_barrier(lat_grid *grid) {
  LAT_CALL(grid);
  LAT_REQUIRE_SET(grid);
  lat_team *team = &grid->everyone;
  LAT_TRY(lat_begin_collective(team, (lat_signature){.kind = LAT_CALL_BARRIER}, LAT_OK));
  LAT_TRY(lat_node_check_in(team));
  if (!lat_team_spans_nodes(team)) return LAT_OK;
  lat_status status = lat_team_leads(team) ? LAT_MPI(MPI_Barrier(team->leaders)) : LAT_OK;
  return lat_node_share_result(team, NULL, 0, status);
}

lat_status lat_node_barrier(lat_grid *grid) {
  LAT_CALL(grid);
  LAT_REQUIRE_SET(grid);
  lat_team *team = &grid->everyone;
  lat_signature call = {.kind = LAT_CALL_NODE_BARRIER};
  LAT_TRY(lat_enter_call(grid, &team->board, call, LAT_OK));
  return lat_team_shares(team) ? lat_node_check_in(team) : LAT_MPI(MPI_Barrier(grid->node.comm));
}

static lat_status reduce_among_leaders(lat_team *team, char *values, size_t count, lat_type type,
                                       lat_op op) {
  MPI_Datatype mpi_type = MPI_DATATYPE_NULL;
  MPI_Op mpi_op = MPI_OP_NULL;
  LAT_TRY(lat_mpi_reduction(&team->grid->mpi_ops, type, op, &mpi_type, &mpi_op));
  size_t size = lat_type_size(type), chunk = LAT_MPI_CHUNK_BYTES / size;
  team->grid->traffic.mpi_bytes += count * size;
  for (size_t done = 0; done < count; done += chunk)
    LAT_TRY(LAT_MPI(MPI_Allreduce(MPI_IN_PLACE, values + done * size,
                                  (int)lat_min_size(chunk, count - done), mpi_type, mpi_op,
                                  team->leaders)));
  return LAT_OK;
}

lat_status lat_team_reduce(lat_team *team, void *values, size_t count, lat_type type, lat_op op) {
  const lat_combiner *combiner = lat_combiner_of(type, op);
  size_t size = lat_element_bytes(type);
  if (team->size == 1) lat_reduce_alone(values, count, op, combiner);
  if (lat_team_shares(team)) LAT_TRY(lat_node_reduce(team, values, count, size, combiner));
  if (!lat_team_spans_nodes(team)) return LAT_OK;

  lat_status status =
      lat_team_leads(team) ? reduce_among_leaders(team, values, count, type, op) : LAT_OK;
  return lat_node_share_result(team, values, count * size, status);
}

static lat_status reduce(lat_grid *grid, int axis, void *values, size_t count, lat_type type,
                         lat_op op) {
  LAT_REQUIRE_SET(grid);
  const lat_combiner *combiner = NULL;
  lat_team *team = &grid->everyone;
  lat_status checked = lat_check_reduction(values, count, type, op, &combiner);
  if (checked == LAT_OK && axis != LAT_ALL_AXES) checked = lat_find_team(grid, axis, &team);
  lat_signature call = {LAT_CALL_REDUCTION, count, (int)type, (int)op, .axis = axis};
  LAT_TRY(lat_begin_collective(team, call, checked));
  return count ? lat_team_reduce(team, values, count, type, op) : LAT_OK;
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
