#include "tests/support/gpu_mpi.h"

#include <mpi.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/mman.h>

enum { MOST_ALLOCATIONS = 128 };

typedef struct {
  char *address, *contents, *reserved;
  size_t bytes;
} allocation;

static allocation allocations[MOST_ALLOCATIONS];
long gpu_local_copies;
bool gpu_mpi_refuses;

static allocation *find(const void *address) {
  for (allocation *a = allocations; a < allocations + MOST_ALLOCATIONS; a++)
    if ((uintptr_t)address - (uintptr_t)a->address < a->bytes) return a;
  return NULL;
}

static allocation *unused(void) {
  allocation *a = allocations;
  while (a->bytes)
    if (++a == allocations + MOST_ALLOCATIONS) abort();
  return a;
}

void gpu_adopt(void *address, void *contents, size_t bytes) {
  *unused() = (allocation){address, contents, NULL, bytes};
}

void gpu_forget(const void *address) { *find(address) = (allocation){0}; }

char *gpu_alloc(size_t bytes, gpu_addresses addresses) {
  allocation *a = unused();
  char *reserved = mmap(NULL, bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  /* More than the top byte, which ARM processors ignore. */
  uintptr_t high = addresses == GPU_HIGH ? UINT64_C(0xff80) << 48 : 0;
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  *a = (allocation){(char *)((uintptr_t)reserved | high), calloc(bytes, 1), reserved, bytes};
  if (reserved == MAP_FAILED || !a->contents) abort();
  return a->address;
}

void gpu_free(char *memory) {
  allocation *a = find(memory);
  munmap(a->reserved, a->bytes);
  free(a->contents);
  *a = (allocation){0};
}

char *gpu_bytes(const void *address) {
  const allocation *a = find(address);
  return a ? a->contents + ((const char *)address - a->address) : (char *)address;
}

static bool accepts(const void *data, int peer, MPI_Comm comm) {
  if (!find(data)) return true;
  int rank = 0;
  MPI_Comm_rank(comm, &rank);
  gpu_local_copies += peer == rank;
  return !gpu_mpi_refuses;
}

int MPI_Issend(const void *data, int count, MPI_Datatype type, int dest, int tag, MPI_Comm comm,
               MPI_Request *request) {
  if (!accepts(data, dest, comm)) return MPI_ERR_BUFFER;
  return PMPI_Issend(gpu_bytes(data), count, type, dest, tag, comm, request);
}

/* MPI need not buffer a device's message, however short it is. */
int MPI_Isend(const void *data, int count, MPI_Datatype type, int dest, int tag, MPI_Comm comm,
              MPI_Request *request) {
  return (find(data) ? MPI_Issend : PMPI_Isend)(data, count, type, dest, tag, comm, request);
}

int MPI_Irecv(void *data, int count, MPI_Datatype type, int source, int tag, MPI_Comm comm,
              MPI_Request *request) {
  if (!accepts(data, source, comm)) return MPI_ERR_BUFFER;
  return PMPI_Irecv(gpu_bytes(data), count, type, source, tag, comm, request);
}

int MPI_Send(const void *data, int count, MPI_Datatype type, int dest, int tag, MPI_Comm comm) {
  if (!accepts(data, dest, comm)) return MPI_ERR_BUFFER;
  return PMPI_Send(gpu_bytes(data), count, type, dest, tag, comm);
}

int MPI_Recv(void *data, int count, MPI_Datatype type, int source, int tag, MPI_Comm comm,
             MPI_Status *status) {
  if (!accepts(data, source, comm)) return MPI_ERR_BUFFER;
  return PMPI_Recv(gpu_bytes(data), count, type, source, tag, comm, status);
}

int MPI_Sendrecv(const void *sent, int sent_count, MPI_Datatype sent_type, int dest, int sent_tag,
                 void *data, int count, MPI_Datatype type, int source, int tag, MPI_Comm comm,
                 MPI_Status *status) {
  if (!accepts(sent, dest, comm) || !accepts(data, source, comm)) return MPI_ERR_BUFFER;
  return PMPI_Sendrecv(gpu_bytes(sent), sent_count, sent_type, dest, sent_tag, gpu_bytes(data),
                       count, type, source, tag, comm, status);
}
