/* Gives each process the coordinates that it has in a code that numbers its ranks x-fastest,
 * r = x + X * y. latcomm numbers them the other way, so the processes are sorted first. */
#include <latcomm.h>
#include <stdlib.h>

int main(int argc, char **argv) {
  LAT_CHECK(lat_init(&argc, &argv));
  lat_grid *grid;
  lat_layout layout;
  lat_grid_desc desc = {.ndims = 2};
  LAT_CHECK(lat_choose_layout(&desc, lat_world_size(), 0, &layout));
  for (int axis = 0; axis < desc.ndims; axis++) desc.ranks[axis] = layout.ranks[axis];

  int rest = lat_world_rank(), key = 0;
  for (int axis = 0; axis < desc.ndims; axis++) {
    key = key * desc.ranks[axis] + rest % desc.ranks[axis];
    rest /= desc.ranks[axis];
  }
  MPI_Comm sorted;
  MPI_Comm_split(MPI_COMM_WORLD, 0, key, &sorted);
  LAT_CHECK(lat_grid_create(sorted, &desc, &grid));
  MPI_Comm_free(&sorted);

  bool right = lat_world_rank() ==
               lat_grid_coord(grid, 0) + lat_grid_ranks(grid, 0) * lat_grid_coord(grid, 1);
  LAT_CHECK(lat_grid_destroy(&grid));
  LAT_CHECK(lat_finalize());
  return right ? EXIT_SUCCESS : EXIT_FAILURE;
}
