/* Chooses the rank grid with the least surface between ranks. */
#include "lattice/grid/grid.h"

#include <math.h>
#include <string.h>

typedef struct {
  const lat_grid_desc *desc;
  int trial[LAT_MAX_DIMS], best[LAT_MAX_DIMS];
  double least_surface;
} search;

static void try_axis(search *s, int axis, int remaining, double surface) {
  if (axis < 0) {
    if (remaining > 1 || surface >= s->least_surface * (1 - 1e-12)) return;
    s->least_surface = surface;
    memcpy(s->best, s->trial, sizeof s->best);
    return;
  }
  double extent = s->desc->extent[axis] ? (double)s->desc->extent[axis] : 1;
  for (int ranks = 1; ranks <= remaining; ranks++) {
    if (remaining % ranks || (s->desc->ranks[axis] && s->desc->ranks[axis] != ranks)) continue;
    s->trial[axis] = ranks;
    try_axis(s, axis - 1, remaining / ranks, surface + ranks / extent);
  }
}

lat_status lat_choose_ranks(lat_grid_desc *desc, int size) {
  search s = {.desc = desc, .least_surface = INFINITY};
  try_axis(&s, desc->ndims - 1, size, 0);
  LAT_REQUIRE(s.best[0], "ranks cannot multiply to the communicator's size, %d", size);
  memcpy(desc->ranks, s.best, (size_t)desc->ndims * sizeof(int));
  return LAT_OK;
}
