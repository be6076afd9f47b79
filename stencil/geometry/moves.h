/* A move says "this box of mine comes from that box of rank r". A halo or a transfer is a list of
 * them. Only receivers work theirs out; the plan tells the senders. */
#ifndef LAT_MOVES_H
#define LAT_MOVES_H

#include "stencil/geometry/sites.h"

#include <latcomm/halo.h>

/* Components count as one more axis. */
#define LAT_COMPONENT_AXIS LAT_MAX_DIMS
#define LAT_MOVE_AXES (LAT_MAX_DIMS + 1)

#define LAT_MAX_MOVES ((size_t)1 << 19)

/** Where a box lies, counted from its rank's first owned site. */
typedef struct {
  int64_t start[LAT_MOVE_AXES];
  int step[LAT_MOVE_AXES];
} lat_position;

/** to = scale * from + offset */
typedef struct {
  double _Complex scale, offset;
} lat_affine;

#define LAT_UNCHANGED ((lat_affine){1, 0})

static inline bool lat_is_unchanged(lat_affine rule) { return rule.scale == 1 && rule.offset == 0; }

typedef enum {
  LAT_FROM_SITES,   /* owned ones: what a reverse halo adds to */
  LAT_FROM_GHOSTS,  /* that their rank's user has set */
  LAT_FROM_CONSTANT /* the rule's offset */
} lat_source;

typedef struct {
  int peer, field;
  lat_source source;
  bool as_float;
  uint8_t wire_order[LAT_MOVE_AXES]; /* axes, fastest first; the plan's choice */
  int64_t count[LAT_MOVE_AXES];
  lat_position to, from;
  lat_affine rule;
} lat_move;

typedef struct {
  lat_move *items;
  size_t count;
} lat_moves;

/** Sites of this rank, and where their values are to be found. */
typedef struct {
  const lat_sites *to, *from;
  int field;
  lat_box box;
  int64_t shift[LAT_MAX_DIMS]; /* from a site's global index to its source's */
  lat_components components;   /* a count of 0: all */
  lat_parity parity;           /* of the sites to fill */
  const lat_edge *edge_low, *edge_high;
  bool as_float;
} lat_need;

/** Cuts a need along its owners, wraps and edges, and appends the moves. */
lat_status lat_add_need(lat_moves *moves, const lat_need *need);

/** `part` has its depths filled in, with 0 for none. */
lat_status lat_add_halo(lat_moves *moves, const lat_sites *sites, int field, lat_shape shape,
                        const lat_part *part);

lat_overlap lat_find_overlap(const lat_sites *sites, const lat_part *part);

lat_status lat_add_transfer(lat_moves *moves, const lat_sites *to, const lat_sites *from,
                            const int64_t shift[]);

#endif
