/* What an exchange does besides moving bytes, when the grid is checked or traced. A checksum goes
 * by MPI beside each message, under the same tag. */
#include "lattice/core/bulk.h"
#include "lattice/exchange/exchange.h"
#include "lattice/grid/grid.h"

static void trace(const lat_exchange *exchange, lat_trace_event receiving,
                  lat_trace_event sending) {
  lat_trace *trace = exchange->request.grid->observer.trace;
  if (!trace) return;
  lat_trace_message(trace, receiving, LAT_TRACE_EXCHANGES, exchange, exchange->source,
                    exchange->tag, exchange->bytes);
  lat_trace_message(trace, sending, LAT_TRACE_EXCHANGES, exchange, exchange->dest, exchange->tag,
                    exchange->bytes);
}

lat_status lat_exchange_watch_start(lat_exchange *exchange) {
  lat_grid *grid = exchange->request.grid;
  MPI_Comm comm = grid->comms[LAT_COMM_CHECKSUMS];
  exchange->digest_recv = MPI_REQUEST_NULL;
  trace(exchange, LAT_TRACE_EXPECT, LAT_TRACE_SEND);
  if (!grid->observer.checking) return LAT_OK;
  if (exchange->source != MPI_PROC_NULL)
    LAT_TRY(lat_irecv_bytes(&exchange->their_digest, sizeof(int64_t), exchange->source,
                            exchange->tag, comm, &exchange->digest_recv));
  if (exchange->dest == MPI_PROC_NULL) return LAT_OK;
  exchange->sent_digest = lat_digest(0, exchange->send, exchange->bytes);
  return lat_send_detached(grid, &exchange->sent_digest, sizeof(int64_t), exchange->dest,
                           exchange->tag, comm);
}

static lat_status fault(const lat_exchange *exchange, const char *before, int peer,
                        const char *after) {
  char direction[LAT_MAX_DIMS + 1];
  lat_direction_of(exchange->request.grid, peer, direction);
  return LAT_FAIL(LAT_ERR_CHECK, "rank %d: the message %s rank %d (tag %d, direction %s) %s",
                  exchange->request.grid->rank, before, peer, exchange->tag, direction, after);
}

static lat_status check(const lat_exchange *exchange) {
  if (exchange->dest != MPI_PROC_NULL &&
      exchange->sent_digest != lat_digest(0, exchange->send, exchange->bytes))
    return fault(exchange, "to", exchange->dest, "was changed in flight");
  if (exchange->source != MPI_PROC_NULL &&
      exchange->their_digest != lat_digest(0, exchange->recv, exchange->bytes))
    return fault(exchange, "from", exchange->source, "is corrupt");
  return LAT_OK;
}

bool lat_exchange_watch_end(lat_exchange *exchange) {
  lat_request *request = &exchange->request;
  int done = 0;
  /* After any other failure, the checksum may never have been sent. */
  if (request->status != LAT_OK && request->status != LAT_ERR_MISMATCH &&
      exchange->digest_recv != MPI_REQUEST_NULL)
    MPI_Cancel(&exchange->digest_recv);
  if (MPI_Test(&exchange->digest_recv, &done, MPI_STATUS_IGNORE) == MPI_SUCCESS && !done)
    return false;
  if (request->grid->observer.checking && request->status == LAT_OK)
    request->status = check(exchange);
  trace(exchange, LAT_TRACE_RECEIVED, LAT_TRACE_SENT);
  return true;
}
