/* How the ranks of this layer keep to the same path when a step fails on some. */
#ifndef LAT_SHM_VOTE_H
#define LAT_SHM_VOTE_H

#include <mpi.h>
#include <stdbool.h>

/** Collective. Whether all ranks pass true. */
bool lat_all(MPI_Comm comm, bool mine);

#endif
