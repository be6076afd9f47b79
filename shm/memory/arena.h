/* The node's shared memory: a few large segments, added as they are needed, and the local
 * memory of its ranks. Opening, closing, allocating and freeing are collective over the node. */
#ifndef LAT_SHM_ARENA_H
#define LAT_SHM_ARENA_H

#include "shm/memory/peers.h"
#include "shm/memory/segment.h"

#include <stdint.h>

/** A place in the arena that means the same in every process, as addresses do not. 0 is nowhere.
 *  It is an offset, under a segment's number or under LAT_REF_LOCAL and a node rank. */
typedef uint64_t lat_ref;

#define LAT_REF_OFFSET_BITS 48
#define LAT_REF_LOCAL (UINT64_C(1) << 63)
#define LAT_MAX_SEGMENTS 128

typedef struct {
  const lat_node *node;
  bool usable;
  bool has_freed;      /* until then, what is allocated is still zero */
  lat_backing backing; /* found when the first window is needed */
  bool has_backing;
  lat_segment_result no_windows; /* why MPI can never give any, if that is known */
  lat_peers peers;
  int segment_count; /* entries from here on are unused */
  lat_segment segments[LAT_MAX_SEGMENTS];
  lat_range parts[LAT_MAX_SEGMENTS]; /* this rank's, of each segment */
  lat_allocator allocator;
} lat_arena;

/** An arena that is not `wanted` allocates nothing. */
void lat_arena_open(lat_arena *arena, const lat_node *node, bool wanted);
void lat_arena_close(lat_arena *arena);

/** Gives memory aligned to a pair of cache lines, or NULL on all ranks of the node. The first
 *  `committed` bytes are backed and zeroed; the caller commits the rest before using it. */
void *lat_arena_alloc(lat_arena *arena, size_t bytes, size_t committed);

/** The same for a block of which little may be used. Its `committed` bytes are zero and safe to
 *  touch, but are backed only then, where that cannot fail. */
void *lat_arena_alloc_sparse(lat_arena *arena, size_t bytes, size_t committed);

/** No rank may still be using the memory. */
void lat_arena_free(lat_arena *arena, void *memory);

/* The rest is local. */

/** 0 unless every rank of the node can reach the whole range, without this one's help. */
lat_ref lat_arena_ref(const lat_arena *arena, const void *start, size_t bytes);

/** Whether it is to a rank's local memory, and not to a segment. */
static inline bool lat_ref_is_local(lat_ref ref) { return ref & LAT_REF_LOCAL; }

/** The same for segments alone, whose addresses lat_arena_at always has. */
lat_ref lat_arena_segment_ref(const lat_arena *arena, const void *start, size_t bytes);

/** Whether a number from outside the library is safe to pass to lat_arena_at. */
bool lat_arena_knows(const lat_arena *arena, lat_ref ref);

char *lat_arena_local_at(const lat_arena *arena, lat_ref ref);

/** NULL only for a peer's local memory that cannot be mapped, as under ulimit -v. */
static inline char *lat_arena_at(const lat_arena *arena, lat_ref ref) {
  if (lat_ref_is_local(ref)) return lat_arena_local_at(arena, ref);
  return arena->segments[(ref >> LAT_REF_OFFSET_BITS) - 1].base +
         (ref & ((UINT64_C(1) << LAT_REF_OFFSET_BITS) - 1));
}

/** These work also where lat_arena_at gives NULL. They fail only if the owner has ended, or a
 *  process has given up rights or lowered its ulimit -f since the arena was opened. */
bool lat_arena_read(const lat_arena *arena, lat_ref ref, void *to, size_t bytes);
bool lat_arena_write(const lat_arena *arena, lat_ref ref, const void *from, size_t bytes);

#endif
