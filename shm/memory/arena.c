#include "shm/memory/arena.h"

#include "shm/memory/align.h"
#include "shm/memory/pages.h"
#include "shm/memory/placement.h"

#include <stdatomic.h>
#include <stdio.h>
#include <string.h>

#define LEAST_SPARE_BYTES ((size_t)4 << 20)
#define LEAST_KEPT_BYTES ((size_t)4 << 20) /* of freed pages; or a quarter of what is in use */
#define MOST_BYTES ((size_t)1 << (LAT_REF_OFFSET_BITS - 8))

static void announce_fallback(const lat_arena *arena, lat_segment_result reason) {
  static atomic_flag announced = ATOMIC_FLAG_INIT;
  if (atomic_flag_test_and_set(&announced) || arena->node->rank != 0) return;
  static const char *const reasons[] = {
      [LAT_SEGMENT_NO_SPACE] = " is short of space",
      [LAT_SEGMENT_ISOLATED] = "the ranks are in containers that cannot share memory",
      [LAT_SEGMENT_FILE_LIMIT] = "the limit on file size (ulimit -f) is too low to share memory",
      [LAT_SEGMENT_ADDRESS_LIMIT] = "address space (ulimit -v) is too short to share memory",
      [LAT_SEGMENT_NO_WINDOWS] = "MPI gives no shared windows",
      [LAT_SEGMENT_NO_FILE] = "a rank could not map a file of shared memory",
      [LAT_SEGMENT_MPI_FAILED] = "an MPI call failed in sharing memory",
      [LAT_SEGMENT_MALLOC_FAILED] = "malloc failed in sharing memory",
      [LAT_SEGMENT_TOO_MANY] = "a grid has all the shared windows that it may"};
  const char *place = *arena->backing.folder ? arena->backing.folder : "memory";
  fprintf(stderr,
          "latcomm: %s%s on the node of rank %d; falling back to MPI messages, which is slower\n",
          reason == LAT_SEGMENT_NO_SPACE ? place : "", reasons[reason], arena->node->members[0]);
}

void lat_arena_open(lat_arena *arena, const lat_node *node, bool wanted) {
  *arena = (lat_arena){.node = node, .usable = wanted && node->size > 1};
  lat_allocator_init(&arena->allocator);
  if (arena->usable) lat_peers_open(&arena->peers, node);
}

static void close_segment(lat_arena *arena, int index) {
  lat_allocator_remove(&arena->allocator, &arena->parts[index]);
  if (arena->segments[index].base) lat_segment_close(&arena->segments[index]);
}

void lat_arena_close(lat_arena *arena) {
  for (int i = 0; i < arena->segment_count; i++) close_segment(arena, i);
  arena->segment_count = 0;
  lat_peers_close(&arena->peers, arena->node);
}

static char *take(lat_arena *arena, size_t bytes) {
  lat_block *block = lat_allocator_take(&arena->allocator, bytes);
  return block ? block->start : NULL;
}

static lat_segment_result find_backing(lat_arena *arena) {
  if (arena->has_backing || arena->no_windows) return arena->no_windows;
  lat_segment_result result = lat_backing_find(arena->node, &arena->backing);
  arena->has_backing = result == LAT_SEGMENT_OK;
  if (result == LAT_SEGMENT_ISOLATED || result == LAT_SEGMENT_NO_WINDOWS)
    arena->no_windows = result;
  return result;
}

/* The first segment holds what the grid itself needs. As a nameless file it takes a small part of
 * the time that a window does, and its pages need not be backed in advance. */
static lat_segment_result open_segment(lat_arena *arena, int index, size_t bytes) {
  lat_segment *segment = &arena->segments[index];
  if (index == 0 && arena->peers.files) return lat_segment_open(arena->node, NULL, bytes, segment);
  lat_segment_result found = find_backing(arena);
  return found ? found : lat_segment_open(arena->node, &arena->backing, bytes, segment);
}

