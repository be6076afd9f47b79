#include "shm/memory/heap.h"
#include "tests/support/harness.h"

#include <string.h>

enum { BYTES = 1000, SPANS = 200 };

Test(heap, takes_the_first_gap_that_a_map_of_every_byte_shows) {
  static const char gap[BYTES];
  char map[BYTES] = {0};
  lat_span spans[SPANS] = {0};
  lat_heap heap = {.bytes = BYTES};
  uint64_t state = 1;
  for (int step = 0; step < 50000; step++) {
    lat_span *span = &spans[random_below(&state, SPANS)];
    if (span->bytes) {
      CHECK(lat_heap_give(&heap, span->offset) == span->bytes, "step %d: wrong size", step);
      memset(map + span->offset, 0, span->bytes);
      span->bytes = 0;
      continue;
    }
    size_t from = random_below(&state, 2) * random_below(&state, BYTES);
    size_t bytes = 1 + random_below(&state, 20);
    char *first = memmem(map + from, BYTES - from, gap, bytes);
    CHECK(lat_heap_take(&heap, from, bytes, &span->offset) == (first != NULL), "step %d", step);
    if (!first) continue;
    CHECK(map + span->offset == first, "step %d: not the first gap", step);
    memset(first, 1, span->bytes = bytes);
  }
  lat_heap_release(&heap);
}
