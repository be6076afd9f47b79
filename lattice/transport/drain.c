/* Dropping the messages that nobody received, at the end of a grid: MPI might hand one that
 * is left over to whichever communicator it makes next. */
#include "lattice/core/large_count.h"
#include "lattice/transport/endpoints.h"

static lat_status drop_all(lat_grid *grid, lat_comm_use use) {
  MPI_Comm comm = grid->comms[use];
  return comm == MPI_COMM_NULL ? LAT_OK : lat_drop_messages(comm, &grid->pace, &(int64_t){0});
}

lat_status lat_endpoints_drain(lat_grid *grid) {
  lat_status status = LAT_OK;
  for (int pass = 0; pass < 2; pass++) { /* the barrier lets the last messages arrive */
    if (pass) lat_keep_failure(&status, LAT_MPI(MPI_Barrier(lat_control(grid))));
    lat_keep_failure(&status, drop_all(grid, LAT_COMM_EXCHANGE));
    lat_keep_failure(&status, drop_all(grid, LAT_COMM_LINKS));
    lat_keep_failure(&status, drop_all(grid, LAT_COMM_CHECKSUMS));
  }
  return status;
}
