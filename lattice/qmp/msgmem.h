/* Where a message's bytes lie, as offsets from a base that a handle may change. */
#ifndef LAT_QMP_MSGMEM_H
#define LAT_QMP_MSGMEM_H

#include "errors.h"

/** Equal blocks at a stride. Never empty; contiguous bytes are one block. */
typedef struct {
  ptrdiff_t offset, stride;
  size_t block_bytes;
  int blocks;
} lat_qmp_vector;

struct QMP_msgmem_struct {
  char *base;
  size_t bytes;
  int count;
  lat_qmp_vector vectors[];
};

static inline size_t lat_qmp_msgmem_size(int count) {
  return sizeof(struct QMP_msgmem_struct) + (size_t)count * sizeof(lat_qmp_vector);
}

/** The message's first byte; NULL if the base is. */
static inline char *lat_qmp_first_byte(QMP_msgmem_t msgmem) {
  return msgmem->base && msgmem->count ? msgmem->base + msgmem->vectors[0].offset : msgmem->base;
}

/** Copies the message's first `bytes` to `packed`, or from it. */
void lat_qmp_copy(QMP_msgmem_t msgmem, char *packed, size_t bytes, bool packs);

#endif
