/* Under SimGrid all ranks share a process. The linker puts these functions in the place of the C
 * library's, so that each rank seems to have a heap of its own. What the simulator
 * allocates for itself and for MPI is not counted. */
#include <malloc.h>
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): the linker's names */
#define WRAP(type, name, ...)                                                                      \
  type __real_##name(__VA_ARGS__);                                                                 \
  type __wrap_##name(__VA_ARGS__);                                                                 \
  type __wrap_##name(__VA_ARGS__)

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

/* SimGrid allocates rank 0's size once for each rank, which a full node cannot afford. In one
 * process any window is shared. */
WRAP(int, MPI_Win_allocate_shared, MPI_Aint bytes, int unit, MPI_Info info, MPI_Comm comm,
     void *base, MPI_Win *window) {
  return MPI_Win_allocate(bytes, unit, info, comm, base, window);
}

void smpi_bench_begin(void);
void smpi_bench_end(void);

/* SimGrid 3.32 keeps a rank's stopwatch going through these calls, while all other ranks run. */
static int restart_stopwatch(int code) {
  smpi_bench_begin();
  return code;
}

WRAP(int, MPI_Comm_dup, MPI_Comm comm, MPI_Comm *copy) {
  smpi_bench_end();
  return restart_stopwatch(__real_MPI_Comm_dup(comm, copy));
}

WRAP(int, MPI_Cart_create, MPI_Comm comm, int ndims, const int ranks[], const int periodic[],
     int reorder, MPI_Comm *cart) {
  smpi_bench_end();
  return restart_stopwatch(__real_MPI_Cart_create(comm, ndims, ranks, periodic, reorder, cart));
}

WRAP(int, MPI_Comm_create, MPI_Comm comm, MPI_Group group, MPI_Comm *made) {
  smpi_bench_end();
  return restart_stopwatch(__real_MPI_Comm_create(comm, group, made));
}

WRAP(struct mallinfo2, mallinfo2, void) { return (struct mallinfo2){.uordblks = bytes_in_use}; }

/* These files describe the simulator, and grow with the number of ranks. */
WRAP(FILE *, fopen, const char *path, const char *mode) {
  return strncmp(path, "/proc/self/", strlen("/proc/self/")) ? __real_fopen(path, mode) : NULL;
}
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */
