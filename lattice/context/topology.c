/* Local questions about a grid: ranks, coordinates and nodes. */
#include "lattice/context/context.h"

static bool has_axis(const lat_grid *grid, int axis) {
  return axis >= 0 && axis < grid->desc.ndims;
}

lat_status lat_check_axis(const lat_grid *grid, int axis) {
  LAT_REQUIRE(has_axis(grid, axis), "axis is %d, but the grid has axes 0 to %d", axis,
              grid->desc.ndims - 1);
  return LAT_OK;
}

MPI_Comm lat_grid_comm(const lat_grid *grid) { return grid->user_comm; }
int lat_grid_rank(const lat_grid *grid) { return grid->rank; }
int lat_grid_size(const lat_grid *grid) { return grid->size; }
int lat_grid_ndims(const lat_grid *grid) { return grid->desc.ndims; }
bool lat_grid_is_boss(const lat_grid *grid) { return grid->rank == LAT_BOSS; }
int lat_grid_node_count(const lat_grid *grid) { return grid->node_count; }
int lat_grid_node_rank(const lat_grid *grid) { return grid->node.rank; }
int lat_grid_node_size(const lat_grid *grid) { return grid->node.size; }
const int *lat_grid_node_members(const lat_grid *grid) { return grid->node.members; }
lat_traffic lat_grid_traffic(const lat_grid *grid) { return grid->traffic; }

int lat_grid_ranks(const lat_grid *grid, int axis) {
  return has_axis(grid, axis) ? grid->desc.ranks[axis] : -1;
}

int lat_grid_coord(const lat_grid *grid, int axis) {
  return has_axis(grid, axis) ? grid->coords[axis] : -1;
}

bool lat_grid_periodic(const lat_grid *grid, int axis) {
  return has_axis(grid, axis) && grid->desc.periodic[axis];
}

bool lat_grid_on_my_node(const lat_grid *grid, int rank) {
  return lat_find_rank(grid->node.members, grid->node.size, rank) >= 0;
}

static int rank_at(const lat_grid *grid, const int coords[], int shifted_axis, int64_t shift) {
  int rank = 0;
  for (int axis = 0; axis < grid->desc.ndims; axis++) {
    int ranks = grid->desc.ranks[axis];
    int64_t coord = coords[axis] + (axis == shifted_axis ? shift : 0);
    if (coord < 0 || coord >= ranks) {
      if (!grid->desc.periodic[axis]) return MPI_PROC_NULL;
      coord = (coord % ranks + ranks) % ranks;
    }
    rank = rank * ranks + (int)coord;
  }
  return rank;
}

lat_status lat_grid_rank_at(const lat_grid *grid, const int coords[], int *rank) {
  LAT_REQUIRE(grid && coords && rank, "grid, coords or rank is NULL");
  *rank = rank_at(grid, coords, 0, 0);
  return LAT_OK;
}

lat_status lat_grid_coords_of(const lat_grid *grid, int rank, int coords[]) {
  LAT_REQUIRE(grid && coords, "grid or coords is NULL");
  LAT_TRY(lat_check_rank(grid, "rank", rank));
  for (int axis = grid->desc.ndims - 1; axis >= 0; axis--) {
    coords[axis] = rank % grid->desc.ranks[axis];
    rank /= grid->desc.ranks[axis];
  }
  return LAT_OK;
}

lat_status lat_shifted_ranks(const lat_grid *grid, int axis, int shift, int *source, int *dest) {
  LAT_REQUIRE(grid && source && dest, "grid, source or dest is NULL");
  LAT_TRY(lat_check_axis(grid, axis));
  *source = rank_at(grid, grid->coords, axis, -(int64_t)shift);
  *dest = rank_at(grid, grid->coords, axis, shift);
  return LAT_OK;
}
