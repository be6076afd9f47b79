/* Jobs that end untidily. The one argument names the way: see end_by. */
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

/* More than the pool holds. The last are still unread as the sender ends MPI. */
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

/* On the program's own memory, so that it is one of MPI's. */
static lat_window *window_on(lat_grid *grid) {
  static _Alignas(16) int64_t cells[64][2];
  static _Atomic int used;
  lat_window *window = NULL;
  lat_window_desc desc = {LAT_I64, .count = 1, .data = cells[used++]};
  LAT_CHECK(lat_window_create(grid, &desc, &window));
  return window;
}

/* The program's own window leaves a gap in MPI's table, on one rank at a time. */
static void *make_windows(void *comm) {
  lat_grid *grid = line_on(*(MPI_Comm *)comm);
  MPI_Comm self = MPI_COMM_NULL;
  MPI_Comm_split(*(MPI_Comm *)comm, lat_grid_rank(grid), 0, &self);
  for (int i = 0; i < 6; i++) {
    MPI_Win brief = MPI_WIN_NULL;
    void *base = NULL;
    if (lat_grid_rank(grid) == i % 2) MPI_Win_allocate(16, 1, MPI_INFO_NULL, self, &base, &brief);
    window_on(grid);
    if (brief != MPI_WIN_NULL) MPI_Win_free(&brief);
  }
  return NULL;
}

/* The gap that half the ranks have would put the last window before the one made earlier. */
static bool leave_windows(void) {
  lat_grid *grid = line_on(MPI_COMM_WORLD), *half = NULL;
  int index = 0;
  LAT_CHECK(lat_grid_split(grid, (int[]){2}, &half, &index));
  lat_window *brief = index ? NULL : window_on(half);
  window_on(grid);
  LAT_CHECK(lat_window_destroy(&brief));
  window_on(grid);
  return MPI_Finalize() == MPI_SUCCESS;
}

static bool leave_a_window_of_mpi(void) {
  static int64_t cell;
  MPI_Win window = MPI_WIN_NULL;
  MPI_Win_create(&cell, sizeof cell, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &window);
  return MPI_Finalize() == MPI_SUCCESS;
}

/* The threads race for the first grid, and finish the later ones in different orders on each rank.
 */
static bool leave_work_of_threads(void *(*work)(void *comm)) {
  MPI_Comm comms[2];
  pthread_t threads[2];
  for (int i = 0; i < 2; i++) MPI_Comm_dup(MPI_COMM_WORLD, &comms[i]);
  for (int i = 0; i < 2; i++)
    if (pthread_create(&threads[i], NULL, work, &comms[i])) return false;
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

typedef struct {
  lat_grid *grid;
  lat_window *window;
  int64_t count;
} belongings;

static int use_and_destroy(MPI_Comm self, int key, void *value, void *extra) {
  belongings *own = value;
  MPI_Barrier(MPI_COMM_WORLD);
  for (int64_t add = 1; add >= 0; add--) {
    LAT_CHECK(lat_window_lock(own->window, 0, LAT_LOCK_SHARED));
    LAT_CHECK(lat_window_fetch_and_op(own->window, &add, &own->count, LAT_SUM, 0, 0));
    LAT_CHECK(lat_window_unlock(own->window, 0));
    LAT_CHECK(lat_barrier(own->grid));
  }
  LAT_CHECK(lat_window_destroy(&own->window));
  return destroy_grid(self, key, (void *)&own->grid, extra);
}

/* The callback runs after the library's on rank 0, and before it elsewhere. */
static bool destroy_in_uneven_callback(void) {
  belongings own = {0};
  int key = 0, size = lat_world_size();
  MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, use_and_destroy, &key, NULL);
  if (lat_world_rank() == 0) MPI_Comm_set_attr(MPI_COMM_SELF, key, &own);
  own.grid = line_on(MPI_COMM_WORLD);
  own.window = window_on(own.grid);
  window_on(line_on(MPI_COMM_WORLD)); /* these two are never destroyed */
  if (lat_world_rank() != 0) MPI_Comm_set_attr(MPI_COMM_SELF, key, &own);
  MPI_Finalize();
  return !own.grid && own.count == size;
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
  return lat_file_commit(&file) == LAT_ERR_STATE && lat_file_close(&file) == LAT_ERR_STATE && !file;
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

static bool die_after_a_cut(void) {
  lat_grid *grid = line_on(MPI_COMM_WORLD);
  lat_file *append = NULL, *update = NULL;
  LAT_CHECK(lat_file_open(grid, "log", LAT_FILE_APPEND, &append));
  LAT_CHECK(lat_file_truncate(append, 6));
  LAT_CHECK(lat_file_write_bytes(append, 6, "unfinished", 10));
  LAT_CHECK(lat_file_open(grid, "updated", LAT_FILE_UPDATE, &update));
  LAT_CHECK(lat_file_truncate(update, 0));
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
  int level = strstr(way, "threads") ? MPI_THREAD_MULTIPLE : MPI_THREAD_SINGLE;
  MPI_Init_thread(NULL, NULL, level, &(int){0});
  if (strcmp(way, "threads") == 0) return leave_work_of_threads(make_grids);
  if (strcmp(way, "windows_of_threads") == 0) return leave_work_of_threads(make_windows);
  if (strcmp(way, "windows") == 0) return leave_windows();
  if (strcmp(way, "window_of_mpi") == 0) return leave_a_window_of_mpi();
  if (strcmp(way, "uneven_callback") == 0) return destroy_in_uneven_callback();
  if (strcmp(way, "callback") == 0) return destroy_in_callbacks();
  if (strcmp(way, "no_hook") == 0) return fail_to_hook_on_one_rank();
  if (strcmp(way, "file") == 0) return close_file_too_late();
  if (strcmp(way, "cut") == 0) return die_after_a_cut();
  if (strcmp(way, "append") == 0) return die_in_the_second_append();
  return leave_a_busy_grid(strcmp(way, "kill") == 0);
}

int main(int argc, char **argv) {
  return argc == 2 && end_by(argv[1]) ? EXIT_SUCCESS : EXIT_FAILURE;
}
