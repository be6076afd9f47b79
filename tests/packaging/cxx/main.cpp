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
  std::complex<double> sum(1, 2);
  long double most = lat_grid_rank(grid);
  std::size_t counts[2] = {1, 1}, *next = counts;
  LAT_CHECK(lat_sum_one(grid, &ranks));
  LAT_CHECK(lat_sum_one(grid, &sum));
  LAT_CHECK(lat_sum_one(grid, next++));
  LAT_CHECK(lat_reduce_one(grid, &most, LAT_MAX));
  LAT_CHECK(lat_grid_destroy(&grid));
  LAT_CHECK(lat_finalize());
  return ranks != 2 || sum != std::complex<double>(2, 4) || most != 1 || counts[0] != 2 ||
         next != counts + 1;
}
