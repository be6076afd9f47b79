/* Non-blocking reductions. They cannot lean on a leader, who may be busy elsewhere: on one node
 * every rank publishes and reads for itself, and otherwise MPI does it all. */
#include "lattice/core/bulk.h"
#include "lattice/core/request.h"
#include "lattice/grid/grid.h"
#include "lattice/observe/call.h"

#include <latcomm/collective.h>
#include <string.h>

/* MPI gets a long reduction in pieces, so that it combines one while it moves another. */
enum { MOST_PIECES = 16, LEAST_PIECE_BYTES = 256 << 10 };
#define MOST_ELEMENTS ((size_t)1 << 34)
_Static_assert(MOST_ELEMENTS / MOST_PIECES < INT_MAX, "a piece's count is an int");

typedef struct {
  lat_request request;
  MPI_Request pieces[MOST_PIECES];
  int pieces_begun, pieces_done;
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
  pending_sum *sum = (pending_sum *)request;
  for (; sum->pieces_done < sum->pieces_begun; sum->pieces_done++)
    if (!lat_mpi_is_done(&sum->pieces[sum->pieces_done], &request->status)) return false;
  return true;
}

/* Once a piece is under way, a failure is kept for the completion. */
static lat_status begin_in_mpi(pending_sum *sum, lat_type type, lat_op op) {
  lat_grid *grid = sum->request.grid;
  sum->request.advance = advance_in_mpi;
  sum->request.polls_mpi = true;
  MPI_Datatype mpi_type = MPI_DATATYPE_NULL;
  MPI_Op mpi_op = MPI_OP_NULL;
  LAT_TRY(lat_mpi_reduction(&grid->mpi_ops, type, op, &mpi_type, &mpi_op));
  grid->traffic.mpi_bytes += sum->bytes;
  size_t size = lat_element_bytes(type);
  size_t pieces = lat_min_size(1 + (sum->bytes - 1) / LEAST_PIECE_BYTES, MOST_PIECES);
  sum->pieces_begun = sum->pieces_done = 0;
  for (size_t i = 0; i < pieces && sum->request.status == LAT_OK; i++) {
    size_t first = sum->count * i / pieces, count = sum->count * (i + 1) / pieces - first;
    sum->request.status =
        LAT_MPI(MPI_Iallreduce(MPI_IN_PLACE, (char *)sum->values + first * size, (int)count,
                               mpi_type, mpi_op, grid->everyone.comm, &sum->pieces[i]));
    sum->pieces_begun += sum->request.status == LAT_OK;
  }
  return sum->pieces_begun ? LAT_OK : sum->request.status;
}

static lat_status check(const void *values, size_t count, lat_type type, lat_op op,
                        const lat_combiner **combiner) {
  LAT_TRY(lat_check_reduction(values, count, type, op, combiner));
  if (count <= MOST_ELEMENTS) return LAT_OK;
  return LAT_FAIL(LAT_ERR_LIMIT, "count is %zu, but lat_allreduce_begin takes at most 2^34", count);
}

lat_status lat_allreduce_begin(lat_grid *grid, void *values, size_t count, lat_type type, lat_op op,
                               lat_request **request) {
  LAT_CALL(grid);
  LAT_REQUIRE_SET(request);
  *request = NULL;
  const lat_combiner *combiner = NULL;
  LAT_REQUIRE_SET(grid);
  lat_status checked = check(values, count, type, op, &combiner);
  if (grid->observer.checking)
    LAT_GUARD(grid, checked, "lat_allreduce_begin", {"count", "type", "op"},
              {(int64_t)count, type, op});
  LAT_TRY(checked);
  LAT_TRY(lat_request_new(grid, advance_on_board, request));
  pending_sum *sum = (pending_sum *)*request;
  sum->request.buffers[0] = sum->values = values;
  sum->count = count;
  sum->bytes = count * lat_element_bytes(type);
  sum->combiner = combiner;

  lat_status status = LAT_OK;
  if (grid->size == 1 || count == 0) {
    lat_reduce_alone(values, count, op, combiner);
    sum->request.done = true;
  } else if (grid->pending_sums.board.size == grid->size && sum->bytes <= LAT_PENDING_SUM_BYTES) {
    begin_on_board(sum);
  } else {
    status = begin_in_mpi(sum, type, op);
  }
  if (status != LAT_OK) lat_request_free(request);
  return status;
}
