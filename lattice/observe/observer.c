/* Starting and ending the watch on a grid, and its stall reports. */
#include "lattice/grid/grid.h"

#include <stdlib.h>
#include <string.h>

#define USUAL_STALL_SECONDS 300

/* MPI calls this when the grid is destroyed or, failing that, as MPI_Finalize begins. */
static int end_run(MPI_Comm self, int key, void *value, void *extra) {
  (void)self, (void)key, (void)extra;
  lat_grid *grid = value;
  /* MPI_Finalize must find no send under way. A destroy has seen to that itself. */
  lat_status status = grid->observer.hooked ? lat_mailroom_drain(grid) : LAT_OK;
  grid->observer.hooked = false;
  if (grid->desc.report == LAT_ON)
    status = lat_first_failure(status, lat_grid_report(grid, stderr));
  status = lat_first_failure(status, lat_trace_close(grid));
  if (status != LAT_OK && grid->rank == LAT_BOSS)
    fprintf(stderr, "latcomm: %s\n", lat_last_error());
  return MPI_SUCCESS;
}

static lat_status hook_the_end(lat_grid *grid) {
  lat_observer *observer = &grid->observer;
  LAT_TRY(LAT_MPI(MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, end_run, &observer->hook, NULL)));
  observer->hooked = true;
  return LAT_MPI(MPI_Comm_set_attr(MPI_COMM_SELF, observer->hook, grid));
}

lat_status lat_observer_open(lat_grid *grid) {
  lat_observer *observer = &grid->observer;
  const lat_grid_desc *desc = &grid->desc;
  observer->checking = desc->check == LAT_ON;
  observer->guards_collectives = observer->checking || lat_stall_is_set(desc);
  grid->pace.stall_seconds = desc->stall_seconds > 0 ? desc->stall_seconds : USUAL_STALL_SECONDS;
  grid->pace.stalled = lat_report_stall;
  if (desc->trace_folder) {
    grid->desc.trace_folder = observer->trace_folder = strdup(desc->trace_folder);
    LAT_TRY(lat_grid_agree(grid, observer->trace_folder ? LAT_OK : LAT_OUT_OF_MEMORY("a path")));
    LAT_TRY(lat_trace_open(grid));
  }
  return hook_the_end(grid);
}

void lat_observer_close(lat_grid *grid) {
  lat_observer *observer = &grid->observer;
  if (observer->hooked) {
    observer->hooked = false;
    MPI_Comm_delete_attr(MPI_COMM_SELF, observer->hook);
    MPI_Comm_free_keyval(&observer->hook);
  }
  while (observer->tallies) lat_tally_drop(grid, observer->tallies, false);
  free(observer->trace_folder);
}

void lat_report_stall(void *grid, const lat_waiter *waiter, double seconds) {
  const lat_grid *waiting = grid;
  char awaited[512] = "the other ranks";
  if (waiter->describe) waiter->describe(waiter, awaited, sizeof awaited);
  fprintf(stderr, "latcomm: rank %d has waited %.3g s in %s for %s; still waiting\n", waiting->rank,
          seconds, waiting->observer.call ? waiting->observer.call : "a collective call", awaited);
}
