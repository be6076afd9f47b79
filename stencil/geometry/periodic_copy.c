/* Along a periodic axis with one rank, a box halo's ghosts repeat what the rank holds anyway.
 * Copying those layers whole, ghosts included, takes a few long rows where fetching each edge and
 * corner from its owner takes many short ones, and sends no site twice. */
#include "lattice/core/error.h"
#include "stencil/geometry/boxes.h"
#include "stencil/geometry/edges.h"

#include <stdlib.h>

/* Whether the plan leaves some components of the ghosts at a wall alone, which no box can say. */
static bool skips_components(const lat_sites *sites, const lat_edge *edge) {
  for (int c = 0; edge->per_component && c < sites->components; c++)
    if (edge->per_component[c].rule == LAT_EDGE_DEFAULT ||
        edge->per_component[c].rule == LAT_EDGE_USER)
      return true;
  return false;
}

static bool is_plain(const lat_sites *sites, const lat_part *part) {
  for (int axis = 0; axis < LAT_MAX_DIMS; axis++) {
    if (part->components_low[axis].count || part->components_high[axis].count) return false;
    if (!sites->axes[axis].periodic && (skips_components(sites, &part->edge_low[axis]) ||
                                        skips_components(sites, &part->edge_high[axis])))
      return false;
  }
  return !part->offset_count && !part->parity;
}

bool lat_axis_copies_periodically(const lat_sites *sites, const lat_part *part, int axis) {
  const lat_axis *along = &sites->axes[axis];
  return along->periodic && along->ranks == 1 && !along->staggered &&
         !lat_edge_is_set(&part->edge_low[axis]) && !lat_edge_is_set(&part->edge_high[axis]) &&
         is_plain(sites, part);
}

typedef struct {
  int field;
  const lat_sites *sites;
  lat_box filled; /* the block, and the ghosts that have a source */
  lat_box
      rounded; /* sources that as_float rounds. The rest have been, and then changed by a rule */
} field_boxes;

/* Cuts off what lies past the low or the high edge of the lattice, or both. */
static void clip(lat_box *box, const lat_sites *sites, int axis, bool low, bool high) {
  const lat_axis *along = &sites->axes[axis];
  int64_t below = lat_axis_start(along, along->coord), end = box->start[axis] + box->count[axis];
  if (low) box->start[axis] = lat_max(box->start[axis], -below);
  if (high) end = lat_min(end, lat_axis_points(along) - below);
  box->count[axis] = end - box->start[axis];
}

static bool computes_ghosts(const lat_edge *edge) {
  return lat_edge_is_set(edge) && edge->rule != LAT_EDGE_USER;
}

static field_boxes find_boxes(int field, const lat_sites *sites, const lat_part *part) {
  field_boxes boxes = {.field = field, .sites = sites};
  for (int axis = 0; axis < LAT_MAX_DIMS; axis++) {
    const lat_edge *low = &part->edge_low[axis], *high = &part->edge_high[axis];
    boxes.filled.start[axis] = -part->depth_low[axis];
    boxes.filled.count[axis] =
        lat_axis_held(&sites->axes[axis]) + part->depth_low[axis] + part->depth_high[axis];
    if (!sites->axes[axis].periodic)
      clip(&boxes.filled, sites, axis, !lat_edge_is_set(low), !lat_edge_is_set(high));
    if (!part->as_float) continue;
    boxes.rounded.start[axis] = boxes.filled.start[axis];
    boxes.rounded.count[axis] = boxes.filled.count[axis];
    clip(&boxes.rounded, sites, axis, computes_ghosts(low), computes_ghosts(high));
  }
  return boxes;
}

/* Extends `box` along the axis, from its owned sites to all that is filled. */
static lat_status repeat(lat_moves *moves, const field_boxes *boxes, const lat_box *box, int axis,
                         bool as_float) {
  lat_move move = lat_box_move(boxes->field, boxes->sites, box);
  move.source = LAT_FROM_GHOSTS;
  move.as_float = as_float;
  int64_t period = box->count[axis], first = boxes->filled.start[axis];
  int64_t end = first + boxes->filled.count[axis];
  for (int64_t at = first; at < end; at += move.count[axis]) {
    move.to.start[axis] = at;
    move.from.start[axis] = lat_wrap(at, period);
    move.count[axis] = lat_min(period - move.from.start[axis], end - at);
    if (at != 0) LAT_TRY(lat_append_move(moves, &move));
  }
  return LAT_OK;
}

static lat_status add_layers(lat_moves *moves, const field_boxes *boxes, const lat_box *box,
                             int axis) {
  lat_box rounded = lat_box_intersection(box, &boxes->rounded), rest[2 * LAT_MAX_DIMS];
  if (!lat_box_is_empty(&rounded)) LAT_TRY(repeat(moves, boxes, &rounded, axis, true));
  for (int i = lat_box_difference(*box, &rounded, rest); i--;)
    LAT_TRY(repeat(moves, boxes, &rest[i], axis, false));
  return LAT_OK;
}

lat_status lat_add_periodic_copies(lat_periodic_copies *periodic_copies, int field,
                                   const lat_sites *sites, const lat_part *part) {
  const field_boxes boxes = find_boxes(field, sites, part);
  lat_box owned = {0},
          known; /* the second: with what has arrived, and the periodic copies so far */
  for (int axis = 0; axis < LAT_MAX_DIMS; axis++) {
    owned.count[axis] = lat_axis_owned(&sites->axes[axis], sites->axes[axis].coord);
    const lat_box *source =
        lat_axis_copies_periodically(sites, part, axis) ? &owned : &boxes.filled;
    known.start[axis] = source->start[axis];
    known.count[axis] = source->count[axis];
  }

  /* What needs no message goes early, unless that would cut the rows of a faster axis. */
  lat_box early = owned, late[2 * LAT_MAX_DIMS];
  for (int axis = 0; axis < sites->ndims; axis++) {
    if (!lat_axis_copies_periodically(sites, part, axis)) {
      if (known.count[axis] != owned.count[axis]) early = (lat_box){0};
      continue;
    }
    LAT_TRY(add_layers(&periodic_copies->early[axis], &boxes, &early, axis));
    for (int i = lat_box_difference(known, &early, late); i--;)
      LAT_TRY(add_layers(&periodic_copies->late[axis], &boxes, &late[i], axis));
    known.start[axis] = early.start[axis] = boxes.filled.start[axis];
    known.count[axis] = early.count[axis] = boxes.filled.count[axis];
  }
  return LAT_OK;
}

void lat_periodic_copies_release(lat_periodic_copies *periodic_copies) {
  for (int axis = 0; axis < LAT_MAX_DIMS; axis++) {
    free(periodic_copies->early[axis].items);
    free(periodic_copies->late[axis].items);
  }
}
