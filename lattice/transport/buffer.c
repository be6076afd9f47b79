#include "lattice/transport/buffer.h"

#include "lattice/core/runs.h"

#include <stdlib.h>

char *lat_buffer_run(const lat_buffer *buffer, size_t offset, size_t *bytes) {
  size_t within = offset % buffer->block_bytes;
  *bytes = lat_min_size(buffer->block_bytes - within, buffer->payload.bytes - offset);
  return buffer->data + (ptrdiff_t)(offset / buffer->block_bytes) * buffer->stride + within;
}

LAT_INLINE void copy_each(char *to, ptrdiff_t to_stride, const char *from, ptrdiff_t from_stride,
                          size_t block, size_t bytes, size_t unit, lat_run_method how) {
  ptrdiff_t whole = (ptrdiff_t)(bytes / block);
  for (ptrdiff_t i = 0; i < whole; i++)
    lat_copy_run(to + i * to_stride, from + i * from_stride, block, unit, how);
  if (bytes % block) memcpy(to + whole * to_stride, from + whole * from_stride, bytes % block);
}

LAT_CLONED static void copy_blocks(char *to, ptrdiff_t to_stride, const char *from,
                                   ptrdiff_t from_stride, size_t block, size_t bytes) {
#define COPY(unit, how)                                                                            \
  copy_each(to, to_stride, from, from_stride, block, bytes, unit, LAT_RUN_##how)
#define CASE(unit)                                                                                 \
  case unit: block == (unit) ? COPY(unit, EXACT) : COPY(unit, ENDS); break;
  switch ((size_t)1 << lat_size_class(block)) {
    LAT_EVERY_RUN_UNIT(CASE)
  default: block < LAT_LEAST_STRING_COPY ? COPY(64, LOOPED) : COPY(0, LIBRARY);
  }
}

static void gather(const lat_buffer *b, size_t offset, size_t bytes, char *to) {
  const char *first = b->data + (ptrdiff_t)(offset / b->block_bytes) * b->stride;
  copy_blocks(to, (ptrdiff_t)b->block_bytes, first, b->stride, b->block_bytes, bytes);
}

/* Short blocks are first gathered in this core's cache, so that the slot is written in long
 * copies. */
static void gather_in_batches(const lat_buffer *b, char *slot) {
  _Alignas(LAT_LINE) char batch[LAT_ROUGHLY(8 << 10)];
  size_t most = sizeof batch - sizeof batch % b->block_bytes;
  for (size_t done = 0; done < b->payload.bytes; done += most) {
    size_t bytes = lat_min_size(most, b->payload.bytes - done);
    gather(b, done, bytes, batch);
    lat_copy_over(slot + done, batch, bytes);
  }
}

static void pack(lat_payload *payload, size_t piece, char *slot) {
  const lat_buffer *b = (const lat_buffer *)payload;
  (void)piece;
  if (!payload->bytes) return;
  /* Ordinary stores would fetch the slot's lines from the receiver's cache only a few at a time. */
  if (!lat_is_string_copy(payload->bytes)) lat_prefetch_arrival(slot, payload->bytes);
  if (lat_buffer_is_contiguous(b))
    lat_copy_over(slot, b->data, payload->bytes);
  else if (lat_buffer_has_short_blocks(b) && lat_is_string_copy(payload->bytes))
    gather_in_batches(b, slot);
  else
    gather(b, 0, payload->bytes, slot);
}

static void unpack(lat_payload *payload, size_t piece, const char *slot) {
  const lat_buffer *b = (const lat_buffer *)payload;
  (void)piece;
  if (!payload->bytes) return;
  if (lat_buffer_is_contiguous(b))
    memcpy(b->data, slot, payload->bytes);
  else
    copy_blocks(b->data, b->stride, slot, (ptrdiff_t)b->block_bytes, b->block_bytes,
                payload->bytes);
}

void lat_buffer_gather(const lat_buffer *buffer, char *to) {
  gather(buffer, 0, buffer->capacity, to);
}

/* For a peer's memory that this process has no address space left to map. */
static void copy_unmapped(lat_buffer *b, lat_ref peers, bool pushes) {
  for (size_t done = 0, run = 0; done < b->payload.bytes; done += run) {
    char *own = lat_buffer_run(b, done, &run);
    if (pushes ? !lat_arena_write(&b->grid->arena, peers + done, own, run)
               : !lat_arena_read(&b->grid->arena, peers + done, own, run))
      *b->sent_bytes = LAT_UNREACHED_BYTES;
  }
}

/* The peer's buffer is contiguous, and so serves as a slot. */
static void copy_directly(lat_payload *payload, const lat_ref peers[], bool pushes) {
  char *mapped = lat_arena_at(&((lat_buffer *)payload)->grid->arena, *peers);
  if (!mapped)
    copy_unmapped((lat_buffer *)payload, *peers, pushes);
  else if (pushes)
    pack(payload, LAT_WHOLE, mapped);
  else
    unpack(payload, LAT_WHOLE, mapped);
}

const lat_copier lat_buffer_copier = {pack, unpack, copy_directly};

lat_status lat_buffer_type(lat_buffer *buffer, MPI_Datatype *type) {
  if (buffer->type == MPI_DATATYPE_NULL) {
    lat_large_count block;
    LAT_TRY(lat_large_count_make(buffer->block_bytes, &block));
    lat_status status = lat_make_vector((int)(buffer->capacity / buffer->block_bytes), block,
                                        buffer->stride, &buffer->type);
    lat_large_count_release(&block);
    if (status == LAT_OK) status = LAT_MPI(MPI_Type_commit(&buffer->type));
    if (status != LAT_OK) lat_buffer_release(buffer);
    LAT_TRY(status);
  }
  *type = buffer->type;
  return LAT_OK;
}

void lat_buffer_release(lat_buffer *buffer) {
  free(buffer->packed);
  buffer->packed = NULL;
  if (buffer->type != MPI_DATATYPE_NULL) MPI_Type_free(&buffer->type);
}
