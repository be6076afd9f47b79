/* One hook serves all the grids of a process. MPI would call a hook for each in the order that they
 * were made in, which differs between ranks where threads make them. The hook is never deleted: a
 * destroy may come from the user's own, while MPI walks its list.
 *
 * The user's hooks may run before this one on some ranks and after it on others, and may be
 * collective. So it waits for other ranks' hooks only where a report or a trace needs them. */
#include "lattice/observe/ending.h"
#include "lattice/context/context.h"
#include "lattice/core/large_count.h"
#include "lattice/observe/trace.h"

#include <pthread.h>
#include <unistd.h>

static pthread_mutex_t guard = PTHREAD_MUTEX_INITIALIZER; /* of the two below */
static LIST_HEAD(, lat_grid) running;
static bool hooked;

void lat_ending_list(lat_grid *grid) {
  grid->observer.ending.listed = true;
  pthread_mutex_lock(&guard);
  LIST_INSERT_HEAD(&running, grid, observer.ending.link);
  pthread_mutex_unlock(&guard);
}

void lat_end_run(lat_grid *grid) {
  if (!grid->observer.ending.listed) return;
  grid->observer.ending.listed = false;
  pthread_mutex_lock(&guard);
  LIST_REMOVE(grid, observer.ending.link);
  pthread_mutex_unlock(&guard);

  lat_status status = grid->observer.ending.status;
  if (grid->desc.report == LAT_ON) lat_keep_failure(&status, lat_grid_report(grid, stderr));
  lat_keep_failure(&status, lat_trace_close(grid));
  if (status != LAT_OK && grid->rank == LAT_BOSS)
    fprintf(stderr, "latcomm: %s\n", lat_last_error());
}

static bool ends_together(const lat_grid *grid) {
  return grid->desc.report == LAT_ON || grid->desc.trace_folder;
}

/* Each grid takes its key from its boss, so all ranks sort the grids that they share alike. */
static void share_keys(void) {
  lat_grid_key key = {.process = getpid()}; /* a job may have several worlds */
  MPI_Comm_rank(MPI_COMM_WORLD, &key.world_rank);
  for (lat_grid *grid = LIST_FIRST(&running); grid; grid = LIST_NEXT(grid, observer.ending.link)) {
    lat_ending *ending = &grid->observer.ending;
    key.place++;
    ending->key = key;
    ending->key_request = MPI_REQUEST_NULL;
    if (ends_together(grid))
      ending->status = LAT_MPI(MPI_Ibcast(&ending->key, sizeof key, MPI_BYTE, LAT_BOSS,
                                          lat_control(grid), &ending->key_request));
  }
  for (lat_grid *grid = LIST_FIRST(&running); grid; grid = LIST_NEXT(grid, observer.ending.link))
    lat_keep_failure(&grid->observer.ending.status,
                     lat_wait_for_mpi(&grid->observer.ending.key_request, 1,
                                      &(lat_waiter){.pace = &grid->pace}));
}

static bool goes_before(const lat_grid_key *a, const lat_grid_key *b) {
  if (a->place != b->place) return a->place < b->place;
  return a->world_rank != b->world_rank ? a->world_rank < b->world_rank : a->process < b->process;
}

static lat_grid *next_to_end(void) {
  lat_grid *next = LIST_FIRST(&running);
  for (lat_grid *grid = next; grid; grid = LIST_NEXT(grid, observer.ending.link))
    if (goes_before(&grid->observer.ending.key, &next->observer.ending.key)) next = grid;
  return next;
}

/* By now no other thread may call MPI. */
static int end_all_runs(MPI_Comm self, int key, void *value, void *extra) {
  (void)self, (void)key, (void)value, (void)extra;
  /* SimGrid calls this only once MPI has ended. */
  if (lat_check_mpi_running() != LAT_OK) return MPI_SUCCESS;
  for (lat_grid *grid = LIST_FIRST(&running); grid; grid = LIST_NEXT(grid, observer.ending.link))
    lat_grid_progress(grid); /* takes in questions: UCX warns of messages that are left over */
  share_keys();
  for (lat_grid *grid = next_to_end(); grid; grid = next_to_end()) {
    lat_end_run(grid);
    if (grid->finalizing) grid->finalizing(grid);
  }
  return MPI_SUCCESS;
}

static lat_status set_hook(void) {
  int key = MPI_KEYVAL_INVALID;
  LAT_TRY(LAT_MPI(MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, end_all_runs, &key, NULL)));
  lat_status status = LAT_MPI(MPI_Comm_set_attr(MPI_COMM_SELF, key, NULL));
  if (status != LAT_OK) MPI_Comm_free_keyval(&key);
  return status;
}

lat_status lat_hook_finalize(void) {
  pthread_mutex_lock(&guard);
  lat_status status = hooked ? LAT_OK : set_hook();
  hooked = status == LAT_OK;
  pthread_mutex_unlock(&guard);
  return status;
}
