/* One axis of a need: the stretches whose values come from one owner under one rule. */
#ifndef LAT_PIECES_H
#define LAT_PIECES_H

#include "stencil/geometry/moves.h"

typedef struct {
  int64_t to, from, count;
  int owner, step;
  lat_source source;
  lat_affine rule;
} lat_piece;

typedef struct {
  lat_piece *items;
  size_t count;
} lat_pieces;

/** Sites past an open edge that has no rule get no piece. */
lat_status lat_cut_axis(const lat_need *need, int axis, lat_pieces *pieces);

static inline lat_affine lat_compose(lat_affine outer, lat_affine inner) {
  if (lat_is_unchanged(outer)) return inner;
  if (lat_is_unchanged(inner)) return outer;
  return (lat_affine){outer.scale * inner.scale, outer.scale * inner.offset + outer.offset};
}

static inline bool lat_reflects(lat_edge_rule rule) {
  return rule >= LAT_EDGE_EVEN_FACE && rule <= LAT_EDGE_ODD_VERTEX;
}

static inline bool lat_reflects_about_vertex(lat_edge_rule rule) {
  return rule == LAT_EDGE_EVEN_VERTEX || rule == LAT_EDGE_ODD_VERTEX;
}

lat_status lat_too_many_moves(void);

#endif
