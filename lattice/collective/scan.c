#include "lattice/collective/call_order.h"
#include "lattice/core/large_count.h"
#include "lattice/observe/call.h"

#include <latcomm/gather.h>

static lat_status scan_on_board(lat_team *team, void *values, size_t count, lat_type type,
                                lat_op op, bool inclusive) {
  size_t size = lat_element_bytes(type);
  if (team->rank < team->size - 1) team->grid->traffic.shared_bytes += count * size;
  return lat_board_outcome(team, lat_intranode_scan(&team->board, values, count, size,
                                                    lat_combiner_of(type, op), inclusive));
}

static lat_status scan_by_mpi(lat_grid *grid, char *values, size_t count, lat_type type, lat_op op,
                              bool inclusive) {
  MPI_Datatype mpi_type = MPI_DATATYPE_NULL;
  MPI_Op mpi_op = MPI_OP_NULL;
  lat_reducer reducer = lat_reducer_of(type, op);
  LAT_TRY(lat_mpi_reduction(&grid->mpi_ops, &reducer, &mpi_type, &mpi_op));
  MPI_Comm comm = grid->comms[LAT_COMM_MESSAGES];
  size_t size = lat_type_size(type), chunk = LAT_MPI_CHUNK_BYTES / size;
  for (size_t done = 0; done < count; done += chunk) {
    char *piece = values + done * size;
    int n = (int)lat_min_size(chunk, count - done);
    LAT_TRY(inclusive ? LAT_MPI(MPI_Scan(MPI_IN_PLACE, piece, n, mpi_type, mpi_op, comm))
                      : LAT_MPI(MPI_Exscan(MPI_IN_PLACE, piece, n, mpi_type, mpi_op, comm)));
  }
  return LAT_OK;
}

static lat_status scan(lat_grid *grid, char *values, size_t count, lat_type type, lat_op op,
                       bool inclusive) {
  LAT_REQUIRE_SET(grid);
  lat_team *team = &grid->collectives->everyone;
  lat_signature call = {inclusive ? LAT_CALL_SCAN : LAT_CALL_EXSCAN, count, .type = (int)type,
                        .op = (int)op};
  LAT_TRY(lat_begin_collective(team, call, lat_check_reduction(values, count, type, op)));
  if (!count) return LAT_OK;
  const lat_combiner *combiner = lat_combiner_of(type, op);
  lat_reduce_alone(values, count, op, combiner);
  LAT_TRY(lat_team_is_one_board(team) ? scan_on_board(team, values, count, type, op, inclusive)
                                      : scan_by_mpi(grid, values, count, type, op, inclusive));
  if (!inclusive && grid->rank == 0) combiner->fill_identity(values, count);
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
