/* Each rank draws a different number from a counter in a window. */
#include <latcomm.h>

int main(int argc, char **argv) {
  lat_grid *grid;
  LAT_CHECK(lat_init(&argc, &argv));
  LAT_CHECK(lat_grid_create(MPI_COMM_WORLD, &(lat_grid_desc){.ndims = 1}, &grid));

  lat_window *window;
  LAT_CHECK(lat_window_create(grid, &(lat_window_desc){.type = LAT_I64, .count = 1}, &window));

  int64_t one = 1, ticket; /* take the next piece of work from a counter on rank 0 */
  LAT_CHECK(lat_window_lock(window, 0, LAT_LOCK_SHARED));
  LAT_CHECK(lat_window_fetch_and_op(window, &one, &ticket, LAT_SUM, 0, 0));
  LAT_CHECK(lat_window_unlock(window, 0));

  LAT_CHECK(lat_window_destroy(&window));

  int64_t ranks = lat_grid_size(grid);
  LAT_CHECK(lat_sum_one(grid, &ticket));
  LAT_CHECK(lat_grid_destroy(&grid));
  LAT_CHECK(lat_finalize());
  return ticket != ranks * (ranks - 1) / 2;
}
