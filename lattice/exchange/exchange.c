/* lat_send_to_recv_from: starts each half by mailbox or by MPI, and sees both to their end. */
#include "lattice/exchange/exchange.h"

#include "lattice/core/overrun.h"
#include "lattice/observe/call.h"

#include <latcomm/exchange.h>
#include <stdio.h>

static lat_status size_mismatch(const lat_exchange *exchange, const char *sent) {
  return LAT_FAIL(LAT_ERR_MISMATCH, "bytes is %zu, but rank %d sent %s with tag %d",
                  exchange->bytes, exchange->source, sent, exchange->tag);
}

lat_status lat_size_mismatch(const lat_exchange *exchange, size_t sent) {
  char text[24];
  snprintf(text, sizeof text, "%zu", sent);
  return size_mismatch(exchange, text);
}

static void note(lat_exchange *exchange, lat_status status) {
  lat_keep_failure(&exchange->request.status, status);
}

static lat_status advance_mpi_receive(lat_exchange *exchange) {
  int done = 0;
  MPI_Status received;
  int code = lat_test_receive(&exchange->mpi_recv, &done, &received);
  if (!done && code == MPI_SUCCESS) return LAT_OK;
  exchange->receiving = LAT_RECV_DONE;
  if (lat_error_is(code, MPI_ERR_TRUNCATE)) return size_mismatch(exchange, "more");
  LAT_TRY(lat_mpi_status(code, "MPI_Test"));
  size_t bytes = lat_status_bytes(&received);
  return bytes == exchange->bytes ? LAT_OK : lat_size_mismatch(exchange, bytes);
}

/* The record has already told whether the sizes match. */
static lat_status advance_early_receive(lat_exchange *exchange) {
  int done = 0;
  int code = lat_test_receive(&exchange->early_recv, &done, MPI_STATUS_IGNORE);
  if (code != MPI_SUCCESS) exchange->early_recv = MPI_REQUEST_NULL;
  return exchange->request.status == LAT_OK ? lat_mpi_status(code, "MPI_Test") : LAT_OK;
}

static bool is_watched(const lat_grid *grid) {
  return grid->observer.checking || grid->observer.trace;
}

static bool advance(lat_request *request) {
  lat_exchange *exchange = (lat_exchange *)request;
  if (exchange->receiving == LAT_RECV_UNMATCHED) lat_advance_unmatched(exchange);
  bool early =
      exchange->receiving != LAT_RECV_UNMATCHED && exchange->early_recv != MPI_REQUEST_NULL;
  request->polls_mpi =
      early || exchange->receiving == LAT_RECV_IN_MPI || exchange->sending == LAT_SEND_IN_MPI;
  if (early) note(exchange, advance_early_receive(exchange));
  if (exchange->receiving == LAT_RECV_IN_MPI) note(exchange, advance_mpi_receive(exchange));
  if (exchange->sending == LAT_SEND_IN_MPI &&
      lat_mpi_is_done(&exchange->mpi_send, &request->status))
    exchange->sending = LAT_SEND_DONE;
  if (exchange->sending == LAT_SEND_OFFERED) note(exchange, lat_advance_offer(exchange));
  if (exchange->receiving == LAT_RECV_ACCEPTED) lat_advance_accepted(exchange);
  bool received = exchange->receiving == LAT_RECV_DONE && exchange->early_recv == MPI_REQUEST_NULL;
  request->awaited = received ? exchange->dest : exchange->source;
  return received && exchange->sending == LAT_SEND_DONE &&
         (!is_watched(request->grid) || lat_exchange_watch_end(exchange));
}

static lat_status start_receive(lat_exchange *exchange) {
  lat_grid *grid = exchange->request.grid;
  if (exchange->source == MPI_PROC_NULL) return LAT_OK;
  exchange->request.info = (lat_message_info){exchange->source, exchange->tag, exchange->bytes};
  lat_mailbox *box = lat_mailbox_for(grid, exchange->source);
  if (box) return lat_mailbox_expect(box, exchange);
  LAT_TRY(lat_irecv_bytes(exchange->recv, exchange->bytes, exchange->source, exchange->tag,
                          grid->comms[LAT_COMM_EXCHANGE], &exchange->mpi_recv));
  exchange->receiving = LAT_RECV_IN_MPI;
  return LAT_OK;
}

