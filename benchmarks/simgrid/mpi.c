/* Mends what SimGrid 3.32 does unlike a real MPI. */
#include "wrap.h"

#include <mpi.h>
#include <stdbool.h>
#include <stddef.h>

/* SimGrid allocates rank 0's size once for each rank, which a full node cannot afford. In one
 * process any window is shared. */
WRAP(int, MPI_Win_allocate_shared, MPI_Aint bytes, int unit, MPI_Info info, MPI_Comm comm,
     void *base, MPI_Win *window) {
  return MPI_Win_allocate(bytes, unit, info, comm, base, window);
}

void smpi_bench_begin(void);
void smpi_bench_end(void);

/* SimGrid keeps a rank's stopwatch going through these calls, while all other ranks run. */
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

/* SimGrid's non-blocking barrier lets a rank go as soon as rank 0 has entered it, and a sparse
 * exchange would then leave messages unreceived. Here it is a gather, and then a broadcast. A rank
 * is in one at a time. */
static struct {
  MPI_Request gather;
  MPI_Comm comm;
} barrier = {.gather = MPI_REQUEST_NULL};

WRAP(int, MPI_Ibarrier, MPI_Comm comm, MPI_Request *request) {
  static char nothing[2];
  int code = MPI_Igather(&nothing[0], 0, MPI_BYTE, &nothing[1], 0, MPI_BYTE, 0, comm, request);
  barrier.gather = *request;
  barrier.comm = comm;
  return code;
}

WRAP(int, MPI_Test, MPI_Request *request, int *done, MPI_Status *status) {
  *done = *request == MPI_REQUEST_NULL; /* SimGrid says so only if it is given a status */
  bool gathers = !*done && *request == barrier.gather;
  int code = __real_MPI_Test(request, done, status);
  if (code || !gathers || !*done) return code;
  *done = false;
  barrier.gather = MPI_REQUEST_NULL;
  return MPI_Ibcast(NULL, 0, MPI_BYTE, 0, barrier.comm, request);
}
