/* Boundary rules: where a ghost past the global edge finds its value. */
#ifndef LAT_EDGES_H
#define LAT_EDGES_H

#include "stencil/geometry/moves.h"

static inline bool lat_has_gradient(lat_edge_rule rule) {
  return rule == LAT_EDGE_GRADIENT_FACE || rule == LAT_EDGE_GRADIENT_VERTEX;
}

static inline bool lat_is_odd(lat_edge_rule rule) {
  return rule == LAT_EDGE_ODD_FACE || rule == LAT_EDGE_ODD_VERTEX;
}

static inline bool lat_reflects_about_vertex(lat_edge_rule rule) {
  return rule == LAT_EDGE_EVEN_VERTEX || rule == LAT_EDGE_ODD_VERTEX ||
         rule == LAT_EDGE_GRADIENT_VERTEX;
}

static inline bool lat_reflects(lat_edge_rule rule) {
  return lat_reflects_about_vertex(rule) || rule == LAT_EDGE_EVEN_FACE ||
         rule == LAT_EDGE_ODD_FACE || rule == LAT_EDGE_GRADIENT_FACE;
}

/** Whether an edge is anything but the default, for any component. */
static inline bool lat_edge_is_set(const lat_edge *edge) {
  return edge->rule != LAT_EDGE_DEFAULT || edge->per_component;
}

/** Whether it shifts or mirrors along an axis. */
static inline bool lat_joins_along(const lat_edge *edge, int axis) {
  return edge->shift[axis] || edge->mirror[axis];
}

static inline const lat_edge *lat_component_edge(const lat_edge *edge, int64_t component) {
  return edge->per_component ? &edge->per_component[component] : edge;
}

/** How many components to ask lat_component_edge for, so as to see every rule. */
static inline int lat_distinct_edges(const lat_edge *edge, const lat_sites *sites) {
  return edge->per_component ? sites->components : 1;
}

/** Shortens a move to its first components, as many as have the same rules along the axis. */
void lat_keep_like_components(const lat_need *need, int axis, lat_move *move);

typedef enum {
  LAT_INSIDE,      /* the move's source now lies within the lattice, along this axis */
  LAT_AT_THE_WALL, /* it stays outside: it is a constant, or the user's ghosts */
  LAT_NO_SOURCE
} lat_fate;

/** Follows the source of a move, in global coordinates, through the edges of one axis. Shortens the
 *  move along that axis to the sites that share the fate of its first. A joined edge may take the
 *  source outside along other axes. */
lat_status lat_cross_edges(const lat_need *need, int axis, lat_move *move, lat_fate *fate);

#endif
