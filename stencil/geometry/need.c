/* From a need to its moves: cut by components, then at the edges, by parity, and by owners. Until
 * the last of these, a move's source is in global coordinates. */
#include "lattice/core/list.h"
#include "stencil/geometry/edges.h"

lat_status lat_append_move(lat_moves *moves, const lat_move *move) {
  if (moves->count < LAT_MAX_MOVES) return LAT_APPEND(moves, move);
  return LAT_FAIL(LAT_ERR_LIMIT,
                  "the plan needs more than %zu boxes on one rank: its ghosts are too "
                  "wide for so small a lattice",
                  LAT_MAX_MOVES);
}

lat_move lat_box_move(int field, const lat_sites *sites, const lat_box *box) {
  lat_move move = {.field = field, .rule = LAT_UNCHANGED};
  for (int axis = 0; axis < LAT_MOVE_AXES; axis++) {
    move.count[axis] = axis == LAT_COMPONENT_AXIS ? sites->components : box->count[axis];
    move.to.start[axis] = axis == LAT_COMPONENT_AXIS ? 0 : box->start[axis];
    move.to.step[axis] = 1;
  }
  move.from = move.to;
  return move;
}

static bool is_inside(const lat_axis *along, int64_t point) {
  return point >= 0 && point < lat_axis_points(along);
}

static int own_rank(const lat_sites *sites) {
  int coords[LAT_MAX_DIMS];
  for (int axis = 0; axis < LAT_MAX_DIMS; axis++) coords[axis] = sites->axes[axis].coord;
  return lat_rank_of(sites, coords);
}

/* Whether a halo's move would copy sites onto themselves. */
static bool is_idle(const lat_need *need, const lat_move *move) {
  if (!need->part || move->peer != own_rank(need->from)) return false;
  for (int axis = 0; axis < LAT_MAX_DIMS; axis++)
    if (move->from.start[axis] != move->to.start[axis]) return false;
  return true;
}

/* `move.peer` is the rank so far, by the axes before this one. */
static lat_status cut_by_owners(lat_moves *moves, const lat_need *need, lat_move move, int axis) {
  if (axis == need->from->ndims)
    return is_idle(need, &move) ? LAT_OK : lat_append_move(moves, &move);
  const lat_axis *along = &need->from->axes[axis];
  while (move.count[axis]) {
    lat_move piece = move;
    int owner = lat_axis_owner(along, lat_max(move.from.start[axis], 0));
    piece.peer = move.peer * along->ranks + owner;
    piece.from.start[axis] -= lat_axis_start(along, owner);
    if (is_inside(along, move.from.start[axis]))
      lat_keep_source_within(&piece, axis, 0, lat_axis_owned(along, owner) - 1);
    /* A step that is never taken may be too long to turn into bytes. */
    if (piece.count[axis] == 1) piece.to.step[axis] = piece.from.step[axis] = 1;
    LAT_TRY(cut_by_owners(moves, need, piece, axis + 1));
    lat_skip_sites(&move, axis, piece.count[axis]);
  }
  return LAT_OK;
}

static lat_status add_sourced(lat_moves *moves, const lat_need *need, lat_move move) {
  if (move.source != LAT_FROM_CONSTANT) return cut_by_owners(moves, need, move, 0);
  move.peer = own_rank(need->from);
  return lat_append_move(moves, &move);
}

static bool is_of(lat_parity parity, uint64_t coordinate_sum) {
  return !parity || (coordinate_sum % 2 == 0) == (parity == LAT_EVEN);
}

/* Whether the first site of a move is to be filled, and its source is stored. */
static bool has_parities(const lat_need *need, const lat_move *move) {
  uint64_t to = 0, from = 0;
  for (int axis = 0; axis < LAT_MAX_DIMS; axis++) {
    const lat_axis *along = &need->to->axes[axis];
    to += (uint64_t)(lat_axis_start(along, along->coord) + move->to.start[axis]);
    from += (uint64_t)move->from.start[axis];
  }
  return is_of(need->parity, to) &&
         (move->source == LAT_FROM_CONSTANT || is_of(need->from->stored, from));
}

