#include "lattice/core/bulk.h"
#include "lattice/grid/grid.h"
#include "lattice/observe/call.h"

#include <latcomm/gather.h>

static lat_status scan(lat_grid *grid, char *values, size_t count, lat_type type, lat_op op,
                       bool inclusive) {
  const lat_combiner *combiner = NULL;
  LAT_TRY(lat_check_reduction(grid, values, count, type, op, &combiner));
  if (!count) return LAT_OK;
  lat_reduce_alone(values, count, op, combiner);

  MPI_Datatype mpi_type = MPI_DATATYPE_NULL;
  MPI_Op mpi_op = MPI_OP_NULL;
  LAT_TRY(lat_mpi_reduction(&grid->mpi_ops, type, op, &mpi_type, &mpi_op));
  MPI_Comm comm = grid->comms[LAT_COMM_MESSAGES];
  size_t size = lat_type_size(type), chunk = LAT_MPI_CHUNK_BYTES / size;
  for (size_t done = 0; done < count; done += chunk) {
    char *piece = values + done * size;
    int n = (int)lat_min_size(chunk, count - done);
    LAT_TRY(inclusive ? LAT_MPI(MPI_Scan(MPI_IN_PLACE, piece, n, mpi_type, mpi_op, comm))
                      : LAT_MPI(MPI_Exscan(MPI_IN_PLACE, piece, n, mpi_type, mpi_op, comm)));
  }
  if (!inclusive && grid->rank == 0) lat_fill_identity(values, count, type, op);
  return LAT_OK;
}

lat_status lat_scan(lat_grid *grid, void *values, size_t count, lat_type type, lat_op op) {
  LAT_CALL(grid);
  return scan(grid, values, count, type, op, true);
}

lat_status lat_exscan(lat_grid *grid, void *values, size_t count, lat_type type, lat_op op) {
  LAT_CALL(grid);
  return scan(grid, values, count, type, op, false);
}
