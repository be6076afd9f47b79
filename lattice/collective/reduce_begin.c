/* Non-blocking reductions. They cannot lean on a leader, who may be busy elsewhere: on one node
 * every rank publishes and reads for itself, and otherwise MPI does it all. */
#include "lattice/core/bulk.h"
#include "lattice/core/request.h"
#include "lattice/grid/grid.h"
#include "lattice/observe/call.h"

#include <latcomm/collective.h>
#include <string.h>

typedef struct {
  lat_request request;
  MPI_Request mpi;
  void *values;
  size_t count, bytes;
  const lat_combiner *combiner;
  uint64_t round;
  int members_read;
} pending_sum;
_Static_assert(sizeof(pending_sum) <= LAT_REQUEST_BYTES, "fits a request");

static bool advance_on_board(lat_request *request) {
  pending_sum *sum = (pending_sum *)request;
  lat_pending_sums *sums = &request->grid->pending_sums;
  for (; sum->members_read < sums->board.size; sum->members_read++) {
    request->awaited = sum->members_read;
    if (!lat_board_has(&sums->board, sum->members_read, sum->round)) return false;
    const char *theirs =
        lat_slot_payload(lat_board_slot(&sums->board, sum->members_read, sum->round), sum->bytes);
    if (sum->members_read == 0)
      memcpy(sum->values, theirs, sum->bytes);
    else
      sum->combiner->combine(sum->values, sum->values, theirs, sum->count);
  }
  sums->unread[sum->round % LAT_PENDING_SUMS] = NULL;
  return true;
}

static void begin_on_board(pending_sum *sum) {
  lat_grid *grid = sum->request.grid;
  lat_board *board = &grid->pending_sums.board;
  lat_board_advance(board);
  sum->round = board->round;
  sum->members_read = 0;
  /* Finishing the sum of half a board ago shows that every rank began it, and so had finished the
   * one of a whole board ago, whose slot this one takes. */
  lat_request **unread = &grid->pending_sums.unread[sum->round % LAT_PENDING_SUMS];
  if (*unread) lat_request_finish(*unread);
  *unread = &sum->request;
  memcpy(lat_slot_payload(lat_board_slot(board, board->me, sum->round), sum->bytes), sum->values,
         sum->bytes);
  lat_board_publish(board);
  grid->traffic.shared_bytes += sum->bytes;
}

static bool advance_in_mpi(lat_request *request) {
  int done = 0;
  request->status = LAT_MPI(MPI_Test(&((pending_sum *)request)->mpi, &done, MPI_STATUS_IGNORE));
  return done || request->status != LAT_OK;
}

static lat_status begin_in_mpi(pending_sum *sum, lat_type type, lat_op op) {
  lat_grid *grid = sum->request.grid;
  sum->request.advance = advance_in_mpi;
  sum->request.polls_mpi = true;
  MPI_Datatype mpi_type = MPI_DATATYPE_NULL;
  MPI_Op mpi_op = MPI_OP_NULL;
  LAT_TRY(lat_mpi_reduction(&grid->mpi_ops, type, op, &mpi_type, &mpi_op));
  grid->traffic.mpi_bytes += sum->bytes;
  return LAT_MPI(MPI_Iallreduce(MPI_IN_PLACE, sum->values, (int)sum->count, mpi_type, mpi_op,
                                grid->everyone.comm, &sum->mpi));
}

lat_status lat_allreduce_begin(lat_grid *grid, void *values, size_t count, lat_type type, lat_op op,
                               lat_request **request) {
  LAT_CALL(grid);
  LAT_REQUIRE_SET(request);
  *request = NULL;
  const lat_combiner *combiner = NULL;
  LAT_REQUIRE_SET(grid);
  lat_status checked = lat_check_reduction(values, count, type, op, &combiner);
  if (grid->observer.checking)
    LAT_GUARD(grid, checked, "lat_allreduce_begin", {"count", "type", "op"},
              {(int64_t)count, type, op});
  LAT_TRY(checked);
  LAT_TRY(lat_request_new(grid, advance_on_board, request));
  pending_sum *sum = (pending_sum *)*request;
  sum->request.buffers[0] = sum->values = values;
  sum->count = count;
  sum->bytes = count * lat_type_size(type);
  sum->combiner = combiner;

  lat_status status = LAT_OK;
  if (grid->size == 1 || count == 0 || count > INT_MAX) {
    status = lat_allreduce(grid, values, count, type, op);
    sum->request.done = true;
  } else if (grid->pending_sums.board.size == grid->size && sum->bytes <= LAT_PENDING_SUM_BYTES) {
    begin_on_board(sum);
  } else {
    status = begin_in_mpi(sum, type, op);
  }
  if (status != LAT_OK) lat_request_free(request);
  return status;
}
