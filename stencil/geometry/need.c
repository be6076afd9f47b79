/* From a need to its moves: every choice of one piece along each axis, then of components and of
 * parity. */
#include "lattice/core/list.h"
#include "stencil/geometry/pieces.h"

static lat_status append(lat_moves *moves, const lat_move *move) {
  return moves->count < LAT_MAX_MOVES ? LAT_APPEND(moves, move) : lat_too_many_moves();
}

/* The sites of one parity are the union of boxes that take every second site along each axis. */
static lat_status add_parity(lat_moves *moves, const lat_need *need, lat_move move, int axis,
                             int64_t coordinate_sum) {
  if (axis == need->to->ndims)
    return (coordinate_sum % 2 == 0) == (need->parity == LAT_EVEN) ? append(moves, &move) : LAT_OK;
  const lat_axis *along = &need->to->axes[axis];
  int64_t count = move.count[axis],
          first = lat_axis_start(along, along->coord) + move.to.start[axis];
  int from_step = move.from.step[axis];
  move.to.step[axis] = 2;
  move.from.step[axis] = 2 * from_step;
  for (int skipped = 0; skipped < 2 && skipped < count; skipped++) {
    move.count[axis] = (count - skipped + 1) / 2;
    LAT_TRY(add_parity(moves, need, move, axis + 1, coordinate_sum + first + skipped));
    move.to.start[axis]++;
    move.from.start[axis] += from_step;
  }
  return LAT_OK;
}

static lat_status add_components(lat_moves *moves, const lat_need *need, lat_move move, int first,
                                 int step, int count) {
  move.count[LAT_COMPONENT_AXIS] = count;
  move.to.start[LAT_COMPONENT_AXIS] = move.from.start[LAT_COMPONENT_AXIS] = first;
  move.to.step[LAT_COMPONENT_AXIS] = move.from.step[LAT_COMPONENT_AXIS] = step;
  return need->parity ? add_parity(moves, need, move, 0, 0) : append(moves, &move);
}

/* One move for each evenly spaced stretch of the listed components. */
static lat_status add_sites(lat_moves *moves, const lat_need *need, const lat_move *move) {
  const int *list = need->components.list, listed = need->components.count;
  if (!listed) return add_components(moves, need, *move, 0, 1, need->to->components);
  for (int first = 0, end = 1; first < listed; first = end++) {
    int step = end < listed ? list[end] - list[first] : 1;
    while (end < listed && list[end] - list[end - 1] == step) end++;
    LAT_TRY(add_components(moves, need, *move, list[first], step, end - first));
  }
  return LAT_OK;
}

static lat_status add_choice(lat_moves *moves, const lat_need *need, const lat_pieces pieces[],
                             const size_t choice[]) {
  lat_move move = {.field = need->field,
                   .as_float = need->as_float,
                   .echoed = need->echoed,
                   .rule = LAT_UNCHANGED};
  int owners[LAT_MAX_DIMS] = {0}, mine[LAT_MAX_DIMS] = {0};
  bool in_place = need->to == need->from;
  for (int axis = 0; axis < LAT_MAX_DIMS; axis++) {
    const lat_piece *piece = &pieces[axis].items[choice[axis]];
    move.count[axis] = piece->count;
    move.to.start[axis] = piece->to;
    move.to.step[axis] = 1;
    move.from.start[axis] = piece->from;
    move.from.step[axis] = piece->step;
    move.rule = lat_compose(piece->rule, move.rule);
    if (piece->source > move.source) move.source = piece->source;
    owners[axis] = piece->owner;
    mine[axis] = need->from->axes[axis].coord;
    in_place &= piece->owner == mine[axis] && piece->from == piece->to;
  }
  bool constant = move.source == LAT_FROM_CONSTANT;
  move.peer = lat_rank_of(need->from, constant ? mine : owners);
  return in_place && !constant ? LAT_OK : add_sites(moves, need, &move);
}

static lat_status add_every_choice(lat_moves *moves, const lat_need *need,
                                   const lat_pieces pieces[]) {
  size_t choice[LAT_MAX_DIMS] = {0};
  for (int axis = 0; axis < LAT_MAX_DIMS; axis++)
    if (!pieces[axis].count) return LAT_OK;
  for (int axis = 0; axis < LAT_MAX_DIMS;) {
    LAT_TRY(add_choice(moves, need, pieces, choice));
    for (axis = 0; axis < LAT_MAX_DIMS && ++choice[axis] == pieces[axis].count; axis++)
      choice[axis] = 0;
  }
  return LAT_OK;
}

lat_status lat_add_need(lat_moves *moves, const lat_need *need) {
  lat_pieces pieces[LAT_MAX_DIMS] = {0};
  lat_status status = LAT_OK;
  for (int axis = 0; axis < LAT_MAX_DIMS && status == LAT_OK; axis++)
    status = lat_cut_axis(need, axis, &pieces[axis]);
  if (status == LAT_OK) status = add_every_choice(moves, need, pieces);
  for (int axis = 0; axis < LAT_MAX_DIMS; axis++) free(pieces[axis].items);
  return status;
}
