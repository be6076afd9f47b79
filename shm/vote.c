#include "shm/vote.h"

bool lat_all(MPI_Comm comm, bool mine) {
  int all = mine;
  return MPI_Allreduce(MPI_IN_PLACE, &all, 1, MPI_INT, MPI_MIN, comm) == MPI_SUCCESS && all;
}
