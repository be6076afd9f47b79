/* A job whose ranks can have no shared windows, and get the right answers. With an argument, their
 * messages still go through shared memory. It does without Criterion, which fails in processes that
 * have equal ids. */
#include <latcomm.h>
#include <stdlib.h>

static int64_t fetch_through_window(lat_grid *grid, int rank) {
  lat_window *window = NULL;
  int64_t value = lat_grid_rank(grid);
  LAT_CHECK(lat_window_create(grid, &(lat_window_desc){LAT_I64, .shared = true, .count = 1 << 20},
                              &window));
  LAT_CHECK(lat_window_lock(window, LAT_ALL_RANKS, LAT_LOCK_SHARED));
  LAT_CHECK(lat_window_put(window, &value, 1, lat_grid_rank(grid), 0));
  LAT_CHECK(lat_window_flush(window, LAT_ALL_RANKS));
  LAT_CHECK(lat_barrier(grid));
  LAT_CHECK(lat_window_get(window, &value, 1, rank, 0));
  LAT_CHECK(lat_window_unlock(window, LAT_ALL_RANKS));
  LAT_CHECK(lat_window_destroy(&window));
  return value;
}

int main(int argc, char **argv) {
  LAT_CHECK(lat_init(&argc, &argv));
  lat_grid *grid = NULL;
  LAT_CHECK(lat_grid_create(MPI_COMM_WORLD, &(lat_grid_desc){.ndims = 1}, &grid));
  int rank = lat_grid_rank(grid), peer = 1 - rank, received = -1;
  LAT_CHECK(lat_send_to_recv_from(grid, &rank, peer, &received, peer, sizeof rank, 0));
  bool right = fetch_through_window(grid, peer) == peer && received == peer &&
               lat_grid_node_size(grid) == 2 &&
               (lat_grid_traffic(grid).shared_bytes > 0) == (argc > 1);
  LAT_CHECK(lat_grid_destroy(&grid));
  LAT_CHECK(lat_finalize());
  return right ? EXIT_SUCCESS : EXIT_FAILURE;
}
