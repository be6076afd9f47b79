#include "shm/memory/local.h"

#include "shm/memory/align.h"
#include "shm/memory/limits.h"
#include "shm/memory/pages.h"
#include "shm/memory/placement.h"

#include <pthread.h>
#include <stdatomic.h>
#include <sys/mman.h>

/* A chunk is made ready for use in steps of this, which are whole pages on every processor. */
#define GRANULE ((size_t)64 << 10)

/* Freed memory keeps its pages up to this much, or as much as is in use, so that a program that
 * allocates a buffer for each message makes no system calls. */
#define KEPT_BYTES ((size_t)64 << 20)

typedef struct {
  char *_Atomic base;
  lat_range range;
  size_t ready_bytes;
} chunk;

static pthread_mutex_t guard = PTHREAD_MUTEX_INITIALIZER; /* of all below, but for reading bases */
static lat_nameless_file own_file = {.descriptor = -1};
static lat_local_header *header; /* NULL until the first allocation */
static lat_allocator allocator;
static chunk chunks[LAT_LOCAL_OFFSET_BITS];
static _Atomic uint64_t mapped; /* a bit for each chunk */

static const lat_nameless_file *need_own_file(void) {
  if (own_file.descriptor < 0) own_file = lat_nameless_make();
  return &own_file;
}

char *lat_chunk_map(const lat_nameless_file *file, int chunk_number) {
  size_t bytes = lat_chunk_bytes(chunk_number);
  if (!lat_address_space_claim(bytes)) return NULL;
  char *base = lat_nameless_map(file, bytes, bytes);
  if (!base) lat_address_space_return(bytes);
  return base;
}

void lat_chunk_unmap(char *base, int chunk_number) {
  munmap(base, lat_chunk_bytes(chunk_number));
  lat_address_space_return(lat_chunk_bytes(chunk_number));
}

lat_local_header *lat_local_header_map(const lat_nameless_file *file) {
  return (lat_local_header *)lat_nameless_map(file, 0, lat_page_size());
}

void lat_local_header_unmap(lat_local_header *mapping) {
  if (mapping) munmap(mapping, lat_page_size());
}

static bool need_header(void) {
  if (header) return true;
  lat_local_header *mapping = lat_local_header_map(&own_file);
  if (!mapping || !lat_pages_commit(mapping, sizeof *mapping)) {
    lat_local_header_unmap(mapping);
    return false;
  }
  header = mapping;
  lat_allocator_init(&allocator);
  return true;
}

/* The smallest that holds `bytes` and is not in use. */
static bool add_chunk(size_t bytes) {
  int k = LAT_FIRST_CHUNK;
  while (k < LAT_LOCAL_OFFSET_BITS && (chunks[k].base || lat_chunk_bytes(k) < bytes)) k++;
  if (k == LAT_LOCAL_OFFSET_BITS || !lat_nameless_extend(need_own_file(), 2 * lat_chunk_bytes(k)))
    return false;
  char *base = need_header() ? lat_chunk_map(&own_file, k) : NULL;
  if (!base) return false;
  if (!lat_allocator_add(&allocator, &chunks[k].range, base, lat_chunk_bytes(k))) {
    lat_chunk_unmap(base, k);
    return false;
  }
  chunks[k].ready_bytes = 0;
  chunks[k].base = base;
  mapped |= UINT64_C(1) << k;
  return true;
}

/* Its retired addresses can serve again once each process has mapped it anew. */
static void drop_chunk(int k) {
  char *base = chunks[k].base;
  mapped &= ~(UINT64_C(1) << k);
  chunks[k].base = NULL;
  lat_allocator_remove(&allocator, &chunks[k].range);
  lat_pages_release(base, chunks[k].ready_bytes);
  lat_chunk_unmap(base, k);
  header->generations[k]++;
}

/* As with malloc, pages are backed only when they are touched, wherever that cannot fail. */
static bool make_ready(const lat_block *block) {
  chunk *c = &chunks[lat_chunk_of(lat_local_offset(block->start, 1))];
  size_t needed = lat_round_up((size_t)(block->end - c->base), GRANULE);
  if (needed <= c->ready_bytes) return true;
  char *start = c->base + c->ready_bytes;
  size_t bytes = needed - c->ready_bytes;
  lat_pages_place(start, bytes);
  if (!lat_nameless_backs_on_touch() && !lat_pages_commit(start, bytes)) {
    lat_pages_release(start, bytes); /* no block has had these pages yet */
    return false;
  }
  lat_pages_set_dumped(start, bytes, true);
  c->ready_bytes = needed;
  return true;
}

static void give(lat_block *block) {
  size_t left_in_use = allocator.used_bytes - (size_t)(block->end - block->start);
  lat_allocator_give(&allocator, block, left_in_use > KEPT_BYTES ? left_in_use : KEPT_BYTES);
  for (uint64_t left = mapped; left; left &= left - 1) {
    int k = __builtin_ctzll(left);
    if (chunks[k].range.has_retired && !chunks[k].range.used_bytes) drop_chunk(k);
  }
}

lat_block *lat_local_alloc(size_t bytes) {
  if (bytes > KEPT_BYTES && !lat_machine_can_hold(bytes)) return NULL;
  pthread_mutex_lock(&guard);
  lat_block *block = lat_allocator_take(&allocator, bytes);
  if (!block && add_chunk(bytes)) block = lat_allocator_take(&allocator, bytes);
  if (block && !make_ready(block)) {
    give(block);
    block = NULL;
  }
  pthread_mutex_unlock(&guard);
  return block;
}

void lat_local_free(lat_block *block) {
  pthread_mutex_lock(&guard);
  give(block);
  pthread_mutex_unlock(&guard);
}

void lat_local_trim(void) {
  pthread_mutex_lock(&guard);
  for (uint64_t left = mapped; left; left &= left - 1)
    if (!chunks[__builtin_ctzll(left)].range.used_bytes) drop_chunk(__builtin_ctzll(left));
  pthread_mutex_unlock(&guard);
}

uint64_t lat_local_offset(const void *start, size_t bytes) {
  for (uint64_t left = mapped; left; left &= left - 1) {
    int k = __builtin_ctzll(left);
    const char *base = chunks[k].base; /* another thread may have dropped it just now */
    size_t offset = (uintptr_t)start - (uintptr_t)base, size = lat_chunk_bytes(k);
    if (base && offset < size && bytes <= size - offset) return size + offset;
  }
  return 0;
}

char *lat_local_at(uint64_t offset) {
  int k = lat_chunk_of(offset);
  char *base = chunks[k].base;
  return base ? base + (offset - lat_chunk_bytes(k)) : NULL;
}

lat_nameless_file lat_local_file(void) {
  pthread_mutex_lock(&guard);
  lat_nameless_file file = *need_own_file();
  pthread_mutex_unlock(&guard);
  return file;
}
