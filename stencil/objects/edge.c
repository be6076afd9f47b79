/* Checking the boundary rules of one field. A fault is given as words, or NULL for none. */
#include "stencil/geometry/edges.h"
#include "stencil/objects/objects.h"

#include <complex.h>
#include <float.h>
#include <math.h>

#define MOST_SHIFT (INT64_C(1) << 60)

/* For integers the only phases are signs. 64-bit ones stay where sums of doubles are exact. */
static bool can_take(lat_type type, double value, bool phase) {
  static const struct {
    double least, most;
    bool whole;
  } ranges[] = {[LAT_F64] = {-DBL_MAX, DBL_MAX, false},
                [LAT_F32] = {-FLT_MAX, FLT_MAX, false},
                [LAT_COMPLEX_F64] = {-DBL_MAX, DBL_MAX, false},
                [LAT_COMPLEX_F32] = {-FLT_MAX, FLT_MAX, false},
                [LAT_I32] = {INT32_MIN, INT32_MAX, true},
                [LAT_I64] = {-0x1p50, 0x1p50, true},
                [LAT_U32] = {0, UINT32_MAX, true},
                [LAT_U64] = {0, 0x1p50, true},
                [LAT_BYTE] = {0, UINT8_MAX, true}};
  if (ranges[type].whole && value != trunc(value)) return false;
  if (ranges[type].whole && phase) return fabs(value) <= 1;
  return value >= ranges[type].least && value <= ranges[type].most;
}

static bool has_value(const lat_edge *edge) { return edge->value != 0 || edge->imaginary != 0; }

/* A bit for each axis along which the edge shifts or mirrors. */
static unsigned joined_axes(const lat_edge *edge) {
  unsigned axes = 0;
  for (int axis = 0; axis < LAT_MAX_DIMS; axis++)
    axes |= (unsigned)lat_joins_along(edge, axis) << axis;
  return axes;
}

static const char *value_fault(const lat_edge *edge, lat_type type, int ghosts) {
  bool phase = edge->rule == LAT_EDGE_PHASE, gradient = lat_has_gradient(edge->rule);
  if (!has_value(edge)) return NULL;
  if (!phase && !gradient && !lat_is_odd(edge->rule) && edge->rule != LAT_EDGE_CONSTANT)
    return "has a value, but its rule takes none";
  if (edge->imaginary != 0 && !lat_is_complex(type))
    return "has an imaginary part, but the field is not complex";
  double times = gradient ? 2.0 * ghosts : 1; /* in the outermost layer */
  if (!can_take(type, edge->value, phase) || !can_take(type, edge->imaginary, phase) ||
      !can_take(type, times * edge->value, phase) ||
      !can_take(type, times * edge->imaginary, phase))
    return "has a value that the field's type cannot take";
  return NULL;
}

/* Integers wrap round, so an unsigned field can jump down too. */
static const char *jump_fault(const lat_edge *edge, lat_type type) {
  if (edge->jump == 0) return NULL;
  if (edge->rule != LAT_EDGE_PHASE) return "has a jump, but its rule is not LAT_EDGE_PHASE";
  if (!has_value(edge)) return "has a jump, but a phase of 0: a plain wrap has the value 1";
  return can_take(type, fabs(edge->jump), false) ? NULL
                                                 : "has a jump that the field's type cannot take";
}

static const char *join_fault(const lat_edge *edge, const lat_sites *sites, int axis) {
  if (!joined_axes(edge)) return NULL;
  if (edge->rule != LAT_EDGE_PHASE && !lat_reflects(edge->rule))
    return "has a shift or a mirror, but its rule is neither a reflection nor LAT_EDGE_PHASE";
  if (edge->rule == LAT_EDGE_PHASE && !has_value(edge))
    return "has a shift or a mirror, but a phase of 0: a plain wrap has the value 1";
  if (lat_joins_along(edge, axis)) return "has a shift or a mirror along its own axis";
  for (int other = 0; other < LAT_MAX_DIMS; other++) {
    if (lat_joins_along(edge, other) && !sites->axes[other].periodic)
      return "has a shift or a mirror along an axis that is not periodic";
    if (edge->shift[other] > MOST_SHIFT || edge->shift[other] < -MOST_SHIFT)
      return "has a shift past the limit of 2^60";
  }
  return NULL;
}

/* The extents of periodic axes are even wherever parity counts. */
static bool flips_parity(const lat_edge *edge) {
  bool flips = lat_reflects(edge->rule) && !lat_reflects_about_vertex(edge->rule);
  for (int axis = 0; axis < LAT_MAX_DIMS; axis++)
    flips ^= edge->mirror[axis] != (edge->shift[axis] % 2 != 0);
  return flips;
}

