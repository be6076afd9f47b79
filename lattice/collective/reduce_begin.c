/* Non-blocking reductions. On one node, a short one runs in shared memory. A long one goes through
 * MPI, and only its signature goes in the mailbox. Between nodes all go through MPI
 * (envelope.h). */
#include "lattice/collective/call_order.h"
#include "lattice/collective/signed.h"
#include "lattice/core/large_count.h"
#include "lattice/observe/call.h"
#include "lattice/request/request.h"

#include <latcomm/collective.h>
#include <stdlib.h>

/* MPI gets a long reduction in pieces, so that it combines one while it moves another. */
enum { MOST_PIECES = 16, LEAST_PIECE_BYTES = LAT_ROUGHLY(256 << 10) };

/* With MPI_IN_PLACE, Open MPI sends the whole vector up and down a binomial tree, however long it
 * is. Given a separate copy of at least this size, it divides the work among the ranks. */
#ifdef OPEN_MPI
#define LEAST_COPIED_BYTES ((size_t)64 << 10)
#else
#define LEAST_COPIED_BYTES SIZE_MAX
#endif

#define MOST_ELEMENTS ((size_t)1 << 34)
_Static_assert(MOST_ELEMENTS / MOST_PIECES < INT_MAX, "a piece's count is an int");

typedef struct {
  lat_request request;
  MPI_Request pieces[MOST_PIECES];
  int pieces_begun, pieces_done;
  void *values;
  size_t count, bytes;
  lat_scratch copy;   /* of the values, or room for two large envelopes, or empty */
  bool is_in_mailbox; /* its part in the mailbox is unfinished */
  int envelopes;      /* so many of the first pieces are envelopes, the small one first */
  union {
    lat_nonblocking_reduction shared;
    _Alignas(
        max_align_t) char small_envelopes[2 * (sizeof(lat_envelope) + LAT_SMALL_ENVELOPE_BYTES)];
  };
} pending_sum;
_Static_assert(sizeof(pending_sum) <= LAT_REQUEST_BYTES, "fits a request");

static bool fits_a_slot(const pending_sum *sum) {
  return sum->bytes <= LAT_LEAST_NONBLOCKING_BYTES ||
         sum->bytes <= lat_nonblocking_bytes(sum->request.grid->size);
}

static lat_status mismatch(const pending_sum *sum, int member) {
  lat_stop_at_mismatch(&sum->request.grid->collectives->everyone, member, sum->shared.call.number);
  return LAT_ERR_MISMATCH;
}

/* True once the part in the mailbox has finished, or has found a member in a different call. */
static bool poll_mailbox(pending_sum *sum) {
  lat_pending_sums *sums = &sum->request.grid->collectives->pending_sums;
  bool finished = lat_intranode_reduce_poll(sums->mailboxes, &sum->shared);
  sum->request.awaited = finished ? -1 : sum->shared.awaited;
  if (!finished) return false;
  if (sum->shared.mismatched) {
    sum->request.status = mismatch(sum, sum->shared.awaited);
    sum->pieces_begun = 0; /* MPI's requests can neither end nor be cancelled: leak the copy */
    sum->copy.data = NULL;
  }
  sum->is_in_mailbox = false;
  sums->unread[sum->shared.round % LAT_MOST_IN_FLIGHT] = NULL;
  return true;
}

static bool uses_envelopes(const lat_grid *grid) {
  return lat_team_spans_nodes(&grid->collectives->everyone);
}

static bool needs_large_envelope(const pending_sum *sum) {
  return uses_envelopes(sum->request.grid) && sum->bytes > LAT_SMALL_ENVELOPE_BYTES &&
         sum->bytes <= LAT_LARGE_ENVELOPE_BYTES;
}

static lat_status take_copy(pending_sum *sum) {
  lat_scratch *spare = &sum->request.grid->collectives->spare_copy;
  size_t bytes = sum->bytes;
  if (needs_large_envelope(sum))
    bytes = 2 * lat_envelope_bytes(LAT_LARGE_ENVELOPE);
  else if (bytes < LEAST_COPIED_BYTES || sum->request.grid->size == 1)
    return LAT_OK;
  if (spare->bytes < bytes) {
    sum->copy = (lat_scratch){malloc(bytes), bytes};
  } else {
    sum->copy = *spare;
    *spare = (lat_scratch){0};
  }
  return sum->copy.data ? LAT_OK : LAT_OUT_OF_MEMORY("a copy of the values");
}

/* Releases the copy. The grid keeps the largest for the next sum, since faulting in fresh pages
 * would cost more than the sum does. */
static void give_copy(pending_sum *sum) {
  if (!sum->copy.data) return;
  lat_scratch *spare = &sum->request.grid->collectives->spare_copy;
  bool keeps = sum->copy.bytes > spare->bytes && sum->copy.bytes <= LAT_MPI_CHUNK_BYTES;
  free(keeps ? spare->data : sum->copy.data);
  if (keeps) *spare = sum->copy;
}

