#include "stencil/geometry/pieces.h"

#include "lattice/core/list.h"

#include <complex.h>

enum { MOST_REFLECTIONS = 1000 };

lat_status lat_too_many_moves(void) {
  return LAT_FAIL(LAT_ERR_LIMIT,
                  "the plan needs more than %zu boxes on one rank: its ghosts are too "
                  "wide for so small a lattice",
                  LAT_MAX_MOVES);
}

static double complex value_of(const lat_edge *edge) { return edge->value + I * edge->imaginary; }

static double complex power(double complex base, int64_t exponent) {
  double complex result = 1;
  for (; exponent; exponent /= 2, base *= base)
    if (exponent % 2) result *= base;
  return result;
}

static const lat_edge *edge_of(const lat_need *need, int axis, bool low) {
  static const lat_edge none = {LAT_EDGE_DEFAULT, 0, 0};
  const lat_edge *edges = low ? need->edge_low : need->edge_high;
  return edges ? &edges[axis] : &none;
}

static void wrap(const lat_need *need, int axis, int64_t *point, lat_piece *piece) {
  int64_t period = need->from->axes[axis].extent, wraps = lat_floor_divide(*point, period);
  const lat_edge *edge = edge_of(need, axis, wraps < 0);
  if (edge->rule == LAT_EDGE_PHASE) piece->rule.scale = power(value_of(edge), llabs(wraps));
  *point = lat_wrap(*point, period);
}

/* Follows `*point` through the open edges' rules, shortening the piece to what shares its fate.
 * `*kept` is false where it has no source. */
static lat_status fold(const lat_need *need, int axis, int64_t *point, lat_piece *piece,
                       bool *kept) {
  int64_t points = lat_axis_points(&need->from->axes[axis]);
  for (int reflections = 0; *point < 0 || *point >= points; reflections++) {
    bool low = *point < 0;
    if (low == (piece->step > 0))
      piece->count = lat_min(piece->count, low ? -*point : *point - points + 1);
    const lat_edge *edge = edge_of(need, axis, low);
    if (edge->rule == LAT_EDGE_CONSTANT) {
      piece->source = LAT_FROM_CONSTANT;
      piece->rule = lat_compose(piece->rule, (lat_affine){0, value_of(edge)});
      return LAT_OK;
    }
    if (!lat_reflects(edge->rule) && !reflections) {
      piece->source = LAT_FROM_GHOSTS;
      *kept = edge->rule == LAT_EDGE_USER;
      return LAT_OK;
    }
    LAT_REQUIRE(lat_reflects(edge->rule) && reflections < MOST_REFLECTIONS,
                "edge_%s[%d] reflects ghosts that are deeper than the lattice is long",
                low == (reflections % 2 == 0) ? "low" : "high", axis);
    int vertex = lat_reflects_about_vertex(edge->rule);
    *point = (low ? vertex - 1 : 2 * points - 1 - vertex) - *point;
    piece->step = -piece->step;
    if (edge->rule == LAT_EDGE_ODD_FACE || edge->rule == LAT_EDGE_ODD_VERTEX)
      piece->rule = lat_compose(piece->rule, (lat_affine){-1, 2 * value_of(edge)});
  }
  return LAT_OK;
}

static void find_owner(const lat_axis *axis, int64_t point, lat_piece *piece) {
  piece->owner = lat_axis_owner(axis, lat_max(point, 0));
  piece->from = point - lat_axis_start(axis, piece->owner);
  if (piece->source != LAT_FROM_SITES) return;
  int64_t ahead =
      piece->step > 0 ? lat_axis_owned(axis, piece->owner) - piece->from : piece->from + 1;
  piece->count = lat_min(piece->count, ahead);
}

lat_status lat_cut_axis(const lat_need *need, int axis, lat_pieces *pieces) {
  const lat_axis *to = &need->to->axes[axis], *from = &need->from->axes[axis];
  int64_t first = lat_axis_start(to, to->coord) + need->shift[axis];
  int64_t end = need->box.start[axis] + need->box.count[axis];
  for (int64_t at = need->box.start[axis]; at < end;) {
    lat_piece piece = {.to = at, .count = end - at, .step = 1, .rule = LAT_UNCHANGED};
    int64_t point = first + at;
    bool kept = true;
    if (from->periodic)
      wrap(need, axis, &point, &piece);
    else
      LAT_TRY(fold(need, axis, &point, &piece, &kept));
    find_owner(from, point, &piece);
    if (pieces->count == LAT_MAX_MOVES) return lat_too_many_moves();
    if (kept) LAT_TRY(LAT_APPEND(pieces, &piece));
    at += piece.count;
  }
  return LAT_OK;
}
