#include "shm/memory/local.h"

#include "shm/memory/align.h"
#include "shm/memory/heap.h"
#include "shm/memory/limits.h"
#include "shm/memory/pages.h"
#include "shm/memory/placement.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

/* Pages are backed and given back in granules, which are whole pages on every processor. */
#define GRANULE ((size_t)64 << 10)

/* Freed memory keeps its pages up to this much, or as much as is in use, so that a program that
 * allocates a buffer for each message makes no system calls. */
#define KEPT_BYTES ((size_t)64 << 20)

typedef struct {
  char *base;
  lat_heap heap;
  size_t packed;   /* no gap lies below this offset */
  bool *is_backed; /* for each granule */
} chunk;

static pthread_mutex_t guard = PTHREAD_MUTEX_INITIALIZER; /* of all below, but for reading bases */
static lat_nameless_file own_file = {.descriptor = -1};
static chunk chunks[LAT_LOCAL_OFFSET_BITS];
static _Atomic uint64_t mapped; /* a bit for each chunk; none is ever unmapped */
static size_t used_bytes, idle_bytes;

/* Acquire: whoever sees a chunk's bit must see its base too. */
static uint64_t mapped_chunks(void) { return atomic_load_explicit(&mapped, memory_order_acquire); }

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

/* The smallest that holds `bytes` and is not yet in use. */
static chunk *add_chunk(size_t bytes) {
  int k = LAT_FIRST_CHUNK;
  while (k < LAT_LOCAL_OFFSET_BITS && (chunks[k].base || lat_chunk_bytes(k) < bytes)) k++;
  if (k == LAT_LOCAL_OFFSET_BITS || !lat_nameless_extend(need_own_file(), 2 * lat_chunk_bytes(k)))
    return NULL;
  bool *is_backed = calloc(lat_chunk_bytes(k) / GRANULE, sizeof *is_backed);
  char *base = is_backed ? lat_chunk_map(&own_file, k) : NULL;
  if (!base) {
    free(is_backed);
    return NULL;
  }
  chunks[k] = (chunk){base, {.bytes = lat_chunk_bytes(k)}, .is_backed = is_backed};
  atomic_fetch_or_explicit(&mapped, UINT64_C(1) << k, memory_order_release);
  return &chunks[k];
}

/* Finds the next run of granules, from `*first` and below `end`, that are all `backed` or all not.
 * Gives its length. */
static size_t find_run(const chunk *c, bool backed, size_t *first, size_t end) {
  const bool *start = *first < end ? memchr(c->is_backed + *first, backed, end - *first) : NULL;
  if (!start) return 0;
  *first = (size_t)(start - c->is_backed);
  const bool *stop = memchr(start, !backed, end - *first);
  return stop ? (size_t)(stop - start) : end - *first;
}

static bool back(chunk *c, size_t offset, size_t bytes) {
  size_t first = offset / GRANULE, end = (offset + bytes - 1) / GRANULE + 1;
  for (size_t count = 0; (count = find_run(c, false, &first, end)); first += count) {
    char *start = c->base + first * GRANULE;
    lat_pages_place(start, count * GRANULE);
    if (!lat_pages_commit(start, count * GRANULE)) {
      lat_pages_release(start, count * GRANULE);
      return false;
    }
    memset(c->is_backed + first, true, count);
    idle_bytes += count * GRANULE;
  }
  return true;
}

static void release_gap(chunk *c, size_t from, size_t to) {
  size_t first = lat_round_up(from, GRANULE) / GRANULE;
  for (size_t count = 0; (count = find_run(c, true, &first, to / GRANULE)); first += count) {
    lat_pages_release(c->base + first * GRANULE, count * GRANULE);
    memset(c->is_backed + first, false, count);
  }
}

static void release_idle_pages(void) {
  for (uint64_t left = mapped_chunks(); left; left &= left - 1) {
    chunk *c = &chunks[__builtin_ctzll(left)];
    size_t from = 0;
    for (size_t i = 0; i < c->heap.count; i++) {
      release_gap(c, from, c->heap.used[i].offset);
      from = c->heap.used[i].offset + c->heap.used[i].bytes;
    }
    release_gap(c, from, c->heap.bytes);
  }
  idle_bytes = 0; /* what is left shares its granules with blocks in use */
}

static char *take(size_t bytes) {
  chunk *c = NULL;
  size_t offset = 0;
  for (uint64_t left = mapped_chunks(); left && !c; left &= left - 1) {
    chunk *tried = &chunks[__builtin_ctzll(left)];
    if (lat_heap_take(&tried->heap, tried->packed, bytes, &offset)) c = tried;
  }
  if (!c && !((c = add_chunk(bytes)) && lat_heap_take(&c->heap, 0, bytes, &offset))) return NULL;
  if (!back(c, offset, bytes)) {
    lat_heap_give(&c->heap, offset);
    return NULL;
  }
  if (offset == c->packed) c->packed += bytes;
  used_bytes += bytes;
  idle_bytes -= bytes < idle_bytes ? bytes : idle_bytes;
  return c->base + offset;
}

void *lat_local_alloc(size_t bytes) {
  if (bytes > KEPT_BYTES && !lat_machine_can_hold(bytes)) return NULL;
  pthread_mutex_lock(&guard);
  char *memory = take(lat_round_up(bytes ? bytes : 1, LAT_LINE_PAIR));
  pthread_mutex_unlock(&guard);
  return memory;
}

void lat_local_free(void *memory) {
  chunk *c = &chunks[lat_chunk_of(lat_local_offset(memory, 1))];
  size_t offset = (size_t)((char *)memory - c->base);
  pthread_mutex_lock(&guard);
  size_t bytes = lat_heap_give(&c->heap, offset);
  if (offset < c->packed) c->packed = offset;
  used_bytes -= bytes;
  idle_bytes += bytes;
  if (idle_bytes > KEPT_BYTES && idle_bytes > used_bytes) release_idle_pages();
  pthread_mutex_unlock(&guard);
}

uint64_t lat_local_offset(const void *start, size_t bytes) {
  for (uint64_t left = mapped_chunks(); left; left &= left - 1) {
    int k = __builtin_ctzll(left);
    size_t offset = (uintptr_t)start - (uintptr_t)chunks[k].base, size = lat_chunk_bytes(k);
    if (offset < size && bytes <= size - offset) return size + offset;
  }
  return 0;
}

char *lat_local_at(uint64_t offset) {
  int k = lat_chunk_of(offset);
  return mapped_chunks() >> k & 1 ? chunks[k].base + (offset - lat_chunk_bytes(k)) : NULL;
}

lat_nameless_file lat_local_file(void) {
  pthread_mutex_lock(&guard);
  lat_nameless_file file = *need_own_file();
  pthread_mutex_unlock(&guard);
  return file;
}
