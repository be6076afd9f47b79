/* Exact sums over a field's owned sites. */
#include "lattice/observe/call.h"
#include "stencil/objects/objects.h"

#include <latcomm/exact.h>
#include <stdlib.h>
#include <string.h>

/* Rows are too short for the accumulators, so their numbers are gathered first, as doubles. */
enum { BATCH = 4096 };

typedef struct {
  const lat_field *x, *y; /* y is NULL in a plain sum */
  int parts;              /* of an element: 2 if it is complex */
  bool is_double;
  lat_accumulator totals[2];
  int64_t filled;
  double xs[BATCH], ys[BATCH];
} summation;

static void add_batch(summation *s) {
  size_t count = (size_t)s->filled;
  s->filled = 0;
  if (s->y) lat_accumulate_products(&s->totals[0], s->xs, s->ys, count);
  if (s->y && s->parts == 2) { /* Im(conj(x) y) is Re(conj(x) (-i y)) */
    for (size_t i = 0; i < count; i += 2) {
      double real = s->ys[i];
      s->ys[i] = s->ys[i + 1];
      s->ys[i + 1] = -real;
    }
    lat_accumulate_products(&s->totals[1], s->xs, s->ys, count);
  }
  if (s->y) return;
  if (s->parts == 2) {
    count /= 2;
    for (size_t i = 0; i < count; i++) {
      s->ys[i] = s->xs[2 * i + 1];
      s->xs[i] = s->xs[2 * i];
    }
    lat_accumulate(&s->totals[1], s->ys, count);
  }
  lat_accumulate(&s->totals[0], s->xs, count);
}

/* Elements of one array, `step` bytes apart. */
typedef struct {
  const char *at;
  int64_t step;
} run;

static void gather(const summation *s, run *from, int64_t count, double *to) {
  int64_t size = s->parts * (int64_t)sizeof(double);
  if (s->is_double && from->step == size) {
    memcpy(to, from->at, (size_t)(count * size));
  } else {
    for (int64_t i = 0; i < count; i++) {
      const void *element = from->at + i * from->step;
      for (int part = 0; part < s->parts; part++)
        *to++ = s->is_double ? ((const double *)element)[part] : ((const float *)element)[part];
    }
  }
  from->at += count * from->step;
}

static void add_run(summation *s, run x, run y, int64_t length) {
  for (int64_t count; length > 0; length -= count) {
    count = lat_min(length, (BATCH - s->filled) / s->parts);
    gather(s, &x, count, s->xs + s->filled);
    if (s->y) gather(s, &y, count, s->ys + s->filled);
    s->filled += count * s->parts;
    if (s->filled == BATCH) add_batch(s);
  }
}

static int64_t step_of(const lat_field *field, int axis) {
  return field->array.strides.stride[axis];
}

static run run_of(const lat_field *field, const int64_t site[], int component, int along) {
  run r = {field->array.origin + component * step_of(field, LAT_COMPONENT_AXIS),
           step_of(field, along)};
  for (int axis = 0; axis < field->sites.ndims; axis++) r.at += site[axis] * step_of(field, axis);
  return r;
}

static bool is_dense_along(const lat_field *field, int axis) {
  return step_of(field, axis) == field->desc.components * step_of(field, LAT_COMPONENT_AXIS);
}

static void add_row(summation *s, const int64_t site[], int along, int64_t length) {
  const lat_field *x = s->x, *y = s->y ? s->y : s->x;
  int components = x->desc.components;
  if (is_dense_along(x, along) && is_dense_along(y, along))
    add_run(s, run_of(x, site, 0, LAT_COMPONENT_AXIS), run_of(y, site, 0, LAT_COMPONENT_AXIS),
            length * components);
  else
    for (int c = 0; c < components; c++)
      add_run(s, run_of(x, site, c, along), run_of(y, site, c, along), length);
}

/* Of a row along axis 0 that has `count` sites, those of the stored parity. */
static int64_t stored_in_row(const lat_field *field, const int64_t site[], int64_t count) {
  int64_t skipped = field->desc.parity == LAT_ODD;
  for (int axis = 0; axis < field->sites.ndims; axis++)
    skipped ^= (lat_domain_start(field->domain, axis) + site[axis]) % 2;
  return (count - skipped + 1) / 2;
}

static void add_sites(summation *s) {
  const lat_field *x = s->x;
  int ndims = x->sites.ndims, along = 0;
  int64_t count[LAT_MAX_DIMS] = {0}, site[LAT_MAX_DIMS] = {0};
  for (int axis = 0; axis < ndims; axis++) {
    count[axis] = lat_field_count(x, axis);
    if (!count[axis]) return;
    bool is_finer = count[along] == 1 || llabs(step_of(x, axis)) < llabs(step_of(x, along));
    if (!x->desc.parity && count[axis] > 1 && is_finer) along = axis;
  }
  for (int axis = 0; axis < ndims;) {
    add_row(s, site, along, x->desc.parity ? stored_in_row(x, site, count[0]) : count[along]);
    for (axis = 0; axis < ndims && (axis == along || ++site[axis] == count[axis]); axis++)
      site[axis] = 0;
  }
  add_batch(s);
}

static lat_status check(const lat_field *x, const lat_field *y, const double *result) {
  const lat_field_desc *a = &x->desc;
  LAT_REQUIRE(a->type == LAT_F64 || a->type == LAT_F32 || lat_is_complex(a->type),
              "an exact sum takes real or complex numbers, but the field holds integers");
  LAT_REQUIRE_SET(y);
  LAT_REQUIRE_SET(result);
  const lat_field_desc *b = &y->desc;
  LAT_REQUIRE(!a->layout_only && !b->layout_only, "a field is layout_only, and has no array");
  LAT_REQUIRE(!a->device && !b->device,
              "a field lies on a device: transfer it to a field on the host, and sum that");
  LAT_REQUIRE(x->domain == y->domain, "x and y are on different domains");
  LAT_REQUIRE(a->type == b->type && a->components == b->components,
              "x and y differ in their type or components");
  LAT_REQUIRE(a->parity == b->parity && !memcmp(a->staggered, b->staggered, sizeof a->staggered),
              "x and y differ in their parity or staggering");
  return LAT_OK;
}

/* A rank that refuses its arguments still takes part, so that all ranks fail. */
static lat_status sum_over_ranks(const lat_field *x, const lat_field *y, bool is_dot,
                                 double result[]) {
  summation s; /* the batches are not cleared */
  s.x = x;
  s.y = is_dot ? y : NULL;
  s.parts = lat_is_complex(x->desc.type) ? 2 : 1;
  s.is_double = x->desc.type == LAT_F64 || x->desc.type == LAT_COMPLEX_F64;
  s.filled = 0;
  memset(s.totals, 0, sizeof s.totals);
  bool is_valid = check(x, y, result) == LAT_OK;
  if (is_valid) add_sites(&s);
  lat_status status =
      lat_accumulators_reduce(x->domain->grid, is_valid ? s.totals : NULL, (size_t)s.parts, result);
  return is_valid ? status : check(x, y, result);
}

lat_status lat_field_exact_sum(const lat_field *field, double sum[]) {
  LAT_CALL_ON(field, field->domain->grid);
  LAT_REQUIRE_SET(field);
  return sum_over_ranks(field, field, false, sum);
}

lat_status lat_field_exact_dot(const lat_field *x, const lat_field *y, double dot[]) {
  LAT_CALL_ON(x, x->domain->grid);
  LAT_REQUIRE_SET(x);
  return sum_over_ranks(x, y, true, dot);
}
