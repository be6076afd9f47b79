/* Watching a grid at work: stall reports, the checking mode, statistics and traces. With all of
 * them off, a call pays for two stores and a branch. */
#ifndef LAT_OBSERVE_H
#define LAT_OBSERVE_H

#include "lattice/context/context.h"

#include <latcomm/channel.h>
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

/** On entering or leaving the public function that the observer names. */
void lat_watch_call(lat_grid *grid, bool enters);

/** For lat_pace: prints who waits for whom. */
void lat_report_stall(void *grid, const lat_waiter *waiter, double seconds);

/** As lat_peer_stats gives it; empty for MPI_PROC_NULL. */
void lat_direction_of(const lat_grid *grid, int peer, char direction[LAT_MAX_DIMS + 1]);

/** `name` may be NULL; `kind` and `serial` then make one. NULL if there is no memory. */
lat_statistics *lat_statistics_new(lat_grid *grid, int count, const char *name, const char *kind,
                                   int64_t serial);

/** Frees it, unless it `was_used` and the report should have it. */
void lat_statistics_drop(lat_grid *grid, lat_statistics *statistics, bool was_used);

/** Starts or ends the calling thread's clock for the two below. */
void lat_time_call(bool enters);

/** A send or a receive of an exchange or a channel has ended. Its peer is charged with the time
 *  since the call began, or since another one ended in it. Gives the peer's totals, until the next
 *  call; NULL without statistics, a peer, or memory. */
lat_peer_stats *lat_count_ending(lat_grid *grid, int peer, lat_route route);

/** Charges the peer with the time since the wait's last poll began. */
void lat_count_poll(lat_grid *grid, int peer, lat_route route, lat_polling *polling);

#endif