static void *room_for(pending_sum *sum, lat_envelope_kind kind) {
  return kind == LAT_SMALL_ENVELOPE ? sum->small_envelopes : sum->copy.data;
}

static void open_envelope(pending_sum *sum, lat_envelope_kind kind) {
  lat_grid *grid = sum->request.grid;
  sum->request.status = lat_envelope_open(kind, room_for(sum, kind), sum->values);
  if (sum->request.status == LAT_OK) return;
  lat_stop_collectives(grid, lat_number_between_nodes(&grid->collectives->calls) + 1);
  if (sum->pieces_begun > (int)kind + 1) sum->copy.data = NULL; /* MPI may still be using it */
  sum->pieces_begun = 0;
}

static bool test_pieces(pending_sum *sum) {
  for (; sum->pieces_done < sum->pieces_begun; sum->pieces_done++) {
    if (!lat_mpi_is_done(&sum->pieces[sum->pieces_done], &sum->request.status)) return false;
    if (sum->pieces_done < sum->envelopes && sum->request.status == LAT_OK)
      open_envelope(sum, (lat_envelope_kind)sum->pieces_done);
  }
  return true;
}

static bool advance(lat_request *request) {
  pending_sum *sum = (pending_sum *)request;
  if (sum->is_in_mailbox && !poll_mailbox(sum)) return false;
  request->polls_mpi = sum->pieces_begun > 0;
  if (!test_pieces(sum)) return false;
  give_copy(sum);
  return true;
}

/* MPI may overrun a buffer if the ranks' calls differ, so this looks at the signatures of the
 * members that have already begun. Each has published its own before the fence. So of two ranks
 * that differ, at least one sees the other's signature here, and does not call MPI. */
static lat_status check_earlier_arrivals(const pending_sum *sum, const lat_mailbox *mailbox) {
  lat_fence();
  for (int member = 0; member < mailbox->size; member++)
    if (lat_mailbox_has(mailbox, member, sum->shared.round) &&
        !lat_mailbox_slot_matches(lat_mailbox_slot(mailbox, member, sum->shared.round),
                                  sum->shared.call))
      return mismatch(sum, member);
  return LAT_OK;
}

static lat_status begin_in_mailbox(pending_sum *sum, const lat_combiner *combiner) {
  lat_grid *grid = sum->request.grid;
  lat_mailbox *mailboxes = grid->collectives->pending_sums.mailboxes;
  lat_request **unread =
      &grid->collectives->pending_sums.unread[(mailboxes->round + 1) % LAT_MOST_IN_FLIGHT];
  for (lat_waiter waiter = {0}; *unread && !poll_mailbox((pending_sum *)*unread);)
    lat_request_relax(*unread, &waiter);
  if (grid->collectives->calls.stopped) return LAT_ERR_MISMATCH;

  sum->shared.values = sum->values;
  sum->shared.count = fits_a_slot(sum) ? sum->count : 0;
  sum->shared.bytes = fits_a_slot(sum) ? sum->bytes : 0;
  sum->shared.combiner = combiner;
  lat_intranode_reduce_begin(mailboxes, &sum->shared);
  grid->traffic.shared_bytes += sum->shared.bytes;
  if (!fits_a_slot(sum)) LAT_TRY(check_earlier_arrivals(sum, mailboxes));
  sum->is_in_mailbox = true;
  *unread = &sum->request;
  return LAT_OK;
}

/* A failure is kept for the completion. */
static void begin_in_mpi(pending_sum *sum, lat_type type, lat_op op) {
  lat_grid *grid = sum->request.grid;
  MPI_Datatype mpi_type = MPI_DATATYPE_NULL;
  MPI_Op mpi_op = MPI_OP_NULL;
  lat_reducer reducer = lat_reducer_of(type, op);
  lat_status status = lat_mpi_reduction(&grid->mpi_ops, &reducer, &mpi_type, &mpi_op);
  size_t size = lat_element_bytes(type);
  size_t pieces = lat_min_size(1 + (sum->bytes - 1) / LEAST_PIECE_BYTES, MOST_PIECES);
  for (size_t i = 0; i < pieces && status == LAT_OK; i++) {
    size_t first = sum->count * i / pieces, count = sum->count * (i + 1) / pieces - first;
    char *piece = (char *)sum->values + first * size;
    const void *terms =
        sum->copy.data ? memcpy(sum->copy.data + first * size, piece, count * size) : MPI_IN_PLACE;
    status = LAT_MPI(MPI_Iallreduce(terms, piece, (int)count, mpi_type, mpi_op,
                                    grid->collectives->everyone.comm, &sum->pieces[i]));
    sum->pieces_begun += status == LAT_OK;
  }
  lat_keep_failure(&sum->request.status, status);
}

