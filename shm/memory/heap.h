/* First-fit bookkeeping for one range of offsets. It never touches the memory itself. */
#ifndef LAT_SHM_HEAP_H
#define LAT_SHM_HEAP_H

#include <stdbool.h>
#include <stddef.h>

typedef struct {
  size_t offset, bytes;
} lat_span;

typedef struct {
  size_t bytes;
  lat_span *used; /* by ascending offset */
  size_t count, capacity;
} lat_heap;

/** Takes the first gap of `bytes` (above 0) at or after `from`. */
bool lat_heap_take(lat_heap *heap, size_t from, size_t bytes, size_t *offset);

/** Frees the span that starts at `offset`, and gives its size. */
size_t lat_heap_give(lat_heap *heap, size_t offset);

void lat_heap_release(lat_heap *heap);

#endif
