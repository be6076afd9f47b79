#include <mpi.h> // first, where it would bring in MPI's C++ bindings

#include <latcomm.h>

#if LAT_VERSION < LAT_VERSION_OF(0, 1, 0)
#error "latcomm is too old"
#endif

int main(int argc, char **argv) {
  LAT_CHECK(lat_init(&argc, &argv));
  lat_grid_desc desc{};
  desc.ndims = 1;
  lat_grid *grid = nullptr;
  LAT_CHECK(lat_grid_create(MPI_COMM_WORLD, &desc, &grid));
  int ranks = 1;
  LAT_CHECK(lat_global_sum(grid, &ranks, 1, LAT_I32));
  LAT_CHECK(lat_grid_destroy(&grid));
  LAT_CHECK(lat_finalize());
  return ranks != 2;
}