/* Large envelopes have a communicator to themselves, so that none can meet a small one. */
static void begin_envelopes(pending_sum *sum, lat_numbered_call call) {
  lat_grid *grid = sum->request.grid;
  const MPI_Comm comms[] = {grid->collectives->everyone.comm, grid->comms[LAT_COMM_LINKS]};
  for (int kind = 0; kind <= needs_large_envelope(sum) && sum->request.status == LAT_OK; kind++) {
    sum->request.status = lat_envelope_begin(&grid->collectives->envelopes, kind, call, sum->values,
                                             room_for(sum, kind), comms[kind], &sum->pieces[kind]);
    sum->envelopes = sum->pieces_begun += sum->request.status == LAT_OK;
  }
}

/* Compares the ranks' calls in a small envelope, and waits for the result. For a call whose values
 * fit in no envelope, or whose arguments are invalid. */
static void compare_now(pending_sum *sum, lat_numbered_call call) {
  begin_envelopes(sum, call);
  sum->request.polls_mpi = true;
  for (lat_waiter waiter = {0}; !test_pieces(sum);) lat_request_relax(&sum->request, &waiter);
  sum->envelopes = sum->pieces_begun = sum->pieces_done = 0;
}

static void tell_of_refusal(lat_grid *grid, lat_numbered_call call) {
  if (!uses_envelopes(grid) || grid->collectives->calls.stopped) return;
  char cause[LAT_MESSAGE_BYTES];
  snprintf(cause, sizeof cause, "%s", lat_last_error());
  pending_sum sum = {0};
  lat_request_init(&sum.request, grid, advance);
  compare_now(&sum, call);
  lat_set_error("%s", cause);
}

static lat_status prepare(pending_sum *sum, void *values, size_t count, lat_type type) {
  sum->request.buffers[0] = sum->values = values;
  sum->count = count;
  sum->bytes = count * lat_element_bytes(type);
  sum->envelopes = sum->pieces_begun = sum->pieces_done = 0;
  sum->is_in_mailbox = false;
  sum->copy.data = NULL;
  return take_copy(sum);
}

static lat_status begin(pending_sum *sum, lat_numbered_call call, lat_type type, lat_op op) {
  lat_grid *grid = sum->request.grid;
  if (uses_envelopes(grid)) {
    grid->traffic.mpi_bytes += sum->bytes;
    if (sum->bytes <= LAT_LARGE_ENVELOPE_BYTES) {
      begin_envelopes(sum, call);
      return LAT_OK;
    }
    compare_now(sum, call);
    if (sum->request.status == LAT_ERR_MISMATCH) return LAT_ERR_MISMATCH;
  } else if (grid->size == 1 || sum->count == 0) {
    lat_reduce_alone(sum->values, sum->count, op, lat_combiner_of(type, op));
    sum->request.done = true;
    return LAT_OK;
  } else {
    LAT_TRY(begin_in_mailbox(sum, lat_combiner_of(type, op)));
    if (fits_a_slot(sum)) return LAT_OK;
    grid->traffic.mpi_bytes += sum->bytes;
  }
  begin_in_mpi(sum, type, op);
  return LAT_OK;
}

static lat_status check(const void *values, size_t count, lat_type type, lat_op op) {
  LAT_TRY(lat_check_reduction(values, count, type, op));
  if (count <= MOST_ELEMENTS) return LAT_OK;
  return LAT_FAIL(LAT_ERR_LIMIT, "count is %zu, but lat_allreduce_begin takes at most 2^34", count);
}

lat_status lat_allreduce_begin(lat_grid *grid, void *values, size_t count, lat_type type, lat_op op,
                               lat_request **request) {
  LAT_CALL(grid);
  if (request) *request = NULL;
  LAT_REQUIRE_SET(grid);
  lat_status checked =
      request ? check(values, count, type, op) : LAT_FAIL(LAT_ERR_ARGUMENT, "request is NULL");
  lat_signature call = {LAT_CALL_REDUCTION_BEGIN, count, .type = (int)type, .op = (int)op};
  if (grid->observer.checking) LAT_TRY(lat_compare_calls(grid, &call, checked));
  if (checked == LAT_OK) checked = lat_request_new(grid, advance, request);
  if (checked == LAT_OK) checked = prepare((pending_sum *)*request, values, count, type);
  lat_status status =
      lat_enter_call(grid, grid->collectives->pending_sums.mailboxes, call, checked);
  lat_numbered_call numbered = lat_number_call(grid, call, checked);
  if (checked != LAT_OK) tell_of_refusal(grid, numbered);
  if (status == LAT_OK) status = begin((pending_sum *)*request, numbered, type, op);
  if (status == LAT_OK || !request || !*request) return status;
  give_copy((pending_sum *)*request);
  lat_request_free(request);
  return status;
}
