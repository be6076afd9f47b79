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
  int64_t start[LAT_MOVE_AXES], step[LAT_MOVE_AXES];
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
  bool by_periodic_copy;             /* forward, a local periodic copy does its work */
  uint8_t wire_order[LAT_MOVE_AXES]; /* axes, fastest first; the plan's choice */
  int64_t count[LAT_MOVE_AXES];
  lat_position to, from;
  lat_affine rule;
} lat_move;

typedef struct {
  lat_move *items;
  size_t count;
} lat_moves;

lat_status lat_append_move(lat_moves *moves, const lat_move *move);

/** From a box onto itself, with all components. */
lat_move lat_box_move(int field, const lat_sites *sites, const lat_box *box);

/** Drops the first sites of a move along an axis. */
static inline void lat_skip_sites(lat_move *move, int axis, int64_t count) {
  move->count[axis] -= count;
  move->to.start[axis] += count * move->to.step[axis];
  move->from.start[axis] += count * move->from.step[axis];
}

/** Drops the last, from where the source leaves the range in which it starts. */
static inline void lat_keep_source_within(lat_move *move, int axis, int64_t least, int64_t most) {
  int64_t step = move->from.step[axis];
  int64_t ahead = ((step > 0 ? most : least) - move->from.start[axis]) / step;
  move->count[axis] = lat_min(move->count[axis] - 1, ahead) + 1;
}

/** Moves within one array that repeat its ghosts too: axis after axis, before the messages have
 *  arrived and after. */
typedef struct {
  lat_moves early[LAT_MAX_DIMS], late[LAT_MAX_DIMS];
} lat_periodic_copies;

/** Which sites of a box to fill, and from what. */
typedef struct {
  const lat_sites *to, *from;
  lat_components components; /* a count of 0: all */
  lat_parity parity;         /* of the sites to fill */
  const lat_part *part;      /* a halo's, for its boundary rules; NULL for a transfer */
} lat_need;

/** Cuts a move along wraps, edges and owners, and appends the pieces. Its source is in global
 *  coordinates, and may lie outside the lattice. */
lat_status lat_add_need(lat_moves *moves, const lat_need *need, lat_move move);

/** `part` has its depths filled in, with 0 for none. `periodic_copies` may be NULL, to make none.
 */
lat_status lat_add_halo(lat_moves *moves, lat_periodic_copies *periodic_copies,
                        const lat_sites *sites, int field, lat_shape shape, const lat_part *part);

/** Whether periodic copies can fill a box halo's ghosts along this axis. */
bool lat_axis_copies_periodically(const lat_sites *sites, const lat_part *part, int axis);

lat_status lat_add_periodic_copies(lat_periodic_copies *periodic_copies, int field,
                                   const lat_sites *sites, const lat_part *part);
void lat_periodic_copies_release(lat_periodic_copies *periodic_copies);

lat_overlap lat_find_overlap(const lat_sites *sites, const lat_part *part);

/** The regions are resolved, and have the same counts. */
lat_status lat_add_transfer(lat_moves *moves, const lat_sites *to, const lat_region *to_region,
                            const lat_sites *from, const lat_region *from_region,
                            const int64_t shift[]);

#endif
