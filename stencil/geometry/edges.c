#include "stencil/geometry/edges.h"

#include "lattice/core/error.h"

#include <complex.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_REFLECTIONS = 1000 };

#define FARTHEST (INT64_C(1) << 62) /* of any coordinate, so that differences fit */

static const lat_edge *edge_of(const lat_need *need, int axis, bool low, int64_t component) {
  static const lat_edge none;
  if (!need->part) return &none;
  return lat_component_edge(&(low ? need->part->edge_low : need->part->edge_high)[axis], component);
}

static double complex value_of(const lat_edge *edge) { return edge->value + I * edge->imaginary; }

static bool are_alike(const lat_edge *a, const lat_edge *b) {
  return a == b || (a->rule == b->rule && value_of(a) == value_of(b) && a->jump == b->jump &&
                    memcmp(a->shift, b->shift, sizeof a->shift) == 0 &&
                    memcmp(a->mirror, b->mirror, sizeof a->mirror) == 0);
}

void lat_keep_like_components(const lat_need *need, int axis, lat_move *move) {
  int64_t first = move->to.start[LAT_COMPONENT_AXIS], *count = &move->count[LAT_COMPONENT_AXIS];
  for (int low = 0; low < 2; low++)
    for (int64_t i = 1; i < *count; i++)
      if (!are_alike(edge_of(need, axis, low, first),
                     edge_of(need, axis, low, first + i * move->to.step[LAT_COMPONENT_AXIS])))
        *count = i;
}

static lat_affine compose(lat_affine outer, lat_affine inner) {
  if (lat_is_unchanged(inner)) return outer;
  if (lat_is_unchanged(outer)) return inner;
  return (lat_affine){outer.scale * inner.scale, outer.scale * inner.offset + outer.offset};
}

/* The edges nearer the source are met later, and so apply first. */
static void apply_first(lat_move *move, double complex scale, double complex offset) {
  move->rule = compose(move->rule, (lat_affine){scale, offset});
}

static void become_constant(lat_move *move, double complex value) {
  move->source = LAT_FROM_CONSTANT;
  apply_first(move, 0, value);
}

/* Shifts and mirrors the source along the other axes, once for each crossing. */
static lat_status join(const lat_need *need, const lat_edge *edge, int64_t crossings,
                       lat_move *move) {
  for (int axis = 0; axis < need->from->ndims; axis++) {
    int64_t *start = &move->from.start[axis], shift = 0;
    int64_t times = edge->mirror[axis] ? crossings % 2 : crossings; /* two mirrors cancel */
    if (edge->mirror[axis] && times) {
      *start = need->from->axes[axis].extent - 1 - *start;
      move->from.step[axis] *= -1;
    }
    if (__builtin_mul_overflow(times, edge->shift[axis], &shift) ||
        __builtin_add_overflow(*start, shift, start) || *start > FARTHEST || *start < -FARTHEST)
      return LAT_FAIL(LAT_ERR_LIMIT, "the edges' shifts along axis %d add up to more than 2^62",
                      axis);
  }
  return LAT_OK;
}

static lat_affine repeated(lat_affine rule, int64_t times) {
  lat_affine result = LAT_UNCHANGED;
  for (; times; times /= 2, rule = compose(rule, rule))
    if (times % 2) result = compose(result, rule);
  return result;
}

static lat_status wrap(const lat_need *need, int axis, lat_move *move) {
  int64_t period = need->from->axes[axis].extent, *point = &move->from.start[axis];
  int64_t wraps = lat_floor_divide(*point, period);
  *point = lat_wrap(*point, period);
  lat_keep_source_within(move, axis, 0, period - 1);
  const lat_edge *edge = edge_of(need, axis, wraps < 0, move->to.start[LAT_COMPONENT_AXIS]);
  if (!wraps || edge->rule != LAT_EDGE_PHASE) return LAT_OK;
  if (value_of(edge) == 0)
    become_constant(move, 0); /* needs no message, and is 0 whatever the site holds */
  else
    move->rule =
        compose(move->rule, repeated((lat_affine){value_of(edge), edge->jump}, llabs(wraps)));
  return join(need, edge, llabs(wraps), move);
}

static void reflect(const lat_edge *edge, int64_t points, int axis, lat_move *move) {
  int64_t ghost = move->from.start[axis], vertex = lat_reflects_about_vertex(edge->rule);
  int64_t image = (ghost < 0 ? vertex - 1 : 2 * points - 1 - vertex) - ghost;
  move->from.start[axis] = image;
  move->from.step[axis] *= -1;
  if (lat_is_odd(edge->rule)) apply_first(move, -1, 2 * value_of(edge));
  if (lat_has_gradient(edge->rule) && value_of(edge) != 0) {
    move->count[axis] = 1; /* each layer adds its own amount */
    apply_first(move, 1, (double)(ghost - image) * value_of(edge));
  }
}

lat_status lat_cross_edges(const lat_need *need, int axis, lat_move *move, lat_fate *fate) {
  *fate = LAT_INSIDE;
  if (need->from->axes[axis].periodic) return wrap(need, axis, move);
  int64_t points = lat_axis_points(&need->from->axes[axis]);
  const int64_t *point = &move->from.start[axis];
  for (int reflections = 0; *point < 0 || *point >= points; reflections++) {
    bool low = *point < 0;
    lat_keep_source_within(move, axis, low ? -FARTHEST : points, low ? -1 : FARTHEST);
    const lat_edge *edge = edge_of(need, axis, low, move->to.start[LAT_COMPONENT_AXIS]);
    if (edge->rule == LAT_EDGE_CONSTANT) {
      become_constant(move, value_of(edge));
      *fate = LAT_AT_THE_WALL;
      return LAT_OK;
    }
    if (edge->rule == LAT_EDGE_NEAREST) {
      move->from.start[axis] = low ? 0 : points - 1;
      move->count[axis] = 1; /* a layer at a time, so that no reverse copy adds twice to a site */
      return LAT_OK;
    }
    if (!lat_reflects(edge->rule) && !reflections) {
      if (move->source == LAT_FROM_SITES) move->source = LAT_FROM_GHOSTS;
      *fate = edge->rule == LAT_EDGE_USER ? LAT_AT_THE_WALL : LAT_NO_SOURCE;
      return LAT_OK;
    }
    LAT_REQUIRE(lat_reflects(edge->rule) && reflections < MOST_REFLECTIONS,
                "edge_%s[%d] reflects ghosts that are deeper than the lattice is long",
                low == (reflections % 2 == 0) ? "low" : "high", axis);
    reflect(edge, points, axis, move);
    LAT_TRY(join(need, edge, 1, move));
  }
  lat_keep_source_within(move, axis, 0, points - 1);
  return LAT_OK;
}
