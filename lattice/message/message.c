#include "lattice/observe/call.h"
#include "lattice/request/request.h"
#include "lattice/transport/endpoints.h"

#include <latcomm/message.h>

typedef struct {
  lat_request request;
  size_t capacity, size; /* of a receive, and of an element */
  lat_guard *guard;      /* of a send */
} message;
_Static_assert(sizeof(message) <= LAT_REQUEST_BYTES, "fits a request");

static MPI_Comm comm_of(const lat_grid *grid) { return grid->comms[LAT_COMM_MESSAGES]; }

static inline lat_status check_buffer(const void *data, size_t count, lat_type type, int peer,
                                      size_t *size, size_t *bytes) {
  LAT_TRY(lat_check_type(type));
  *size = lat_element_bytes(type);
  LAT_REQUIRE(data || !count || peer == MPI_PROC_NULL, "data is NULL");
  return lat_multiply_sizes(count, *size, "count", bytes);
}

static inline lat_status check_pattern(const lat_grid *grid, int source, int tag) {
  if (source != LAT_ANY_SOURCE) LAT_TRY(lat_check_peer(grid, "source", source));
  return tag == LAT_ANY_TAG ? LAT_OK : lat_check_tag(tag);
}

static inline lat_status describe(const MPI_Status *status, size_t size, lat_message_info *info) {
  size_t bytes = lat_status_bytes(status);
  size_t count = bytes >> __builtin_ctzl(size); /* every type's size is a power of two */
  if (info) *info = (lat_message_info){status->MPI_SOURCE, status->MPI_TAG, count};
  if (count * size == bytes) return LAT_OK;
  return LAT_FAIL(LAT_ERR_MISMATCH,
                  "the message from rank %d with tag %d has %zu bytes, which is no whole number of "
                  "%zu-byte elements",
                  status->MPI_SOURCE, status->MPI_TAG, bytes, size);
}

static void trace(const lat_request *request, lat_trace_event event, int peer, int tag,
                  size_t bytes) {
  lat_trace *log = request->grid->observer.trace;
  if (log) lat_trace_message(log, event, LAT_TRACE_MESSAGES, request, peer, tag, bytes);
}

static void conclude_send(lat_request *request, int code, const MPI_Status *status) {
  (void)status;
  lat_guard_release(((message *)request)->guard);
  request->status = lat_mpi_status(code, "a send");
  trace(request, LAT_TRACE_SENT, request->awaited, request->awaited_tag, 0);
}

static lat_status explain(message *m, int code, const MPI_Status *status) {
  if (!lat_error_is(code, MPI_ERR_TRUNCATE)) return lat_mpi_status(code, "a receive");
  m->request.info = (lat_message_info){status->MPI_SOURCE, status->MPI_TAG, 0};
  return LAT_FAIL(LAT_ERR_MISMATCH,
                  "the message from rank %d with tag %d is longer than the capacity, %zu",
                  status->MPI_SOURCE, status->MPI_TAG, m->capacity);
}

static inline void conclude_receive(lat_request *request, int code, const MPI_Status *status) {
  message *m = (message *)request;
  request->grid->unreceived_messages--;
  request->status =
      code == MPI_SUCCESS ? describe(status, m->size, &request->info) : explain(m, code, status);
  trace(request, LAT_TRACE_RECEIVED, request->info.source, request->info.tag,
        request->info.count * m->size);
}

/* Fails a receive from this rank itself if nothing was sent. MPI cannot be asked whether such a
 * message is on its way, so it is given a second to arrive. */
static void give_up(lat_request *request) {
  for (double end = lat_now() + 1; lat_now() < end;)
    if (lat_request_advance(request, false)) return;
  MPI_Status status = {0};
  MPI_Cancel(&request->mpi);
  int cancelled = 0, code = MPI_Wait(&request->mpi, &status);
  MPI_Test_cancelled(&status, &cancelled);
  if (cancelled)
    request->status = lat_nothing_sent_to_self(request->awaited_tag);
  else
    conclude_receive(request, code, &status);
  request->done = true;
}

/* False if there is nothing to move. */
static bool prepare(lat_request *request, const void *data, int peer, int tag) {
  request->awaited = peer;
  request->awaited_tag = tag;
  request->buffers[0] = data;
  request->polls_mpi = true;
  request->done = peer == MPI_PROC_NULL;
  return !request->done;
}

/* Whether a blocking call may be MPI's own. Not if the peer is on this node: the two may share a
 * core, and only our wait is sure to yield it. */
static inline bool blocks_in_mpi(const lat_grid *grid, const lat_mpi_message *posted) {
  return lat_may_block_in_mpi(grid, posted->bytes) && posted->peer >= 0 &&
         lat_route_to(grid, posted->peer) == LAT_ROUTE_MPI;
}

