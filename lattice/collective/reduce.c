/* Barriers and reductions: within each node, among the nodes' leaders, and back. */
#include "lattice/core/bulk.h"
#include "lattice/grid/grid.h"
#include "lattice/observe/call.h"

#include <latcomm/collective.h>

static bool shares(const lat_team *team) { return team->board.size > 1; }

lat_status lat_barrier(lat_grid *grid) {
  LAT_CALL(grid);
  LAT_REQUIRE_SET(grid);
  LAT_GUARD(grid, LAT_OK, .kind = "a barrier");
  lat_team *team = &grid->everyone;
  if (shares(team)) lat_node_reduce(team, NULL, 0, 1, NULL);
  if (!lat_team_spans_nodes(team)) return LAT_OK;
  lat_status status = lat_team_leads(team) ? LAT_MPI(MPI_Barrier(team->leaders)) : LAT_OK;
  if (shares(team)) lat_node_broadcast(team, NULL, 0, 0);
  return status;
}

lat_status lat_node_barrier(lat_grid *grid) {
  LAT_CALL(grid);
  LAT_REQUIRE_SET(grid);
  if (!shares(&grid->everyone)) return LAT_MPI(MPI_Barrier(grid->node.comm));
  lat_node_reduce(&grid->everyone, NULL, 0, 1, NULL);
  return LAT_OK;
}

lat_status lat_check_reduction(const void *values, size_t count, lat_type type, lat_op op,
                               const lat_combiner **combiner) {
  LAT_TRY(lat_find_combiner(type, op, combiner));
  LAT_REQUIRE(values || !count, "values is NULL");
  size_t bytes = 0;
  return lat_multiply_sizes(count, lat_element_bytes(type), "count", &bytes);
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

static lat_status reduce(lat_grid *grid, int axis, void *values, size_t count, lat_type type,
                         lat_op op) {
  LAT_REQUIRE_SET(grid);
  const lat_combiner *combiner = NULL;
  lat_team *team = &grid->everyone;
  lat_status checked = lat_check_reduction(values, count, type, op, &combiner);
  if (checked == LAT_OK && axis != LAT_ALL_AXES) checked = lat_find_team(grid, axis, &team);
  LAT_GUARD(grid, checked, "a reduction", {"count", "type", "op", "axis"},
            {(int64_t)count, type, op, axis}, lat_line_along(grid, axis));
  if (!count) return LAT_OK;
  size_t size = lat_element_bytes(type);
  if (team->size == 1) lat_reduce_alone(values, count, op, combiner);
  if (shares(team)) lat_node_reduce(team, values, count, size, combiner);
  if (!lat_team_spans_nodes(team)) return LAT_OK;

  lat_status status =
      lat_team_leads(team) ? reduce_among_leaders(team, values, count, type, op) : LAT_OK;
  if (shares(team)) lat_node_broadcast(team, values, count * size, 0);
  return status;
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
