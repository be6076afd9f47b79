#include "stencil/halo_oracle.h"

#include <string.h>

static const double unset = -0.5;

typedef struct {
  const halo_case *shape;
  const array *block;
  int salt;
  bool filling, strict;
} oracle;

/* What the exchange does to one site. */
typedef struct {
  bool ghost, filled, odd, ruled;
  int side;     /* of a ghost */
  int mirrors;  /* of an owned site: how many ghosts of a star hold it */
  double sign;  /* of a ghost */
  int64_t from; /* the global index of its value */
} site_fate;

static site_fate fate_of(const oracle *judge, const int64_t x[]) {
  const halo_case *shape = judge->shape;
  const array *block = judge->block;
  site_fate fate = {.filled = true, .sign = 1};
  int64_t source[LAT_MAX_DIMS] = {0}, coordinate_sum = 0;
  for (int a = 0; a < shape->ndims; a++) {
    int64_t global = block->start[a] + x[a], count = block->count[a];
    coordinate_sum += global;
    source[a] = x[a];
    if (x[a] >= 0 && x[a] < count) {
      if (shape->periodic[a])
        fate.mirrors += (x[a] < shape->width) + (x[a] >= count - shape->width);
      continue;
    }
    if (fate.ghost && shape->star) fate.filled = false;
    fate.ghost = true;
    fate.side = x[a] < 0 ? -1 : 1;
    if ((x[a] < 0 ? -x[a] : x[a] - count + 1) > halo_depth(shape, a, fate.side))
      fate.filled = false;
    if (global >= 0 && global < block->extent[a]) continue;
    fate.ruled |= halo_has_rule(shape, a);
    if (shape->periodic[a])
      fate.sign *= shape->feature == HALO_ANTIPERIODIC ? -1 : 1;
    else if (shape->feature == HALO_WALLS || fate.ruled)
      source[a] = (x[a] < 0 ? -1 : 2 * count - 1) - x[a];
    else
      fate.filled = false;
  }
  if (fate.ruled) {
    int a = halo_joined_axis(shape);
    if (shape->feature == HALO_FOLD) source[a] = block->extent[a] - 1 - 2 * block->start[a] - x[a];
    source[a] += fate.side * shape->shift;
  }
  fate.odd = coordinate_sum & 1;
  if (fate.odd && halo_even_only(shape)) fate.filled = false;
  fate.from = array_global_index(block, source);
  return fate;
}

static bool gets_component(const oracle *judge, const site_fate *fate, int component) {
  if (!fate->filled || judge->shape->feature != HALO_SUBSET) return fate->filled;
  component_range range = halo_components(judge->shape, fate->side);
  int past = component - range.first;
  return past >= 0 && past % range.step == 0 && past / range.step < range.count;
}

static bool visit_element(const oracle *judge, const site_fate *fate, int component,
                          double *element) {
  halo_feature feature = judge->shape->feature;
  double value = (double)(fate->from + component) * 16 + judge->salt + 1;
  if (feature == HALO_FLOATS) value += 1.0 / 3; /* so that rounding shows */
  double before = !fate->ghost ? value : feature == HALO_REVERSE ? value + 0.25 : unset;
  if (judge->filling) {
    *element = before;
    return true;
  }
  if (feature == HALO_REVERSE)
    return *element == (fate->ghost ? before : value + fate->mirrors * (value + 0.25));
  if (!fate->ghost) return *element == before;
  if (!gets_component(judge, fate, component)) return !judge->strict || *element == before;
  if (fate->ruled && feature == HALO_GRADIENT) value++;
  if (fate->ruled && feature == HALO_VELOCITY && component == RULED_AXIS) value = -value;
  if (fate->ruled && feature == HALO_ZERO_PHASE) value = 0;
  return *element == fate->sign * (feature == HALO_FLOATS ? (float)value : value);
}

static bool visit_box(const oracle *judge, const lat_box *box) {
  const array *block = judge->block;
  int64_t x[LAT_MAX_DIMS];
  memcpy(x, box->start, sizeof x);
  bool right = true;
  do {
    site_fate fate = fate_of(judge, x);
    if (fate.odd && block->half_stored) continue;
    double *site = array_site(block, x);
    for (int c = 0; c < block->components; c++)
      right &= visit_element(judge, &fate, c, site + c * block->component_stride);
  } while (next_site(box, block->ndims, x));
  return right;
}

/* The slabs at both ends of each axis that has ghosts to fill: the cost follows the surface. */
static bool visit_shell(const oracle *judge) {
  const halo_case *shape = judge->shape;
  lat_box rest = judge->block->stored;
  bool right = true;
  for (int a = 0; a < shape->ndims; a++) {
    if (!shape->periodic[a] && shape->feature != HALO_WALLS && !halo_has_rule(shape, a)) continue;
    int64_t thickness = shape->width + halo_depth(shape, a, 1);
    if (thickness < 2 * (int64_t)shape->width) thickness = 2 * (int64_t)shape->width;
    if (rest.count[a] <= 2 * thickness) return visit_box(judge, &rest) && right;
    lat_box slab = rest;
    slab.count[a] = thickness;
    right &= visit_box(judge, &slab);
    slab.start[a] += rest.count[a] - thickness;
    right &= visit_box(judge, &slab);
    rest.start[a] += thickness;
    rest.count[a] -= 2 * thickness;
  }
  return right;
}

void halo_oracle_fill(const halo_case *shape, const array *block, int salt) {
  visit_shell(&(oracle){.shape = shape, .block = block, .salt = salt, .filling = true});
}

bool halo_oracle_check(const halo_case *shape, const array *block, int salt, bool strict) {
  return visit_shell(&(oracle){.shape = shape, .block = block, .salt = salt, .strict = strict});
}
