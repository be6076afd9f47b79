#include "shm/memory/local.h"

#include "shm/memory/align.h"
#include "shm/memory/heap.h"
#include "shm/memory/limits.h"
#include "shm/memory/pages.h"
#include "shm/memory/placement.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#ifdef LAT_SIMULATED
#define MAKES_FILE false /* thousands of simulated ranks share one table of descriptors */
#else
#define MAKES_FILE true
#endif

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
static int own_file = -1, spare_descriptor = -1;
static chunk chunks[LAT_LOCAL_OFFSET_BITS];
static _Atomic uint64_t mapped; /* a bit for each chunk; none is ever unmapped */
static size_t used_bytes, idle_bytes;

/* Acquire: whoever sees a chunk's bit must see its base too. */
static uint64_t mapped_chunks(void) { return atomic_load_explicit(&mapped, memory_order_acquire); }

static bool open_own_file(void) {
  if (MAKES_FILE && own_file < 0) own_file = memfd_create("latcomm", MFD_CLOEXEC);
  if (own_file >= 0 && spare_descriptor < 0) spare_descriptor = fcntl(own_file, F_DUPFD_CLOEXEC, 0);
  return own_file >= 0;
}

static bool file_reaches(int descriptor, size_t bytes) {
  struct stat status;
  return fstat(descriptor, &status) == 0 && (size_t)status.st_size >= bytes;
}

char *lat_chunk_map(int descriptor, int chunk_number) {
  size_t bytes = lat_chunk_bytes(chunk_number);
  if (!file_reaches(descriptor, 2 * bytes) || !lat_address_space_claim(bytes)) return NULL;
  char *base = lat_pages_reserve(bytes, bytes);
  if (base && mmap(base, bytes, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED, descriptor,
                   (off_t)bytes) != MAP_FAILED)
    return base;
  if (base) munmap(base, bytes);
  lat_address_space_return(bytes);
  return NULL;
}

void lat_chunk_unmap(char *base, int chunk_number) {
  munmap(base, lat_chunk_bytes(chunk_number));
  lat_address_space_return(lat_chunk_bytes(chunk_number));
}

static bool extend_file(size_t bytes) {
  return open_own_file() && (file_reaches(own_file, bytes) || (bytes <= lat_file_size_limit() &&
                                                               !ftruncate(own_file, (off_t)bytes)));
}

/* The smallest that holds `bytes` and is not yet in use. */
static chunk *add_chunk(size_t bytes) {
  int k = LAT_FIRST_CHUNK;
  while (k < LAT_LOCAL_OFFSET_BITS && (chunks[k].base || lat_chunk_bytes(k) < bytes)) k++;
  if (k == LAT_LOCAL_OFFSET_BITS || !extend_file(2 * lat_chunk_bytes(k))) return NULL;
  bool *is_backed = calloc(lat_chunk_bytes(k) / GRANULE, sizeof *is_backed);
  char *base = is_backed ? lat_chunk_map(own_file, k) : NULL;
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

/* The file has no limit of its own, and backing more than there is would end the process. */
static bool fits_machine(size_t bytes) {
  return bytes <= KEPT_BYTES || bytes / lat_page_size() < (size_t)sysconf(_SC_PHYS_PAGES);
}

void *lat_local_alloc(size_t bytes) {
  if (!fits_machine(bytes)) return NULL;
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

lat_local_file lat_local_describe(void) {
  struct stat status = {0};
  pthread_mutex_lock(&guard);
  int descriptor = open_own_file() && fstat(own_file, &status) == 0 ? own_file : -1;
  pthread_mutex_unlock(&guard);
  return (lat_local_file){getpid(), descriptor, status.st_dev, status.st_ino,
                          lat_file_size_limit()};
}

/* In another PID namespace the path may name any file at all, so look before opening it. */
static int open_file(const lat_local_file *file) {
  char path[64];
  snprintf(path, sizeof path, "/proc/%" PRId64 "/fd/%" PRId64, file->process, file->descriptor);
  struct stat status;
  if (stat(path, &status) || status.st_dev != file->device || status.st_ino != file->inode)
    return -1;
  int descriptor = open(path, O_RDWR | O_CLOEXEC);
  if (descriptor >= 0 || errno != EMFILE || spare_descriptor < 0) return descriptor;
  close(spare_descriptor);
  spare_descriptor = -1;
  return open(path, O_RDWR | O_CLOEXEC);
}

/* No descriptor is kept for a peer, since a node may have more ranks than a process has to spare.
 * One is held in reserve, in case the program has used up the rest. */
bool lat_local_visit(const lat_local_file *file, bool (*use)(int descriptor, void *context),
                     void *context) {
  pthread_mutex_lock(&guard);
  int descriptor = open_file(file);
  bool result = descriptor >= 0 && use(descriptor, context);
  if (descriptor >= 0) close(descriptor);
  open_own_file();
  pthread_mutex_unlock(&guard);
  return result;
}
