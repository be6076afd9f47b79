/* A user's buffer as a payload: one block of bytes, or equal blocks at a stride. */
#ifndef LAT_BUFFER_H
#define LAT_BUFFER_H

#include "lattice/core/cache.h"
#include "lattice/core/large_count.h"
#include "lattice/transport/message.h"

typedef struct {
  lat_payload payload; /* its bytes are those of the message, which may be fewer than `capacity` */
  lat_grid *grid;
  char *data;
  size_t capacity, block_bytes; /* equal if the buffer is contiguous */
  ptrdiff_t stride;
  size_t *sent_bytes; /* the size that the receiver reads; a failed copy is reported there */
  /* For MPI, a strided buffer is packed or has a datatype. Each is made when it is first needed. */
  char *packed;
  MPI_Datatype type;
} lat_buffer;

/** As `sent_bytes`: the peer's local shared memory could be neither mapped nor copied. */
#define LAT_UNREACHED_BYTES (SIZE_MAX - 1)

extern const lat_copier lat_buffer_copier;

static inline void lat_buffer_init(lat_buffer *buffer, lat_grid *grid, const void *data,
                                   size_t bytes) {
  *buffer = (lat_buffer){{bytes, &lat_buffer_copier}, grid, (char *)data, bytes, bytes,
                         .type = MPI_DATATYPE_NULL};
}

void lat_buffer_release(lat_buffer *buffer);

static inline bool lat_buffer_is_contiguous(const lat_buffer *buffer) {
  return buffer->block_bytes == buffer->capacity;
}

static inline bool lat_buffer_has_short_blocks(const lat_buffer *buffer) {
  return !lat_buffer_is_contiguous(buffer) && buffer->block_bytes < LAT_LEAST_STRING_COPY;
}

/** Where a peer can copy to or from the buffer; 0 if it is private or strided. */
static inline lat_ref lat_buffer_ref(const lat_buffer *buffer) {
  return lat_buffer_is_contiguous(buffer)
             ? lat_arena_ref(&buffer->grid->arena, buffer->data, buffer->capacity)
             : 0;
}

/** The address of the byte at `offset` in the payload. `*bytes` gets the number of contiguous bytes
 *  from there. */
char *lat_buffer_run(const lat_buffer *buffer, size_t offset, size_t *bytes);

/** Packs all of a strided buffer into this rank's own memory. */
void lat_buffer_gather(const lat_buffer *buffer, char *to);

/** For a strided buffer: the datatype of which one element covers it. */
lat_status lat_buffer_type(lat_buffer *buffer, MPI_Datatype *type);

#endif
