#include "msgmem.h"

#include <latcomm/memory.h>
#include <stdlib.h>
#include <string.h>

static QMP_msgmem_t begin(const void *base, int most_vectors) {
  LAT_QMP_REQUIRE(most_vectors >= 0, "a message cannot have %d parts", most_vectors);
  QMP_msgmem_t msgmem = malloc(lat_qmp_msgmem_size(most_vectors));
  if (!msgmem) return lat_qmp_fail(QMP_NOMEM_ERR);
  *msgmem = (struct QMP_msgmem_struct){.base = (char *)base};
  return msgmem;
}

static void append(QMP_msgmem_t msgmem, lat_qmp_vector next) {
  LAT_QMP_REQUIRE(next.blocks >= 0, "a message cannot have %d blocks", next.blocks);
  size_t bytes = 0;
  LAT_QMP_REQUIRE(!__builtin_mul_overflow(next.block_bytes, (size_t)next.blocks, &bytes) &&
                      bytes <= PTRDIFF_MAX - msgmem->bytes,
                  "a message cannot have %d blocks of %zu bytes", next.blocks, next.block_bytes);
  if (!bytes) return;
  msgmem->bytes += bytes;
  if (next.blocks == 1 || next.stride == (ptrdiff_t)next.block_bytes)
    next = (lat_qmp_vector){next.offset, 0, bytes, 1};
  lat_qmp_vector *end = msgmem->vectors + msgmem->count;
  if (msgmem->count && end[-1].blocks == 1 && next.blocks == 1 &&
      end[-1].offset + (ptrdiff_t)end[-1].block_bytes == next.offset)
    end[-1].block_bytes += bytes;
  else
    msgmem->vectors[msgmem->count++] = next;
}

QMP_msgmem_t QMP_declare_strided_array_msgmem(void *base[], size_t blksize[], int nblocks[],
                                              ptrdiff_t stride[], int count) {
  QMP_msgmem_t msgmem = begin(count > 0 ? base[0] : NULL, count);
  if (!msgmem) return NULL;
  for (int i = 0; i < count; i++) {
    ptrdiff_t offset = (ptrdiff_t)((uintptr_t)base[i] - (uintptr_t)base[0]);
    append(msgmem, (lat_qmp_vector){offset, stride[i], blksize[i], nblocks[i]});
  }
  msgmem->arrays = count;
  return msgmem;
}

QMP_msgmem_t QMP_declare_strided_msgmem(void *base, size_t blksize, int nblocks, ptrdiff_t stride) {
  return QMP_declare_strided_array_msgmem(&base, &blksize, &nblocks, &stride, 1);
}

QMP_msgmem_t QMP_declare_msgmem(const void *base, size_t nbytes) {
  return QMP_declare_strided_msgmem((void *)base, nbytes, 1, 0);
}

QMP_msgmem_t QMP_declare_indexed_msgmem(void *base, int blocklen[], int index[], int elemsize,
                                        int count) {
  LAT_QMP_REQUIRE(elemsize >= 0, "a message cannot have elements of %d bytes", elemsize);
  QMP_msgmem_t msgmem = begin(base, count);
  if (!msgmem) return NULL;
  for (int i = 0; i < count; i++)
    append(msgmem, (lat_qmp_vector){(ptrdiff_t)index[i] * elemsize, elemsize, (size_t)elemsize,
                                    blocklen[i]});
  msgmem->arrays = 1;
  return msgmem;
}

void QMP_free_msgmem(QMP_msgmem_t msgmem) { free(msgmem); }

bool lat_qmp_is_on_device(QMP_msgmem_t msgmem) {
  for (int i = 0; msgmem->base && i < msgmem->arrays && i < msgmem->count; i++)
    if (lat_memory_is_on_device(msgmem->base + msgmem->vectors[i].offset, msgmem->bytes))
      return true;
  return false;
}

void lat_qmp_copy(QMP_msgmem_t msgmem, char *packed, size_t bytes, bool packs, lat_grid *grid) {
  for (const lat_qmp_vector *vector = msgmem->vectors; bytes; vector++)
    for (int i = 0; bytes && i < vector->blocks; i++) {
      char *block = msgmem->base + vector->offset + i * vector->stride;
      size_t length = bytes < vector->block_bytes ? bytes : vector->block_bytes;
      char *to = packs ? packed : block, *from = packs ? block : packed;
      if (grid)
        lat_qmp_copy_by_message(grid, to, from, length);
      else
        memcpy(to, from, length);
      packed += length;
      bytes -= length;
    }
}