static const char *edge_fault(const lat_edge *edge, const lat_field *field, int axis, int ghosts) {
  bool phase = edge->rule == LAT_EDGE_PHASE;
  if ((unsigned)edge->rule > LAT_EDGE_NEAREST) return "is no lat_edge_rule";
  if (edge->per_component) return "has a per_component of its own";
  if (edge->rule != LAT_EDGE_DEFAULT) {
    if (axis >= field->sites.ndims) return "is set, but the grid has no such axis";
    if (phase != field->sites.axes[axis].periodic)
      return phase ? "is a phase, but the axis is open" : "is a wall, but the axis is periodic";
  }
  const char *fault = value_fault(edge, field->desc.type, ghosts);
  if (!fault) fault = jump_fault(edge, field->desc.type);
  if (!fault) fault = join_fault(edge, &field->sites, axis);
  if (!fault && field->desc.parity && edge->rule == LAT_EDGE_NEAREST)
    return "takes the nearest site, which may have the parity that the field does not store";
  if (fault || !field->desc.parity || !flips_parity(edge)) return fault;
  return joined_axes(edge)
             ? "shifts or mirrors onto the parity that the field does not store"
             : "reflects about the face, onto the parity that the field does not store";
}

/* Adds the axes along which the side is joined to `*joined`. */
static lat_status check_side(const lat_field *field, const lat_part *part, int axis, bool high,
                             unsigned *joined) {
  const lat_edge *edges = &(high ? part->edge_high : part->edge_low)[axis];
  const char *name = high ? "high" : "low";
  int ghosts = (high ? field->desc.ghost_high : field->desc.ghost_low)[axis];
  LAT_REQUIRE(!edges->per_component ||
                  !(edges->rule || has_value(edges) || edges->jump != 0 || joined_axes(edges)),
              "edge_%s[%d] has per_component, so its other members must be 0", name, axis);
  for (int c = 0; c < lat_distinct_edges(edges, &field->sites); c++) {
    const char *fault = edge_fault(lat_component_edge(edges, c), field, axis, ghosts);
    LAT_REQUIRE(!fault || edges->per_component, "edge_%s[%d] %s", name, axis, fault);
    LAT_REQUIRE(!fault, "edge_%s[%d].per_component[%d] %s", name, axis, c, fault);
    *joined |= joined_axes(lat_component_edge(edges, c));
  }
  return LAT_OK;
}

lat_status lat_check_edges(const lat_field *field, const lat_part *part) {
  unsigned leads_to[LAT_MAX_DIMS] = {0};
  for (int i = 0; i < 2 * LAT_MAX_DIMS; i++)
    LAT_TRY(check_side(field, part, i / 2, i % 2, &leads_to[i / 2]));
  /* Round a circle of joined edges, a ghost might never come to lie inside. */
  for (int via = 0; via < LAT_MAX_DIMS; via++)
    for (int axis = 0; axis < LAT_MAX_DIMS; axis++) {
      if (leads_to[axis] >> via & 1) leads_to[axis] |= leads_to[via];
      LAT_REQUIRE(!(leads_to[axis] >> axis & 1),
                  "the edges of axes %d and %d shift or mirror along each other", via, axis);
    }
  return LAT_OK;
}

lat_status lat_check_added(const lat_field *field, const lat_move *move) {
  if (field->desc.type <= LAT_COMPLEX_F32 || fabs(creal(move->rule.offset)) < 0x1p53) return LAT_OK;
  return LAT_FAIL(LAT_ERR_LIMIT, "the edges of an integer field add 2^53 or more to a ghost");
}

lat_status lat_part_shear(const lat_field *field, lat_part *part, int axis, int along,
                          int64_t shift) {
  LAT_REQUIRE(shift >= -MOST_SHIFT && shift <= MOST_SHIFT, "shift is past the limit of 2^60");
  for (int high = 0; high < 2; high++) {
    lat_edge *edges = &(high ? part->edge_high : part->edge_low)[axis];
    for (int c = 0; c < lat_distinct_edges(edges, &field->sites); c++) {
      lat_edge *edge = (lat_edge *)lat_component_edge(edges, c);
      if (edge->rule == LAT_EDGE_DEFAULT) *edge = (lat_edge){LAT_EDGE_PHASE, .value = 1};
      if (has_value(edge)) edge->shift[along] = high ? shift : -shift;
    }
  }
  return lat_check_edges(field, part);
}
