/* Along a periodic axis with one rank, a box halo's ghosts repeat what the rank holds anyway.
 * Copying those layers whole, ghosts included, takes a few long rows where fetching each edge and
 * corner from its owner takes many short ones, and sends no site twice. */
#include "lattice/core/list.h"
#include "stencil/geometry/boxes.h"
#include "stencil/geometry/pieces.h"

static bool is_plain(const lat_part *part) {
  for (int axis = 0; axis < LAT_MAX_DIMS; axis++)
    if (part->components_low[axis].count || part->components_high[axis].count) return false;
  return !part->offset_count && !part->parity && !part->as_float;
}

bool lat_axis_echoes(const lat_sites *sites, const lat_part *part, int axis) {
  const lat_axis *along = &sites->axes[axis];
  return along->periodic && along->ranks == 1 && !along->staggered &&
         part->edge_low[axis].rule == LAT_EDGE_DEFAULT &&
         part->edge_high[axis].rule == LAT_EDGE_DEFAULT && is_plain(part);
}

/* Shrinks `whole->box` to what has a source: not the ghosts past an open edge with no rule. */
static lat_status keep_filled(lat_need *whole, int axis) {
  lat_pieces pieces = {0};
  lat_status status = lat_cut_axis(whole, axis, &pieces);
  if (status == LAT_OK) {
    const lat_piece *last = &pieces.items[pieces.count - 1];
    whole->box.start[axis] = pieces.items[0].to;
    whole->box.count[axis] = last->to + last->count - pieces.items[0].to;
  }
  free(pieces.items);
  return status;
}

/* Extends `box` along the axis, from its owned sites to all of `whole->box`. */
static lat_status add_layers(lat_moves *moves, const lat_need *whole, const lat_box *box,
                             int axis) {
  lat_move move = {.field = whole->field, .source = LAT_FROM_GHOSTS, .rule = LAT_UNCHANGED};
  for (int a = 0; a < LAT_MOVE_AXES; a++) {
    move.count[a] = a == LAT_COMPONENT_AXIS ? whole->to->components : box->count[a];
    move.to.start[a] = a == LAT_COMPONENT_AXIS ? 0 : box->start[a];
    move.to.step[a] = 1;
  }
  move.from = move.to;
  lat_pieces pieces = {0};
  lat_status status = lat_cut_axis(whole, axis, &pieces);
  for (size_t i = 0; i < pieces.count && status == LAT_OK; i++) {
    move.count[axis] = pieces.items[i].count;
    move.to.start[axis] = pieces.items[i].to;
    move.from.start[axis] = pieces.items[i].from;
    if (move.to.start[axis] != move.from.start[axis]) status = LAT_APPEND(moves, &move);
  }
  free(pieces.items);
  return status;
}

lat_status lat_add_echoes(lat_echoes *echoes, lat_need block, const lat_part *part) {
  const lat_sites *sites = block.to;
  lat_need whole = block;
  lat_box owned = {0}, known; /* the second: with what has arrived, and the echoes so far */
  for (int axis = 0; axis < LAT_MAX_DIMS; axis++) {
    owned.count[axis] = lat_axis_owned(&sites->axes[axis], sites->axes[axis].coord);
    whole.box.start[axis] = -part->depth_low[axis];
    whole.box.count[axis] += (int64_t)part->depth_low[axis] + part->depth_high[axis];
    LAT_TRY(keep_filled(&whole, axis));
    const lat_box *source = lat_axis_echoes(sites, part, axis) ? &owned : &whole.box;
    known.start[axis] = source->start[axis];
    known.count[axis] = source->count[axis];
  }

  /* What needs no message goes early, unless that would cut the rows of a faster axis. */
  lat_box early = owned, late[2 * LAT_MAX_DIMS];
  for (int axis = 0; axis < sites->ndims; axis++) {
    if (!lat_axis_echoes(sites, part, axis)) {
      if (known.count[axis] != owned.count[axis]) early = (lat_box){0};
      continue;
    }
    if (!lat_box_is_empty(&early)) LAT_TRY(add_layers(&echoes->early[axis], &whole, &early, axis));
    for (int i = lat_box_difference(known, &early, late); i--;)
      LAT_TRY(add_layers(&echoes->late[axis], &whole, &late[i], axis));
    known.start[axis] = early.start[axis] = whole.box.start[axis];
    known.count[axis] = early.count[axis] = whole.box.count[axis];
  }
  return LAT_OK;
}

void lat_echoes_release(lat_echoes *echoes) {
  for (int axis = 0; axis < LAT_MAX_DIMS; axis++) {
    free(echoes->early[axis].items);
    free(echoes->late[axis].items);
  }
}
