/* Watching a grid at work: stall reports, the checking mode, statistics and traces. With all of
 * them off, a call pays for two stores and a branch. */
#ifndef LAT_OBSERVE_H
#define LAT_OBSERVE_H

#include "lattice/context/context.h"

#include <latcomm/stats.h>
#include <math.h>

#define LAT_NAME_BYTES 48

/** The statistics of one set of links. It may outlive them, for the report. */
struct lat_statistics {
  lat_statistics *next;
  char name[LAT_NAME_BYTES];
  int count;
  lat_peer_stats peers[]; /* one for each link, then one for a plan's local copies */
};

static inline bool lat_stall_is_set(const lat_grid_desc *desc) {
  return desc->stall_seconds > 0 && isfinite(desc->stall_seconds);
}

/** Collective, and fails together. Close it even then. */
lat_status lat_observer_open(lat_grid *grid);
void lat_observer_close(lat_grid *grid);

/** For lat_pace: prints who waits for whom. */
void lat_report_stall(void *grid, const lat_waiter *waiter, double seconds);

/** As lat_peer_stats gives it; empty for MPI_PROC_NULL. */
void lat_direction_of(const lat_grid *grid, int peer, char direction[LAT_MAX_DIMS + 1]);

/** `name` may be NULL; `kind` and `serial` then make one. NULL if there is no memory. */
lat_statistics *lat_statistics_new(lat_grid *grid, int count, const char *name, const char *kind,
                                   int64_t serial);

/** Frees it, unless it `was_used` and the report should have it. */
void lat_statistics_drop(lat_grid *grid, lat_statistics *statistics, bool was_used);

#endif
