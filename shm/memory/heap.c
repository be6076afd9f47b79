#include "shm/memory/heap.h"

#include <stdlib.h>
#include <string.h>

static size_t first_ending_after(const lat_heap *heap, size_t offset) {
  size_t low = 0, high = heap->count;
  while (low < high) {
    size_t middle = (low + high) / 2;
    if (heap->used[middle].offset + heap->used[middle].bytes > offset)
      high = middle;
    else
      low = middle + 1;
  }
  return low;
}

bool lat_heap_take(lat_heap *heap, size_t from, size_t bytes, size_t *offset) {
  size_t at = first_ending_after(heap, from);
  for (; at < heap->count && heap->used[at].offset < from + bytes; at++)
    from = heap->used[at].offset + heap->used[at].bytes;
  if (from + bytes > heap->bytes) return false;

  if (heap->count == heap->capacity) {
    size_t capacity = heap->capacity ? 2 * heap->capacity : 64;
    lat_span *used = realloc(heap->used, capacity * sizeof *used);
    if (!used) return false;
    heap->used = used;
    heap->capacity = capacity;
  }
  memmove(heap->used + at + 1, heap->used + at, (heap->count++ - at) * sizeof *heap->used);
  heap->used[at] = (lat_span){from, bytes};
  *offset = from;
  return true;
}

size_t lat_heap_give(lat_heap *heap, size_t offset) {
  size_t at = first_ending_after(heap, offset), bytes = heap->used[at].bytes;
  memmove(heap->used + at, heap->used + at + 1, (--heap->count - at) * sizeof *heap->used);
  return bytes;
}

void lat_heap_release(lat_heap *heap) {
  free(heap->used);
  *heap = (lat_heap){0};
}
