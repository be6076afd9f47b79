/* Where a message's bytes lie, as offsets from a base that a handle may change. */
#ifndef LAT_QMP_MSGMEM_H
#define LAT_QMP_MSGMEM_H

#include "comm.h"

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
  int arrays; /* so many of the first vectors may each lie in another kind of memory */
  lat_qmp_vector vectors[];
};

static inline size_t lat_qmp_msgmem_size(int count) {
  return sizeof(struct QMP_msgmem_struct) + (size_t)count * sizeof(lat_qmp_vector);
}

/** The message's first byte; NULL if the base is. */
static inline char *lat_qmp_first_byte(QMP_msgmem_t msgmem) {
  return msgmem->base && msgmem->count ? msgmem->base + msgmem->vectors[0].offset : msgmem->base;
}

/** Whether any part of the message lies on a GPU. */
bool lat_qmp_is_on_device(QMP_msgmem_t msgmem);

/** Copies the message's first `bytes` to `packed`, or from it. If any lie on a GPU, give a `grid`
 *  for lat_qmp_copy_by_message; otherwise NULL. */
void lat_qmp_copy(QMP_msgmem_t msgmem, char *packed, size_t bytes, bool packs, lat_grid *grid);

#endif
