#include "lattice/collective/call_order.h"
#include "lattice/core/bulk.h"
#include "lattice/core/cache.h"
#include "lattice/observe/call.h"

#include <latcomm/gather.h>

/* Each rank hands the next its prefix, piece by piece, so that all work at once on a long one. */
static lat_status scan_on_board(lat_team *team, char *values, size_t bytes, size_t size,
                                const lat_combiner *combiner, bool inclusive) {
  lat_board *board = &team->board;
  bool last = board->me == board->size - 1;
  for (size_t done = 0; done < bytes; done += LAT_TEAM_SLOT_BYTES) {
    size_t piece = lat_min_size(LAT_TEAM_SLOT_BYTES, bytes - done);
    char *own = values + done;
    lat_board_advance(board);
    const char *lower = board->me ? lat_board_inbox(board, board->me - 1, piece) : NULL;
    if (board->me && !lower) return lat_mismatch(team);
    if (lower && (inclusive || !last)) combiner->combine(own, lower, own, piece / size);
    if (last) {
      lat_board_pass(board);
    } else {
      char *outbox = lat_board_outbox(board, piece);
      if (!outbox) return lat_mismatch(team);
      lat_copy_over(outbox, own, piece);
      lat_board_publish(board, LAT_OK);
    }
    if (lower && !inclusive) memcpy(own, lower, piece);
  }
  if (!last) team->grid->traffic.shared_bytes += bytes;
  return LAT_OK;
}

static lat_status scan_by_mpi(lat_grid *grid, char *values, size_t count, lat_type type, lat_op op,
                              bool inclusive) {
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
  return LAT_OK;
}

static lat_status scan(lat_grid *grid, char *values, size_t count, lat_type type, lat_op op,
                       bool inclusive) {
  const lat_combiner *combiner = NULL;
  LAT_REQUIRE_SET(grid);
  lat_team *team = &grid->everyone;
  lat_signature call = {inclusive ? LAT_CALL_SCAN : LAT_CALL_EXSCAN, count, .type = (int)type,
                        .op = (int)op};
  LAT_TRY(
      lat_begin_collective(team, call, lat_check_reduction(values, count, type, op, &combiner)));
  if (!count) return LAT_OK;
  lat_reduce_alone(values, count, op, combiner);

  size_t size = lat_element_bytes(type), bytes = count * size;
  LAT_TRY(lat_team_is_one_board(team)
              ? scan_on_board(team, values, bytes, size, combiner, inclusive)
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