static lat_status start_send(lat_exchange *exchange) {
  lat_grid *grid = exchange->request.grid;
  if (exchange->dest == MPI_PROC_NULL) return LAT_OK;
  lat_mailbox *box = lat_mailbox_for(grid, exchange->dest);
  return box ? lat_mailbox_send(box, exchange) : lat_send_by_mpi(exchange);
}

static lat_status check(const lat_grid *grid, const void *send, int dest, const void *recv,
                        int source, size_t bytes, int tag) {
  LAT_REQUIRE_SET(grid);
  LAT_TRY(lat_check_peer(grid, "dest", dest));
  LAT_TRY(lat_check_peer(grid, "source", source));
  LAT_TRY(lat_check_tag(tag));
  LAT_TRY(lat_multiply_sizes(1, bytes, "bytes", &bytes));
  size_t sent = dest == MPI_PROC_NULL ? 0 : bytes, received = source == MPI_PROC_NULL ? 0 : bytes;
  LAT_REQUIRE(send || !sent, "send is NULL");
  LAT_REQUIRE(recv || !received, "recv is NULL");
  LAT_REQUIRE(!lat_ranges_overlap(send, sent, recv, received), "send and recv overlap");
  return LAT_OK;
}

/* A failure is kept for the completion, since the other half may by then be under way. */
static void start(lat_exchange *exchange, const void *send, int dest, void *recv, int source,
                  size_t bytes, int tag) {
  exchange->request.buffers[0] = exchange->send = send;
  exchange->request.buffers[1] = exchange->recv = recv;
  exchange->bytes = bytes;
  exchange->dest = dest;
  exchange->source = source;
  exchange->request.awaited_tag = exchange->tag = tag;
  exchange->sending = LAT_SEND_DONE;
  exchange->receiving = LAT_RECV_DONE;
  exchange->early_recv = MPI_REQUEST_NULL;
  if (is_watched(exchange->request.grid)) note(exchange, lat_exchange_watch_start(exchange));
  note(exchange, start_receive(exchange));
  note(exchange, start_send(exchange));
}

lat_status lat_send_to_recv_from(lat_grid *grid, const void *send, int dest, void *recv, int source,
                                 size_t bytes, int tag) {
  LAT_CALL(grid);
  LAT_TRY(check(grid, send, dest, recv, source, bytes, tag));
  lat_exchange exchange;
  lat_request_init(&exchange.request, grid, advance);
  start(&exchange, send, dest, recv, source, bytes, tag);
  if (source == grid->rank && exchange.receiving == LAT_RECV_UNMATCHED) {
    lat_mailbox_abandon(&exchange);
    note(&exchange, LAT_FAIL(LAT_ERR_STATE,
                             "source is this rank, which has sent itself nothing "
                             "with tag %d: the call could never return",
                             tag));
  }
  return lat_request_finish(&exchange.request);
}

lat_status lat_send_to_recv_from_begin(lat_grid *grid, const void *send, int dest, void *recv,
                                       int source, size_t bytes, int tag, lat_request **request) {
  LAT_CALL(grid);
  LAT_REQUIRE_SET(request);
  *request = NULL;
  LAT_TRY(check(grid, send, dest, recv, source, bytes, tag));
  LAT_TRY(lat_request_new(grid, advance, request));
  start((lat_exchange *)*request, send, dest, recv, source, bytes, tag);
  return LAT_OK;
}

lat_status lat_send_to_recv_from_complete(lat_request **requests, size_t count) {
  LAT_CALL_ON(requests && count && *requests, (*requests)->grid);
  return lat_wait_all(requests, count, NULL);
}
