/* The node's shared memory: a few large segments, added as they are needed.
 * Opening, closing, allocating and freeing are collective over the node. */
#ifndef LAT_SHM_ARENA_H
#define LAT_SHM_ARENA_H

#include "shm/memory/segment.h"

#include <stdint.h>

/** A place in the arena that means the same in every process, as addresses do not. 0 is nowhere. */
typedef uint64_t lat_ref;

#define LAT_REF_OFFSET_BITS 48
#define LAT_MAX_SEGMENTS 128

typedef struct {
  const lat_node *node;
  bool usable;
  lat_backing backing;
  int segment_count; /* entries from here on are unused */
  lat_segment segments[LAT_MAX_SEGMENTS];
} lat_arena;

/** An arena that is not `wanted`, or that MPI cannot give, allocates nothing. */
void lat_arena_open(lat_arena *arena, const lat_node *node, bool wanted);
void lat_arena_close(lat_arena *arena);

/** Gives memory aligned to a pair of cache lines, or NULL on all ranks of the node. The first
 *  `committed` bytes are backed and zeroed; the caller commits the rest before using it. */
void *lat_arena_alloc(lat_arena *arena, size_t bytes, size_t committed);

/** No rank may still be using the memory. */
void lat_arena_free(lat_arena *arena, void *memory);

/** Local. 0 unless the whole range lies in one segment. */
lat_ref lat_arena_ref(const lat_arena *arena, const void *start, size_t bytes);

static inline char *lat_arena_at(const lat_arena *arena, lat_ref ref) {
  return arena->segments[(ref >> LAT_REF_OFFSET_BITS) - 1].base +
         (ref & ((UINT64_C(1) << LAT_REF_OFFSET_BITS) - 1));
}

#endif
