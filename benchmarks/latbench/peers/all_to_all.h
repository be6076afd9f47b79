/* A transpose as pencil libraries write it: one collective call within a row of ranks. */
#ifndef LATBENCH_ALL_TO_ALL_H
#define LATBENCH_ALL_TO_ALL_H

#include "peers/pattern.h"

/** Collective. Adds MPI_Alltoallv and MPI_Alltoallw to a row. The pattern has at most one piece for
 *  each rank of `row`, and names ranks as MPI_COMM_WORLD does. */
void all_to_all_add_peers(workload *work, const pattern *plan, MPI_Comm row, const payload *data);

#endif
