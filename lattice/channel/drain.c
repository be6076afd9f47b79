/* Dropping the tagged messages that nobody received, at the end of a grid: MPI might hand one that
 * is left over to whichever communicator it makes next. */
#include "lattice/channel/endpoints.h"
#include "lattice/core/large_count.h"

#include <stdlib.h>

static lat_status drop(const MPI_Status *probed, MPI_Comm comm, lat_waiter *waiter) {
  size_t bytes = lat_status_bytes(probed);
  void *scratch = malloc(bytes + 1);
  if (!scratch) return LAT_OUT_OF_MEMORY("a message that nobody received");
  MPI_Request request = MPI_REQUEST_NULL;
  lat_status status =
      lat_irecv_bytes(scratch, bytes, probed->MPI_SOURCE, probed->MPI_TAG, comm, &request);
  if (status == LAT_OK) status = lat_wait_for_mpi(&request, 1, waiter);
  free(scratch);
  return status;
}

static lat_status drop_all(lat_grid *grid, lat_comm_use use) {
  MPI_Comm comm = grid->comms[use];
  for (int found = comm != MPI_COMM_NULL; found;) {
    MPI_Status probed;
    LAT_TRY(LAT_MPI(MPI_Iprobe(MPI_ANY_SOURCE, MPI_ANY_TAG, comm, &found, &probed)));
    if (found) LAT_TRY(drop(&probed, comm, &(lat_waiter){.pace = &grid->pace}));
  }
  return LAT_OK;
}

lat_status lat_endpoints_drain(lat_grid *grid) {
  lat_status status = LAT_OK;
  for (int pass = 0; pass < 2; pass++) { /* the barrier lets the last messages arrive */
    if (pass) lat_keep_failure(&status, LAT_MPI(MPI_Barrier(lat_control(grid))));
    lat_keep_failure(&status, drop_all(grid, LAT_COMM_EXCHANGE));
    lat_keep_failure(&status, drop_all(grid, LAT_COMM_CHECKSUMS));
  }
  for (lat_waiter waiter = {.pace = &grid->pace}; grid->endpoints->left_to_mpi;
       lat_relax_after_progress(&waiter))
    lat_free_sent_copies(grid->endpoints, &status);
  return status;
}