/* The sites of one parity are the union of boxes whose steps are all even. */
static lat_status cut_by_parity(lat_moves *moves, const lat_need *need, lat_move move, int axis) {
  if (axis == need->to->ndims)
    return has_parities(need, &move) ? add_sourced(moves, need, move) : LAT_OK;
  if (move.to.step[axis] % 2 == 0 && move.from.step[axis] % 2 == 0)
    return cut_by_parity(moves, need, move, axis + 1);
  for (int half = 0; half < 2 && move.count[axis]; half++) {
    lat_move piece = move;
    piece.count[axis] = (move.count[axis] + 1) / 2;
    piece.to.step[axis] *= 2;
    piece.from.step[axis] *= 2;
    LAT_TRY(cut_by_parity(moves, need, piece, axis + 1));
    lat_skip_sites(&move, axis, 1);
  }
  return LAT_OK;
}

/* The last axis along which some of the source is outside, or -1. Its rule applies last, so it is
 * the first to be followed. `at_wall` has a bit for each axis where there is no more to follow. */
static int axis_to_cross(const lat_need *need, const lat_move *move, unsigned at_wall) {
  for (int axis = need->from->ndims - 1; axis >= 0; axis--) {
    const lat_axis *along = &need->from->axes[axis];
    int64_t first = move->from.start[axis];
    int64_t last = first + (move->count[axis] - 1) * move->from.step[axis];
    if (!(at_wall >> axis & 1) && !(is_inside(along, first) && is_inside(along, last))) return axis;
  }
  return -1;
}

static lat_status cut_at_edges(lat_moves *moves, const lat_need *need, lat_move move,
                               unsigned at_wall) {
  int axis = axis_to_cross(need, &move, at_wall);
  if (axis < 0)
    return need->parity || need->from->stored ? cut_by_parity(moves, need, move, 0)
                                              : add_sourced(moves, need, move);
  while (move.count[LAT_COMPONENT_AXIS]) {
    lat_move rest = move;
    lat_keep_like_components(need, axis, &rest);
    lat_skip_sites(&move, LAT_COMPONENT_AXIS, rest.count[LAT_COMPONENT_AXIS]);
    while (rest.count[axis]) {
      lat_move piece = rest;
      lat_fate fate = LAT_INSIDE;
      LAT_TRY(lat_cross_edges(need, axis, &piece, &fate));
      if (fate != LAT_NO_SOURCE)
        LAT_TRY(cut_at_edges(moves, need, piece, at_wall | (fate == LAT_AT_THE_WALL) << axis));
      lat_skip_sites(&rest, axis, piece.count[axis]);
    }
  }
  return LAT_OK;
}

lat_status lat_add_need(lat_moves *moves, const lat_need *need, lat_move move) {
  for (int axis = 0; axis < LAT_MAX_DIMS; axis++)
    if (!move.count[axis]) return LAT_OK;
  const int *list = need->components.list, listed = need->components.count;
  if (!listed) return cut_at_edges(moves, need, move, 0);
  /* One move for each evenly spaced stretch of the listed components. */
  for (int first = 0, end = 1; first < listed; first = end++) {
    int step = end < listed ? list[end] - list[first] : 1;
    while (end < listed && list[end] - list[end - 1] == step) end++;
    move.count[LAT_COMPONENT_AXIS] = end - first;
    move.to.start[LAT_COMPONENT_AXIS] = move.from.start[LAT_COMPONENT_AXIS] = list[first];
    move.to.step[LAT_COMPONENT_AXIS] = move.from.step[LAT_COMPONENT_AXIS] = step;
    LAT_TRY(cut_at_edges(moves, need, move, 0));
  }
  return LAT_OK;
}
