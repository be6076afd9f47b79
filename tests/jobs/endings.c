/* Jobs of two ranks that end untidily. Usage: test_endings kill|finalize */
#include <latcomm.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>

enum { BYTES = 1 << 20 };

static void die_in_mid_exchange(lat_grid *grid, char *memory, int peer) {
  for (int round = 0;; round++) {
    lat_request *request = NULL;
    LAT_CHECK(
        lat_send_to_recv_from_begin(grid, memory, peer, memory + BYTES, peer, BYTES, 0, &request));
    if (round == 100 && peer == 0) raise(SIGKILL);
    LAT_CHECK(lat_wait(&request, NULL));
  }
}

/* More than the pool holds, so that some are still on their way as the sender ends MPI. */
static bool send_and_leave(lat_grid *grid, int peer) {
  static char data[BYTES];
  bool right = true;
  for (int round = 0; round < 20; round++) {
    if (peer == 1) memset(data, round, BYTES);
    LAT_CHECK(lat_send_to_recv_from(grid, data, peer ? peer : MPI_PROC_NULL, data,
                                    peer ? MPI_PROC_NULL : peer, BYTES, 0));
    right &= data[0] == round && data[BYTES - 1] == round;
  }
  return right;
}

int main(int argc, char **argv) {
  MPI_Init(&argc, &argv);
  lat_grid *grid = NULL;
  void *memory = NULL;
  LAT_CHECK(lat_grid_create(MPI_COMM_WORLD, &(lat_grid_desc){.ndims = 1}, &grid));
  LAT_CHECK(lat_alloc(grid, (size_t)2 * BYTES, &memory));
  int peer = 1 - lat_grid_rank(grid);
  if (argc == 2 && strcmp(argv[1], "kill") == 0) die_in_mid_exchange(grid, memory, peer);

  bool right = send_and_leave(grid, peer);
  MPI_Finalize();
  /* As the destructor of a static object would. */
  bool refused =
      lat_free(grid, memory) == LAT_ERR_STATE && lat_grid_destroy(&grid) == LAT_ERR_STATE;
  return right && refused ? EXIT_SUCCESS : EXIT_FAILURE;
}
