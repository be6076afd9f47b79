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

/** Off a board, cards travel only in grids so small that all fit on the stack. */
#define LAT_MOST_CARDS 32

typedef enum {
  LAT_CARDS_REFUSED, /* nothing has changed: some arguments are wrong, or the grid is too large */
  LAT_CARDS_AGREED,  /* the arguments are right, and the elements are still to be moved */
  LAT_CARDS_MOVED
} lat_cards_outcome;

/** Collective, with the same outcome on all ranks. `sound`: this rank's own checks have passed.
 *  Unless they refuse, sets `total`, and `counts` if that is not NULL. */
lat_status lat_gather_by_cards(lat_gathering *g, bool sound, lat_cards_outcome *outcome);

#endif
