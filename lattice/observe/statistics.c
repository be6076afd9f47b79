/* Keeping the statistics of links. */
#include "lattice/context/context.h"
#include "lattice/observe/observe.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_KEPT = 256 };

lat_statistics *lat_statistics_new(lat_grid *grid, int count, const char *name, const char *kind,
                                   int64_t serial) {
  lat_statistics *statistics =
      calloc(1, sizeof *statistics + ((size_t)count + 1) * sizeof *statistics->peers);
  if (!statistics) return NULL;
  if (name)
    snprintf(statistics->name, sizeof statistics->name, "%s", name);
  else
    snprintf(statistics->name, sizeof statistics->name, "%s %" PRId64, kind, serial);
  for (char *c = statistics->name; *c; c++)
    if (iscntrl((unsigned char)*c)) *c = '?';
  statistics->count = count;
  statistics->next = grid->observer.statistics;
  return grid->observer.statistics = statistics;
}

void lat_statistics_drop(lat_grid *grid, lat_statistics *statistics, bool was_used) {
  lat_observer *observer = &grid->observer;
  if (was_used && grid->desc.stats == LAT_ON && observer->kept_statistics < MOST_KEPT) {
    observer->kept_statistics++;
    return;
  }
  lat_statistics **link = &observer->statistics;
  while (*link != statistics) link = &(*link)->next;
  *link = statistics->next;
  free(statistics);
}

bool lat_grid_has_stats(const lat_grid *grid) { return grid && grid->desc.stats == LAT_ON; }

static char side_of(int up, int ranks, bool periodic) {
  if (up == 0) return '0';
  if (periodic && abs(up) == ranks - abs(up)) return '*';
  bool nearer_round_the_back = periodic && abs(up) > ranks - abs(up);
  return (up > 0) != nearer_round_the_back ? '+' : '-';
}

void lat_direction_of(const lat_grid *grid, int peer, char direction[LAT_MAX_DIMS + 1]) {
  int coords[LAT_MAX_DIMS];
  memset(direction, 0, LAT_MAX_DIMS + 1);
  if (peer == MPI_PROC_NULL || lat_grid_coords_of(grid, peer, coords) != LAT_OK) return;
  for (int axis = 0; axis < grid->desc.ndims; axis++)
    direction[axis] = side_of(coords[axis] - grid->coords[axis], grid->desc.ranks[axis],
                              grid->desc.periodic[axis]);
}