LAT_INLINE lat_status start_send(message *m, const void *data, size_t count, lat_type type,
                                 int dest, int tag, bool waits) {
  lat_grid *grid = m->request.grid;
  size_t bytes = 0;
  LAT_TRY(check_buffer(data, count, type, dest, &m->size, &bytes));
  LAT_TRY(lat_check_peer(grid, "dest", dest));
  LAT_TRY(lat_check_tag(tag));
  if (!prepare(&m->request, data, dest, tag)) return LAT_OK;
  trace(&m->request, LAT_TRACE_SEND, dest, tag, bytes);
  m->request.conclude = conclude_send;
  lat_mpi_message sent = {(void *)data, bytes, MPI_BYTE, dest, tag, comm_of(grid)};
  LAT_TRY(lat_mpi_guard(grid, &sent, &m->guard));
  m->request.is_eager = lat_mpi_is_eager(grid, &sent);
  m->request.done = waits && (m->request.is_eager || blocks_in_mpi(grid, &sent));
  lat_status status =
      m->request.done
          ? LAT_MPI(MPI_Send(data, lat_mpi_count(&sent), sent.type, dest, tag, sent.comm))
          : lat_mpi_post(&sent, LAT_MPI_SEND, &m->request.mpi);
  if (m->request.done || status != LAT_OK) lat_guard_release(m->guard);
  LAT_TRY(status);
  grid->unreceived_messages++;
  return LAT_OK;
}

LAT_INLINE lat_status start_receive(message *m, void *data, size_t capacity, lat_type type,
                                    int source, int tag, bool waits) {
  size_t bytes = 0;
  LAT_TRY(check_buffer(data, capacity, type, source, &m->size, &bytes));
  LAT_TRY(check_pattern(m->request.grid, source, tag));
  if (!prepare(&m->request, data, source, tag)) return LAT_OK;
  trace(&m->request, LAT_TRACE_EXPECT, source, tag, bytes);
  m->request.conclude = conclude_receive;
  if (source == m->request.grid->rank || m->request.grid->size == 1) m->request.give_up = give_up;
  m->capacity = capacity;
  lat_mpi_message room = {data, bytes, MPI_BYTE, source, tag, comm_of(m->request.grid)};
  m->request.done = waits && blocks_in_mpi(m->request.grid, &room);
  if (!m->request.done) return lat_mpi_post(&room, LAT_MPI_RECEIVE, &m->request.mpi);
  MPI_Status status = {.MPI_SOURCE = source, .MPI_TAG = tag};
  conclude_receive(&m->request,
                   MPI_Recv(data, (int)bytes, MPI_BYTE, source, tag, room.comm, &status), &status);
  return LAT_OK;
}

static inline lat_status new_request(lat_grid *grid, lat_request **request) {
  LAT_REQUIRE_SET(request);
  *request = NULL;
  LAT_REQUIRE_SET(grid);
  return lat_request_new(grid, NULL, request);
}

lat_status lat_send_begin(lat_grid *grid, const void *data, size_t count, lat_type type, int dest,
                          int tag, lat_request **request) {
  LAT_CALL(grid);
  LAT_TRY(new_request(grid, request));
  lat_status status = start_send((message *)*request, data, count, type, dest, tag, false);
  if (status != LAT_OK) lat_request_free(request);
  return status;
}

lat_status lat_recv_begin(lat_grid *grid, void *data, size_t capacity, lat_type type, int source,
                          int tag, lat_request **request) {
  LAT_CALL(grid);
  LAT_TRY(new_request(grid, request));
  lat_status status = start_receive((message *)*request, data, capacity, type, source, tag, false);
  if (status != LAT_OK) lat_request_free(request);
  return status;
}

lat_status lat_send(lat_grid *grid, const void *data, size_t count, lat_type type, int dest,
                    int tag) {
  LAT_CALL(grid);
  LAT_REQUIRE_SET(grid);
  message m;
  lat_request_init(&m.request, grid, NULL);
  LAT_TRY(start_send(&m, data, count, type, dest, tag, true));
  return lat_request_finish(&m.request);
}

lat_status lat_recv(lat_grid *grid, void *data, size_t capacity, lat_type type, int source, int tag,
                    lat_message_info *info) {
  LAT_CALL(grid);
  LAT_REQUIRE_SET(grid);
  message m;
  lat_request_init(&m.request, grid, NULL);
  LAT_TRY(start_receive(&m, data, capacity, type, source, tag, true));
  lat_status status = lat_request_finish(&m.request);
  if (info) *info = m.request.info;
  return status;
}

LAT_INLINE lat_status probe(lat_grid *grid, lat_type type, int source, int tag, bool waits,
                            bool *found, lat_message_info *info) {
  LAT_REQUIRE_SET(grid);
  LAT_REQUIRE_SET(found);
  LAT_TRY(lat_check_type(type));
  LAT_TRY(check_pattern(grid, source, tag));
  int flag = 0;
  MPI_Status status;
  for (lat_waiter waiter = {.pace = &grid->pace};; lat_relax_after_progress(&waiter)) {
    LAT_TRY(LAT_MPI(MPI_Iprobe(source, tag, comm_of(grid), &flag, &status)));
    if (flag || !waits) break;
  }
  *found = flag;
  return flag ? describe(&status, lat_element_bytes(type), info) : LAT_OK;
}

lat_status lat_try_probe(lat_grid *grid, lat_type type, int source, int tag, bool *found,
                         lat_message_info *info) {
  LAT_CALL(grid);
  return probe(grid, type, source, tag, false, found, info);
}

lat_status lat_probe(lat_grid *grid, lat_type type, int source, int tag, lat_message_info *info) {
  LAT_CALL(grid);
  bool found = false;
  return probe(grid, type, source, tag, true, &found, info);
}
