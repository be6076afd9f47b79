/* Blocks of shared memory, cut from ranges of addresses, at a cost that does not grow with their
 * number. One thread at a time.
 *
 * An RDMA stack remembers the pages behind an address until that same process unmaps it, so new
 * pages there would go unnoticed, and messages would carry the old ones' bytes. A freed block
 * therefore keeps its pages for as long as it may be reused. Pages that go back to the system are
 * retired: their addresses are never given out again. Only unmapping the whole range ends that. */
#ifndef LAT_SHM_ALLOCATOR_H
#define LAT_SHM_ALLOCATOR_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/queue.h>

typedef struct lat_block lat_block;

/** It stays in place from being added to being removed. */
typedef struct {
  char *untouched; /* no block has yet reached past this */
  size_t used_bytes;
  bool has_retired;
  TAILQ_HEAD(lat_blocks, lat_block) blocks; /* by address */
} lat_range;

struct lat_block {
  char *start, *end;
  lat_range *range;
  bool is_free;
  size_t idle_bytes; /* the whole pages of a free block that may be backed */
  TAILQ_ENTRY(lat_block) by_address, by_age;
  LIST_ENTRY(lat_block) by_size;
};

enum { LAT_SIZE_CLASSES = 256 };

typedef struct {
  size_t page_bytes, used_bytes, idle_bytes;
  struct lat_blocks idle; /* those with idle bytes, oldest first */
  uint64_t has_free[LAT_SIZE_CLASSES / 64];
  LIST_HEAD(, lat_block) free[LAT_SIZE_CLASSES];
} lat_allocator;

/** Do not move it afterwards. */
void lat_allocator_init(lat_allocator *allocator);

/** Adds a page-aligned range that has never been used, and may be empty. False if malloc fails. */
bool lat_allocator_add(lat_allocator *allocator, lat_range *range, char *start, size_t bytes);

/** Forgets the range and all its blocks. A zeroed range is ignored. */
void lat_allocator_remove(lat_allocator *allocator, lat_range *range);

/** Aligned to a pair of cache lines. NULL if no range has room, or malloc fails. */
lat_block *lat_allocator_take(lat_allocator *allocator, size_t bytes);

/** Frees the block, and then retires the oldest idle pages until at most `kept_bytes` are left. */
void lat_allocator_give(lat_allocator *allocator, lat_block *block, size_t kept_bytes);

/** The block that starts there. This walks the range. */
lat_block *lat_range_find(const lat_range *range, const void *start);

#endif
