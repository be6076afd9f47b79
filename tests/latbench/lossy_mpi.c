/* Preloaded, this makes one of latbench's peers wrong: its messages of doubles lose the last. */
#include <mpi.h>

int MPI_Isend(const void *buf, int count, MPI_Datatype datatype, int dest, int tag, MPI_Comm comm,
              MPI_Request *request) {
  return PMPI_Isend(buf, count - (datatype == MPI_DOUBLE), datatype, dest, tag, comm, request);
}
