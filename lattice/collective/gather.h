/* What the two ways of gathering share. */
#ifndef LAT_GATHER_H
#define LAT_GATHER_H

#include "lattice/grid/grid.h"

typedef struct {
  lat_grid *grid;
  const void *in;
  size_t count;
  lat_type type;
  char *out;
  int root;
  bool to_all, varies;
  size_t capacity, total; /* in elements, where counts vary */
  size_t *counts;         /* on receivers, where counts vary: one for each rank */
  int *lengths;           /* likewise: the bytes of each rank, then their offsets */
} lat_gathering;

static inline bool lat_gather_receives(const lat_gathering *g) {
  return g->to_all || g->root == g->grid->rank;
}

/** Through MPI, the one-step gather serves only grids whose headers all fit on the stack. */
#define LAT_MOST_ONE_STEP_RANKS 32

typedef enum {
  LAT_GATHER_REFUSED, /* nothing has changed: some arguments are wrong, or the grid is too large */
  LAT_GATHER_AGREED,  /* the arguments are right, and the elements are still to be moved */
  LAT_GATHER_MOVED
} lat_gather_outcome;

/** Collective, with the same outcome on all ranks. `valid`: this rank's own checks have passed.
 *  Unless they refuse, sets `total`, and `counts` if that is not NULL. */
lat_status lat_gather_in_one_step(lat_gathering *g, bool valid, lat_gather_outcome *outcome);

#endif