/* Spare room costs addresses only, and growing it by halves keeps the segments few. */
static lat_segment_result grow(lat_arena *arena, size_t needed) {
  size_t spare = LEAST_SPARE_BYTES + arena->allocator.used_bytes / 2;
  int unused = 0;
  while (unused < arena->segment_count && arena->segments[unused].base) unused++;
  if (unused == LAT_MAX_SEGMENTS) return LAT_SEGMENT_TOO_MANY;

  lat_segment_result result = open_segment(arena, unused, needed ? needed + spare : 0);
  if (result == LAT_SEGMENT_NO_SPACE || result == LAT_SEGMENT_FILE_LIMIT ||
      result == LAT_SEGMENT_ADDRESS_LIMIT)
    result = open_segment(arena, unused, needed);
  if (result != LAT_SEGMENT_OK) return result;
  if (unused == arena->segment_count) arena->segment_count++;
  /* If this fails, so does the allocation that follows. */
  lat_allocator_add(&arena->allocator, &arena->parts[unused], arena->segments[unused].part,
                    arena->segments[unused].part_bytes);
  return LAT_SEGMENT_OK;
}

static void close_empty_segments(lat_arena *arena) {
  unsigned char used[LAT_MAX_SEGMENTS] = {0};
  for (int i = 0; i < arena->segment_count; i++) used[i] = arena->parts[i].used_bytes > 0;
  int code =
      MPI_Allreduce(MPI_IN_PLACE, used, arena->segment_count, MPI_BYTE, MPI_BOR, arena->node->comm);
  if (!lat_node_all(arena->node, !code)) return;
  for (int i = 0; i < arena->segment_count; i++)
    if (!used[i]) close_segment(arena, i);
  while (arena->segment_count && !arena->segments[arena->segment_count - 1].base)
    arena->segment_count--;
}

static lat_segment_result reserve(lat_arena *arena, size_t bytes, char **memory) {
  bool sane = bytes <= MOST_BYTES;
  size_t rounded = lat_round_up(bytes ? bytes : 1, LAT_LINE_PAIR);
  *memory = sane ? take(arena, rounded) : NULL;
  if (lat_node_all(arena->node, *memory)) return LAT_SEGMENT_OK;
  if (!lat_node_all(arena->node, sane)) return LAT_SEGMENT_NO_SPACE;

  lat_segment_result result = grow(arena, *memory ? 0 : rounded);
  if (result != LAT_SEGMENT_OK) return result;
  if (!*memory) *memory = take(arena, rounded);
  return lat_node_all(arena->node, *memory) ? LAT_SEGMENT_OK : LAT_SEGMENT_MALLOC_FAILED;
}

static bool is_nameless(const lat_arena *arena, const char *memory) {
  const lat_segment *first = &arena->segments[0];
  return first->is_nameless && (uintptr_t)memory - (uintptr_t)first->base < first->bytes;
}

static lat_segment_result commit(const lat_arena *arena, char *memory, size_t bytes) {
  /* The room that there was when the segment was made may have gone since. */
  lat_segment_result room = arena->has_backing
                                ? lat_backing_check_room(arena->node, &arena->backing,
                                                         is_nameless(arena, memory) ? 0 : bytes)
                                : LAT_SEGMENT_OK;
  if (room != LAT_SEGMENT_OK) return room;
  bool backed = !bytes || lat_pages_commit(memory, bytes);
  if (backed) memset(memory, 0, bytes);
  return lat_node_all(arena->node, backed) ? LAT_SEGMENT_OK : LAT_SEGMENT_NO_SPACE;
}

static void *allocate(lat_arena *arena, size_t bytes, size_t committed, bool sparse) {
  if (!arena->usable) return NULL;
  char *memory = NULL;
  lat_segment_result result = reserve(arena, bytes, &memory);
  if (result == LAT_SEGMENT_OK) {
    lat_pages_place(memory, bytes);
    bool on_touch =
        sparse && !arena->has_freed && is_nameless(arena, memory) && lat_nameless_backs_on_touch();
    if (!sparse) lat_pages_set_dumped(memory, bytes, true);
    result = commit(arena, memory, on_touch ? 0 : committed);
  }
  if (result == LAT_SEGMENT_OK) return memory;

  lat_arena_free(arena, memory);
  announce_fallback(arena, result);
  return NULL;
}

