#include "shm/memory/private.h"

#include "shm/memory/align.h"
#include "shm/memory/pages.h"
#include "shm/memory/placement.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

/* Before each block. */
typedef struct {
  _Alignas(LAT_LINE_PAIR) size_t mapped_bytes; /* 0 for a block from malloc */
} header;

/* A large block is a mapping of its own, since malloc may give pages that are already placed. The
 * first touch places a small one, whose pages malloc also uses for others. */
void *lat_private_reserve(size_t bytes) {
  size_t whole = sizeof(header) + bytes;
  void *start = NULL;
  if (bytes < LAT_HUGE_PAGE) {
    if (posix_memalign(&start, sizeof(header), whole)) return NULL;
  } else {
    start = mmap(NULL, whole, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (start == MAP_FAILED) return NULL;
    madvise(start, whole, MADV_HUGEPAGE);
    lat_pages_place(start, whole);
  }
  ((header *)start)->mapped_bytes = bytes < LAT_HUGE_PAGE ? 0 : whole;
  return (header *)start + 1;
}

void *lat_private_alloc(size_t bytes) {
  void *memory = lat_private_reserve(bytes);
  return memory ? memset(memory, 0, bytes) : NULL;
}

void lat_private_free(void *memory) {
  if (!memory) return;
  header *start = (header *)memory - 1;
  if (start->mapped_bytes)
    munmap(start, start->mapped_bytes);
  else
    free(start);
}
