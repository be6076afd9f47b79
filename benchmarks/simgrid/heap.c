/* Under SimGrid all ranks share a process. These functions make each seem to have a heap of its
 * own. What the simulator allocates for itself and for MPI is not counted. */
#include "wrap.h"

#include <malloc.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

static size_t bytes_in_use;

static void *counted(void *memory) {
  bytes_in_use += malloc_usable_size(memory);
  return memory;
}

static void *recounted(void *memory, size_t old_bytes) {
  if (memory) bytes_in_use -= old_bytes;
  return counted(memory);
}

WRAP(void *, malloc, size_t bytes) { return counted(__real_malloc(bytes)); }
WRAP(void *, calloc, size_t count, size_t size) { return counted(__real_calloc(count, size)); }

WRAP(void *, aligned_alloc, size_t alignment, size_t bytes) {
  return counted(__real_aligned_alloc(alignment, bytes));
}

WRAP(int, posix_memalign, void **memory, size_t alignment, size_t bytes) {
  int failure = __real_posix_memalign(memory, alignment, bytes);
  if (!failure) counted(*memory);
  return failure;
}

WRAP(void *, realloc, void *memory, size_t bytes) {
  size_t old_bytes = malloc_usable_size(memory);
  return recounted(__real_realloc(memory, bytes), old_bytes);
}

WRAP(void *, reallocarray, void *memory, size_t count, size_t size) {
  size_t old_bytes = malloc_usable_size(memory);
  return recounted(__real_reallocarray(memory, count, size), old_bytes);
}

WRAP(void, free, void *memory) {
  bytes_in_use -= malloc_usable_size(memory);
  __real_free(memory);
}

/* The pages of a shared window count for the rank that commits them. */
WRAP(int, madvise, void *start, size_t bytes, int advice) {
  if (advice == MADV_POPULATE_WRITE) bytes_in_use += bytes;
  return __real_madvise(start, bytes, advice);
}

WRAP(struct mallinfo2, mallinfo2, void) { return (struct mallinfo2){.uordblks = bytes_in_use}; }

/* These files describe the simulator, and grow with the number of ranks. */
WRAP(FILE *, fopen, const char *path, const char *mode) {
  return strncmp(path, "/proc/self/", strlen("/proc/self/")) ? __real_fopen(path, mode) : NULL;
}