void *lat_arena_alloc(lat_arena *arena, size_t bytes, size_t committed) {
  return allocate(arena, bytes, committed, false);
}

void *lat_arena_alloc_sparse(lat_arena *arena, size_t bytes, size_t committed) {
  return allocate(arena, bytes, committed, true);
}

void lat_arena_free(lat_arena *arena, void *memory) {
  lat_ref ref = lat_arena_segment_ref(arena, memory, 1);
  if (ref) {
    arena->has_freed = true;
    lat_block *block = lat_range_find(&arena->parts[(ref >> LAT_REF_OFFSET_BITS) - 1], memory);
    size_t kept = (arena->allocator.used_bytes - (size_t)(block->end - block->start)) / 4;
    lat_allocator_give(&arena->allocator, block, kept > LEAST_KEPT_BYTES ? kept : LEAST_KEPT_BYTES);
  }
  close_empty_segments(arena);
}

lat_ref lat_arena_segment_ref(const lat_arena *arena, const void *start, size_t bytes) {
  for (int i = 0; i < arena->segment_count; i++) {
    const lat_segment *segment = &arena->segments[i];
    size_t offset = (uintptr_t)start - (uintptr_t)segment->base;
    if (offset < segment->bytes && bytes <= segment->bytes - offset)
      return (lat_ref)(i + 1) << LAT_REF_OFFSET_BITS | offset;
  }
  return 0;
}

lat_ref lat_arena_ref(const lat_arena *arena, const void *start, size_t bytes) {
  uint64_t offset = arena->peers.files ? lat_local_offset(start, bytes) : 0;
  if (!offset) return lat_arena_segment_ref(arena, start, bytes);
  return LAT_REF_LOCAL | (lat_ref)arena->node->rank << LAT_LOCAL_OFFSET_BITS | offset;
}

static uint64_t low_bits(lat_ref ref, int count) { return ref & ((UINT64_C(1) << count) - 1); }
static uint64_t file_offset(lat_ref local) { return low_bits(local, LAT_LOCAL_OFFSET_BITS); }
static int owner(lat_ref local) { return (int)((local - LAT_REF_LOCAL) >> LAT_LOCAL_OFFSET_BITS); }

bool lat_arena_knows(const lat_arena *arena, lat_ref ref) {
  if (lat_ref_is_local(ref)) return arena->peers.files && owner(ref) < arena->node->size;
  uint64_t segment = (ref >> LAT_REF_OFFSET_BITS) - 1;
  return segment < (uint64_t)arena->segment_count &&
         low_bits(ref, LAT_REF_OFFSET_BITS) < arena->segments[segment].bytes;
}

char *lat_arena_local_at(const lat_arena *arena, lat_ref ref) {
  if (owner(ref) == arena->node->rank) return lat_local_at(file_offset(ref));
  return lat_peers_at(&arena->peers, owner(ref), file_offset(ref));
}

static bool copy(const lat_arena *arena, lat_ref ref, void *to, const void *from, size_t bytes) {
  if (!bytes) return true;
  char *there = lat_arena_at(arena, ref);
  if (!there)
    return lat_nameless_copy(&arena->peers.files[owner(ref)], file_offset(ref), to, from, bytes);
  memcpy(to ? to : there, from ? from : there, bytes);
  return true;
}

bool lat_arena_read(const lat_arena *arena, lat_ref ref, void *to, size_t bytes) {
  return copy(arena, ref, to, NULL, bytes);
}

bool lat_arena_write(const lat_arena *arena, lat_ref ref, const void *from, size_t bytes) {
  return copy(arena, ref, NULL, from, bytes);
}
