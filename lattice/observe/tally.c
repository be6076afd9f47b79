/* Keeping the statistics of links. */
#include "lattice/context/context.h"
#include "lattice/observe/observe.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_KEPT = 256 };

lat_tally *lat_tally_new(lat_grid *grid, int count, const char *name, const char *kind,
                         int64_t serial) {
  lat_tally *tally = calloc(1, sizeof *tally + ((size_t)count + 1) * sizeof *tally->peers);
  if (!tally) return NULL;
  if (name)
    snprintf(tally->name, sizeof tally->name, "%s", name);
  else
    snprintf(tally->name, sizeof tally->name, "%s %" PRId64, kind, serial);
  for (char *c = tally->name; *c; c++)
    if (iscntrl((unsigned char)*c)) *c = '?';
  tally->count = count;
  tally->next = grid->observer.tallies;
  return grid->observer.tallies = tally;
}

void lat_tally_drop(lat_grid *grid, lat_tally *tally, bool was_used) {
  lat_observer *observer = &grid->observer;
  if (was_used && grid->desc.stats == LAT_ON && observer->kept_tallies < MOST_KEPT) {
    observer->kept_tallies++;
    return;
  }
  lat_tally **link = &observer->tallies;
  while (*link != tally) link = &(*link)->next;
  *link = tally->next;
  free(tally);
}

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
