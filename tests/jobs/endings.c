/* Jobs of two ranks that end untidily. Usage: test_endings
 * kill|finalize|threads|callback|no_hook|file|append */
#include <latcomm.h>
#include <pthread.h>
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

static lat_grid *line_on(MPI_Comm comm) {
  lat_grid *grid = NULL;
  LAT_CHECK(lat_grid_create(comm, &(lat_grid_desc){.ndims = 1}, &grid));
  return grid;
}

static void *make_grids(void *comm) {
  for (int i = 0; i < 10; i++) line_on(*(MPI_Comm *)comm);
  return NULL;
}

/* The threads race for the first grid, and finish the later ones in different orders on each rank.
 */
static bool leave_grids_of_threads(void) {
  MPI_Comm comms[2];
  pthread_t threads[2];
  for (int i = 0; i < 2; i++) MPI_Comm_dup(MPI_COMM_WORLD, &comms[i]);
  for (int i = 0; i < 2; i++)
    if (pthread_create(&threads[i], NULL, make_grids, &comms[i])) return false;
  for (int i = 0; i < 2; i++) pthread_join(threads[i], NULL);
  return MPI_Finalize() == MPI_SUCCESS;
}

static int destroy_grid(MPI_Comm self, int key, void *grid, void *extra) {
  (void)self, (void)key, (void)extra;
  LAT_CHECK(lat_barrier(*(lat_grid **)grid)); /* its shared memory is still there */
  LAT_CHECK(lat_grid_destroy(grid));
  return MPI_SUCCESS;
}

/* One callback is older than the library's, and one is newer. */
static bool destroy_in_callbacks(void) {
  lat_grid *grids[2] = {NULL};
  for (int i = 0, key = 0; i < 2; i++) {
    MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, destroy_grid, &key, NULL);
    if (i == 0) MPI_Comm_set_attr(MPI_COMM_SELF, key, (void *)&grids[i]);
    grids[i] = line_on(MPI_COMM_WORLD);
    if (i == 1) MPI_Comm_set_attr(MPI_COMM_SELF, key, (void *)&grids[i]);
  }
  MPI_Finalize();
  return !grids[0] && !grids[1];
}

static bool refuses_keys;

int MPI_Comm_create_keyval(
    MPI_Comm_copy_attr_function *on_copy, MPI_Comm_delete_attr_function *on_delete, int *key,
    void *extra) { // NOLINT(readability-inconsistent-declaration-parameter-name):
                   // each MPI has its own
  return refuses_keys ? MPI_ERR_NO_MEM : PMPI_Comm_create_keyval(on_copy, on_delete, key, extra);
}

static bool fail_to_hook_on_one_rank(void) {
  lat_grid *grid = NULL;
  refuses_keys = lat_world_rank() == 1;
  lat_status status = lat_grid_create(MPI_COMM_WORLD, &(lat_grid_desc){.ndims = 1}, &grid);
  if (status != LAT_ERR_MPI || grid) return false;
  refuses_keys = false;
  bool right = send_and_leave(line_on(MPI_COMM_WORLD), 1 - lat_world_rank());
  MPI_Finalize();
  return right;
}

static bool close_file_too_late(void) {
  lat_file *file = NULL;
  LAT_CHECK(lat_file_open(line_on(MPI_COMM_WORLD), "unsaved", LAT_FILE_REPLACE, &file));
  LAT_CHECK(lat_file_write_bytes(file, 0, "text", 4));
  MPI_Finalize();
  return lat_file_commit(&file) == LAT_ERR_STATE && lat_file_close(&file) == LAT_OK && !file;
}

static bool die_in_the_second_append(void) {
  lat_grid *grid = line_on(MPI_COMM_WORLD);
  lat_file *file = NULL;
  LAT_CHECK(lat_file_open(grid, "log", LAT_FILE_APPEND, &file));
  LAT_CHECK(lat_file_write_bytes(file, lat_file_size(file), "whole ", 6));
  LAT_CHECK(lat_file_commit(&file));
  LAT_CHECK(lat_file_open(grid, "log", LAT_FILE_APPEND, &file));
  LAT_CHECK(lat_file_write_bytes(file, lat_file_size(file), "unfinished", 10));
  raise(SIGKILL);
  return false;
}

static bool leave_a_busy_grid(bool dies) {
  lat_grid *grid = line_on(MPI_COMM_WORLD);
  void *memory = NULL;
  LAT_CHECK(lat_alloc(grid, (size_t)2 * BYTES, &memory));
  int peer = 1 - lat_grid_rank(grid);
  if (dies) die_in_mid_exchange(grid, memory, peer);

  bool right = send_and_leave(grid, peer);
  MPI_Finalize();
  /* As the destructor of a static object would. */
  bool refused =
      lat_free(grid, memory) == LAT_ERR_STATE && lat_grid_destroy(&grid) == LAT_ERR_STATE;
  return right && refused;
}

static bool end_by(const char *way) {
  bool threads = strcmp(way, "threads") == 0;
  MPI_Init_thread(NULL, NULL, threads ? MPI_THREAD_MULTIPLE : MPI_THREAD_SINGLE, &(int){0});
  if (threads) return leave_grids_of_threads();
  if (strcmp(way, "callback") == 0) return destroy_in_callbacks();
  if (strcmp(way, "no_hook") == 0) return fail_to_hook_on_one_rank();
  if (strcmp(way, "file") == 0) return close_file_too_late();
  if (strcmp(way, "append") == 0) return die_in_the_second_append();
  return leave_a_busy_grid(strcmp(way, "kill") == 0);
}

int main(int argc, char **argv) {
  return argc == 2 && end_by(argv[1]) ? EXIT_SUCCESS : EXIT_FAILURE;
}
