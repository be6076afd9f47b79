/* A scalar or a contiguous array as a buffer. One that is refused becomes a null pointer. */
#ifndef LAT_FORTRAN_BUFFERS_H
#define LAT_FORTRAN_BUFFERS_H

#include "glue.h"

typedef struct {
  void *data;
  size_t count, bytes;
  lat_type type; /* of numbers only */
  const char *name, *fault;
} buffer;

static inline void spoil(buffer *b, const char *fault) {
  b->fault = fault;
  b->data = NULL;
  if (!b->bytes) b->count = b->bytes = 1; /* the library takes NULL for an empty buffer */
}

static inline buffer read_buffer(const CFI_cdesc_t *array, const char *name) {
  buffer b = {array->base_addr, 1, array->elem_len, .name = name};
  const char *fault = lat_fortran_is_assumed_size(array) ? LAT_FORTRAN_ASSUMED_SIZE : NULL;
  bool has_gaps = false;
  for (int i = 0; b.data && i < array->rank; i++) {
    CFI_index_t extent = array->dim[i].extent;
    has_gaps |= extent > 1 && array->dim[i].sm != (CFI_index_t)b.bytes;
    b.count *= extent > 0 ? (size_t)extent : 0;
    b.bytes = b.count * array->elem_len;
  }
  if (has_gaps && b.count) fault = "is a strided section, but a buffer must be contiguous";
  if (!b.data) fault = "is not allocated";
  if (fault) spoil(&b, fault);
  return b;
}

/* The library's status, unless the buffer has a fault to name instead. */
static inline lat_status explain(const buffer *b, lat_status status) {
  return b->fault ? lat_fortran_refuse("%s %s", b->name, b->fault) : status;
}

#endif
