/* lat_send_to_recv_from: a send and a receive under one request. */
#include "lattice/exchange/half.h"
#include "lattice/observe/call.h"
#include "lattice/transport/endpoints.h"

#include <latcomm/exchange.h>

typedef struct {
  lat_request request;
  lat_half send, receive;
} exchange;
_Static_assert(sizeof(exchange) <= LAT_REQUEST_BYTES, "fits a request");

static bool advance(lat_request *request) {
  exchange *e = (exchange *)request;
  request->polls_mpi = false;
  bool sent = lat_half_advance(&e->send, true, request);
  return lat_half_advance(&e->receive, false, request) && sent;
}

static void give_up(lat_request *request) { lat_half_give_up(&((exchange *)request)->receive); }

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

static inline lat_status start(exchange *e, const void *send, int dest, void *recv, int source,
                               size_t bytes, int tag, bool waits) {
  lat_grid *grid = e->request.grid;
  lat_operation *out = &e->send.operation, *in = &e->receive.operation;
  e->request.buffers[0] = send;
  e->request.buffers[1] = recv;
  lat_buffer_init(&out->buffer, grid, send, bytes);
  lat_buffer_init(&in->buffer, grid, recv, bytes);
  out->peer = dest;
  in->peer = source;
  lat_choose_copier(out);
  lat_choose_copier(in);
  e->request.awaited_tag = out->tag = in->tag = tag;
  out->waits = in->waits = waits;
  out->fits = false;
  e->receive.accepts_shorter = false;
  if (source == grid->rank) e->request.give_up = give_up;
  LAT_TRY(lat_choose_route(out, true));
  LAT_TRY(lat_choose_route(in, false));
  lat_half_start(&e->receive, false, &e->request);
  lat_half_start(&e->send, true, &e->request);
  return LAT_OK;
}

static bool is_off_node(const lat_grid *grid, int peer) {
  return peer == MPI_PROC_NULL || lat_route_to(grid, peer) == LAT_ROUTE_MPI;
}

static lat_status exchange_in_mpi(lat_grid *grid, lat_mpi_message out, void *recv, int source) {
  lat_guard *guard = NULL;
  size_t bytes = out.bytes, got = 0;
  if (out.peer == MPI_PROC_NULL) out.bytes = 0;
  LAT_TRY(lat_mpi_guard(grid, &out, &guard));
  MPI_Status status;
  int code = MPI_Sendrecv(out.data, lat_mpi_count(&out), out.type, out.peer, out.tag, recv,
                          source == MPI_PROC_NULL ? 0 : (int)bytes, MPI_BYTE, source, out.tag,
                          out.comm, &status);
  lat_guard_release(guard);
  if (out.peer != MPI_PROC_NULL) lat_count_sent(grid, LAT_BY_MPI, bytes);
  LAT_TRY(lat_mpi_received(code, &status, &got));
  return got == bytes || source == MPI_PROC_NULL ? LAT_OK
                                                 : lat_size_mismatch(bytes, got, source, out.tag);
}

lat_status lat_send_to_recv_from(lat_grid *grid, const void *send, int dest, void *recv, int source,
                                 size_t bytes, int tag) {
  LAT_CALL(grid);
  LAT_TRY(check(grid, send, dest, recv, source, bytes, tag));
  if (lat_may_block_in_mpi(grid, bytes) && is_off_node(grid, dest) && is_off_node(grid, source))
    return exchange_in_mpi(
        grid,
        (lat_mpi_message){(void *)send, bytes, MPI_BYTE, dest, tag, grid->comms[LAT_COMM_EXCHANGE]},
        recv, source);
  exchange e;
  lat_request_init(&e.request, grid, advance);
  LAT_TRY(start(&e, send, dest, recv, source, bytes, tag, true));
  return lat_request_finish(&e.request);
}

lat_status lat_send_to_recv_from_begin(lat_grid *grid, const void *send, int dest, void *recv,
                                       int source, size_t bytes, int tag, lat_request **request) {
  LAT_CALL(grid);
  LAT_REQUIRE_SET(request);
  *request = NULL;
  LAT_TRY(check(grid, send, dest, recv, source, bytes, tag));
  LAT_TRY(lat_request_new(grid, advance, request));
  lat_status status = start((exchange *)*request, send, dest, recv, source, bytes, tag, false);
  if (status != LAT_OK) lat_request_free(request);
  return status;
}

lat_status lat_send_to_recv_from_complete(lat_request **requests, size_t count) {
  LAT_CALL_ON(requests && count && *requests, (*requests)->grid);
  return lat_wait_all(requests, count, NULL);
}
