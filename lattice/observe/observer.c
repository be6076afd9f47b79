/* Starting and ending the watch on a grid, and its stall reports. */
#include "lattice/context/context.h"
#include "lattice/core/c_locale.h"
#include "lattice/observe/ending.h"
#include "lattice/observe/observe.h"
#include "lattice/observe/trace.h"

#include <stdlib.h>
#include <string.h>

#define USUAL_STALL_SECONDS 300

lat_status lat_observer_open(lat_grid *grid) {
  lat_observer *observer = &grid->observer;
  const lat_grid_desc *desc = &grid->desc;
  observer->checking = desc->check == LAT_ON;
  observer->watching = observer->checking || desc->trace_folder || desc->stats == LAT_ON;
  observer->guards_collectives = observer->checking || lat_stall_is_set(desc);
  grid->pace.stall_seconds = desc->stall_seconds > 0 ? desc->stall_seconds : USUAL_STALL_SECONDS;
  grid->pace.stalled = lat_report_stall;
  if (desc->trace_folder) {
    grid->desc.trace_folder = observer->trace_folder = strdup(desc->trace_folder);
    LAT_TRY(
        lat_grid_agree(grid, observer->trace_folder ? LAT_OK : LAT_OUT_OF_MEMORY("a path"), NULL));
    LAT_TRY(lat_trace_open(grid));
  }
  lat_ending_list(grid);
  return LAT_OK;
}

void lat_observer_close(lat_grid *grid) {
  lat_observer *observer = &grid->observer;
  lat_end_run(grid);
  while (observer->statistics) lat_statistics_drop(grid, observer->statistics, false);
  free(observer->exchanges);
  free(observer->trace_folder);
}

void lat_watch_call(lat_grid *grid, bool enters) {
  const lat_observer *observer = &grid->observer;
  if (observer->trace) lat_trace_call(observer->trace, observer->call, enters);
  if (grid->desc.stats == LAT_ON) lat_time_call(enters);
}

void lat_grid_reword_stalls(lat_grid *grid, lat_stall_wording reword, void *context) {
  if (!grid) return;
  grid->observer.reword = reword;
  grid->observer.reword_context = context;
}

void lat_report_stall(void *grid, const lat_waiter *waiter, double seconds) {
  const lat_grid *waiting = grid;
  const lat_observer *observer = &waiting->observer;
  lat_stall stall = {observer->call ? observer->call : "a collective call", "the other ranks",
                     waiter->subject};
  if (waiter->describe) waiter->describe(waiter, stall.awaited, sizeof stall.awaited);
  if (observer->reword) observer->reword(&stall, observer->reword_context);
  LAT_IN_C_LOCALE(fprintf(stderr,
                          "latcomm: rank %d has waited %.3g s in %s for %s; still waiting\n",
                          waiting->rank, seconds, stall.call, stall.awaited));
}
