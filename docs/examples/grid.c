/* A grid for this job, and the layout that a larger job would get. */
#include <latcomm.h>

int main(int argc, char **argv) {
  LAT_CHECK(lat_init(&argc, &argv));
  lat_grid *grid;
  lat_grid_desc desc = {.ndims = 3, .periodic = {true, true, false}, .extent = {512, 256, 256}};
  LAT_CHECK(lat_grid_create(MPI_COMM_WORLD, &desc, &grid));
  bool right = lat_grid_size(grid) == lat_world_size();
  LAT_CHECK(lat_grid_destroy(&grid));

  lat_layout layout;
  LAT_CHECK(lat_choose_layout(&desc, 4096, 128, &layout)); /* 4096 ranks, 128 on a node */
  /* layout.ranks, layout.node_block, layout.face_sites, layout.off_node_sites */
  right &= layout.ranks[0] * layout.ranks[1] * layout.ranks[2] == 4096;
  LAT_CHECK(lat_finalize());
  return !right;
}
