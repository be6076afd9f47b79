/* How a field's array lies in memory: the library's choice, or a check of the user's. */
#include "stencil/objects/objects.h"

#include <inttypes.h>
#include <stdlib.h>

#define MOST_BYTES (INT64_C(1) << 60)

typedef struct {
  int64_t low[LAT_MOVE_AXES];    /* entries before the origin */
  int64_t length[LAT_MOVE_AXES]; /* entries in all */
  int64_t stride[LAT_MOVE_AXES]; /* in elements */
} shape;

static lat_status too_large(void) {
  return LAT_FAIL(LAT_ERR_LIMIT, "the field's array is past the limit of 2^60 bytes");
}

static shape measure(const lat_field *field) {
  const lat_field_desc *desc = &field->desc;
  shape s = {.length[LAT_COMPONENT_AXIS] = desc->components,
             .stride[LAT_COMPONENT_AXIS] = desc->planar ? desc->component_stride : 1};
  for (int axis = 0; axis < LAT_MAX_DIMS; axis++) {
    int64_t spacing = axis == 0 && desc->parity ? 2 : 1;
    int64_t from_origin = lat_axis_held(&field->sites.axes[axis]) + desc->ghost_high[axis];
    s.low[axis] = (desc->ghost_low[axis] + spacing - 1) / spacing;
    s.length[axis] = s.low[axis] + (from_origin + spacing - 1) / spacing;
    s.stride[axis] = axis < field->sites.ndims ? desc->stride[axis] : 0;
  }
  return s;
}

static lat_status make_dense(const lat_field *field, shape *s) {
  int64_t next = field->desc.planar ? 1 : field->desc.components;
  for (int axis = 0; axis < field->sites.ndims; axis++) {
    s->stride[axis] = next;
    if (__builtin_mul_overflow(next, s->length[axis], &next)) return too_large();
  }
  if (!s->stride[LAT_COMPONENT_AXIS]) s->stride[LAT_COMPONENT_AXIS] = next;
  return LAT_OK;
}

/* Each axis must step over all that the finer ones span. */
static lat_status check_distinct(const shape *s) {
  for (int axis = 0; axis < LAT_MOVE_AXES; axis++) {
    int64_t finer = 1, stride = llabs(s->stride[axis]);
    for (int other = 0; other < LAT_MOVE_AXES; other++) {
      int64_t theirs = llabs(s->stride[other]);
      /* The components count as the finest of equals, so that the message names an axis. */
      bool is_first = other == LAT_COMPONENT_AXIS || (other < axis && axis != LAT_COMPONENT_AXIS);
      if (other != axis && (theirs < stride || (theirs == stride && is_first)))
        finer += (s->length[other] - 1) * theirs;
    }
    if (s->length[axis] == 1 || stride >= finer) continue;
    LAT_REQUIRE(axis != LAT_COMPONENT_AXIS,
                "component_stride is %" PRId64 ", so components overlap sites", s->stride[axis]);
    return LAT_FAIL(LAT_ERR_ARGUMENT,
                    "stride[%d] is %" PRId64 ", so sites overlap: the finer axes span %" PRId64
                    " elements, ghosts included",
                    axis, s->stride[axis], finer);
  }
  return LAT_OK;
}

lat_status lat_field_lay_out(lat_field *field) {
  lat_field_desc *desc = &field->desc;
  LAT_REQUIRE(desc->planar || desc->component_stride == 0 || desc->component_stride == 1,
              "component_stride is %" PRId64 ", but the field is not planar",
              desc->component_stride);
  shape s = measure(field);
  bool given = false, empty = false;
  for (int axis = 0; axis < LAT_MAX_DIMS; axis++) given |= s.stride[axis] != 0;
  if (!given) LAT_TRY(make_dense(field, &s));

  int64_t size = (int64_t)lat_type_size(desc->type), span = size, most = MOST_BYTES / size;
  field->origin = field->lowest = 0;
  for (int axis = 0; axis < LAT_MOVE_AXES; axis++) {
    int64_t reach = 0;
    if (s.stride[axis] > most || s.stride[axis] < -most ||
        __builtin_mul_overflow(lat_max(s.length[axis] - 1, 0), s.stride[axis] * size, &reach) ||
        reach > MOST_BYTES - span || reach < span - MOST_BYTES)
      return too_large();
    span += llabs(reach);
    field->lowest += lat_min(reach, 0);
    field->origin += s.low[axis] * s.stride[axis] * size;
    empty |= s.length[axis] == 0;
    field->array.strides.stride[axis] = s.stride[axis] * size;
    *(axis == LAT_COMPONENT_AXIS ? &desc->component_stride : &desc->stride[axis]) = s.stride[axis];
  }
  field->array.strides.type = desc->type;
  field->array.strides.halved = desc->parity != LAT_BOTH_PARITIES;
  field->bytes = empty ? 0 : (size_t)span;
  if (empty) field->origin = field->lowest = 0;
  return lat_local_cells(&field->sites) ? check_distinct(&s) : LAT_OK;
}
