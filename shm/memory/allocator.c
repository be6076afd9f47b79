#include "shm/memory/allocator.h"

#include "shm/memory/align.h"
#include "shm/memory/pages.h"

#include <stdlib.h>

void lat_allocator_init(lat_allocator *allocator) {
  *allocator = (lat_allocator){.page_bytes = lat_page_size()};
  TAILQ_INIT(&allocator->idle);
}

static size_t bytes_of(const lat_block *block) { return (size_t)(block->end - block->start); }

/* Four classes for each power of two. */
static int size_class(size_t bytes) {
  int power = 63 - __builtin_clzll(bytes);
  return 4 * power + (int)(bytes >> (power - 2) & 3);
}

static void list_as_free(lat_allocator *allocator, lat_block *block) {
  int class = size_class(bytes_of(block));
  LIST_INSERT_HEAD(&allocator->free[class], block, by_size);
  allocator->has_free[class / 64] |= UINT64_C(1) << class % 64;
  block->is_free = true;

  char *first = lat_align_up(block->start, allocator->page_bytes);
  char *touched = lat_align_up(block->range->untouched, allocator->page_bytes);
  char *end = touched < block->end ? touched : lat_align_down(block->end, allocator->page_bytes);
  block->idle_bytes = first < end ? (size_t)(end - first) : 0;
  allocator->idle_bytes += block->idle_bytes;
  if (block->idle_bytes) TAILQ_INSERT_TAIL(&allocator->idle, block, by_age);
}

static void unlist(lat_allocator *allocator, lat_block *block) {
  int class = size_class(bytes_of(block));
  LIST_REMOVE(block, by_size);
  if (LIST_EMPTY(&allocator->free[class]))
    allocator->has_free[class / 64] &= ~(UINT64_C(1) << class % 64);
  block->is_free = false;
  allocator->idle_bytes -= block->idle_bytes;
  if (block->idle_bytes) TAILQ_REMOVE(&allocator->idle, block, by_age);
}

static void forget(lat_block *block) {
  TAILQ_REMOVE(&block->range->blocks, block, by_address);
  free(block);
}

/* Makes a free block of the addresses up to `end`, after `lower` or as the range's first. */
static bool add_free(lat_allocator *allocator, lat_range *range, lat_block *lower, char *start,
                     char *end) { // NOLINT(readability-non-const-parameter): they are kept
  if (start == end) return true;
  lat_block *block = malloc(sizeof *block);
  if (!block) return false;
  *block = (lat_block){start, end, .range = range};
  if (lower)
    TAILQ_INSERT_AFTER(&range->blocks, lower, block, by_address);
  else
    TAILQ_INSERT_HEAD(&range->blocks, block, by_address);
  list_as_free(allocator, block);
  return true;
}

bool lat_allocator_add(lat_allocator *allocator, lat_range *range, char *start, size_t bytes) {
  *range = (lat_range){.untouched = start};
  TAILQ_INIT(&range->blocks);
  return add_free(allocator, range, NULL, start, start + bytes);
}

void lat_allocator_remove(lat_allocator *allocator, lat_range *range) {
  for (lat_block *block = TAILQ_FIRST(&range->blocks), *next; block; block = next) {
    next = TAILQ_NEXT(block, by_address);
    if (block->is_free) unlist(allocator, block);
    free(block);
  }
  allocator->used_bytes -= range->used_bytes;
  *range = (lat_range){0};
}

/* Any block of a higher class is large enough. Of the same class, only the newest is tried. */
static lat_block *find_room(const lat_allocator *allocator, size_t bytes) {
  int class = size_class(bytes);
  lat_block *block = LIST_FIRST(&allocator->free[class]);
  if (block && bytes_of(block) >= bytes) return block;
  for (class += 1; class < LAT_SIZE_CLASSES; class += 64 - class % 64) {
    uint64_t higher = allocator->has_free[class / 64] >> class % 64;
    if (higher) return LIST_FIRST(&allocator->free[class + __builtin_ctzll(higher)]);
  }
  return NULL;
}

lat_block *lat_allocator_take(lat_allocator *allocator, size_t bytes) {
  bytes = lat_round_up(bytes ? bytes : 1, LAT_LINE_PAIR);
  lat_block *block = find_room(allocator, bytes);
  if (!block) return NULL;
  lat_range *range = block->range;
  char *end = block->start + bytes;
  if (!add_free(allocator, range, block, end, block->end)) return NULL;
  unlist(allocator, block);
  block->end = end;
  if (end > range->untouched) range->untouched = end;
  range->used_bytes += bytes;
  allocator->used_bytes += bytes;
  return block;
}

/* What lies before and after the block's idle pages stays free, unless malloc fails. */
static void retire(lat_allocator *allocator, lat_block *block) {
  char *first = lat_align_up(block->start, allocator->page_bytes);
  lat_pages_release(first, block->idle_bytes);
  block->range->has_retired = true;
  unlist(allocator, block);
  add_free(allocator, block->range, block, first + block->idle_bytes, block->end);
  add_free(allocator, block->range, block, block->start, first);
  forget(block);
}

static void absorb(lat_allocator *allocator, lat_block *block, lat_block *neighbour) {
  if (!neighbour || !neighbour->is_free) return;
  if (neighbour->end == block->start)
    block->start = neighbour->start;
  else if (neighbour->start == block->end)
    block->end = neighbour->end;
  else
    return; /* retired pages lie between them */
  unlist(allocator, neighbour);
  forget(neighbour);
}

void lat_allocator_give(lat_allocator *allocator, lat_block *block, size_t kept_bytes) {
  block->range->used_bytes -= bytes_of(block);
  allocator->used_bytes -= bytes_of(block);
  absorb(allocator, block, TAILQ_PREV(block, lat_blocks, by_address));
  absorb(allocator, block, TAILQ_NEXT(block, by_address));
  list_as_free(allocator, block);
  // NOLINTNEXTLINE(clang-analyzer-unix.Malloc): it misses that TAILQ_REMOVE updates the head
  while (allocator->idle_bytes > kept_bytes) retire(allocator, TAILQ_FIRST(&allocator->idle));
}

lat_block *lat_range_find(const lat_range *range, const void *start) {
  lat_block *block = TAILQ_FIRST(&range->blocks);
  while (block && block->start != start) block = TAILQ_NEXT(block, by_address);
  return block;
}
