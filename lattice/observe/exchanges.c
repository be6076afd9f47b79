/* The statistics of exchanges and channels: totals for each peer that this rank has had. */
#include "lattice/observe/observe.h"

#include <stdlib.h>
#include <string.h>

/* Not the grid's, since one wait may end messages of several grids. 0 outside a timed call. */
static _Thread_local double mark;

void lat_time_call(bool enters) { mark = enters ? lat_now() : 0; }

static int place_of(const lat_statistics *all, int peer) {
  int low = 0;
  for (int high = all ? all->count : 0; low < high;) {
    int middle = low + (high - low) / 2;
    if (all->peers[middle].peer < peer)
      low = middle + 1;
    else
      high = middle;
  }
  return low;
}

static lat_peer_stats *totals_of(lat_grid *grid, int peer, lat_route route) {
  if (grid->desc.stats != LAT_ON || peer == MPI_PROC_NULL) return NULL;
  lat_statistics *all = grid->observer.exchanges;
  int count = all ? all->count : 0, place = place_of(all, peer);
  if (all && place < count && all->peers[place].peer == peer) return &all->peers[place];

  all = realloc(all, sizeof *all + ((size_t)count + 1) * sizeof *all->peers);
  if (!all) return NULL;
  grid->observer.exchanges = all;
  all->count = count + 1;
  lat_peer_stats *totals = &all->peers[place];
  memmove(totals + 1, totals, (size_t)(count - place) * sizeof *totals);
  *totals = (lat_peer_stats){peer, route, .on_node = lat_grid_on_my_node(grid, peer)};
  lat_direction_of(grid, peer, totals->direction);
  return totals;
}

static void charge(lat_peer_stats *totals, double *since) {
  double now = lat_now();
  if (*since != 0) totals->wait_seconds += now - *since;
  *since = now;
}

lat_peer_stats *lat_count_ending(lat_grid *grid, int peer, lat_route route) {
  lat_peer_stats *totals = totals_of(grid, peer, route);
  if (totals && mark != 0) charge(totals, &mark);
  return totals;
}

void lat_count_poll(lat_grid *grid, int peer, lat_route route, lat_polling *polling) {
  lat_peer_stats *totals = totals_of(grid, peer, route);
  if (totals) charge(totals, &polling->mark);
}
