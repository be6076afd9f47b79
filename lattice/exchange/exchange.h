/* One send and one receive in flight. */
#ifndef LAT_EXCHANGE_H
#define LAT_EXCHANGE_H

#include "lattice/core/request.h"
#include "lattice/exchange/mailroom.h"

/** What each half is waiting for. */
typedef enum { LAT_SEND_DONE, LAT_SEND_IN_MPI, LAT_SEND_OFFERED } lat_send_stage;
typedef enum {
  LAT_RECV_DONE,
  LAT_RECV_IN_MPI,
  LAT_RECV_UNMATCHED,
  LAT_RECV_ACCEPTED
} lat_recv_stage;

struct lat_exchange {
  lat_request request;
  const void *send;
  void *recv;
  size_t bytes;
  int dest, source, tag;
  lat_send_stage sending;
  lat_recv_stage receiving;
  MPI_Request mpi_send, mpi_recv;
  MPI_Request early_recv; /* of a large message, posted before its record says where it is */

  char last_byte; /* for lat_isend_guarded */
  lat_ticket offer;
  double withdraw_at; /* 0 until the offer is first found unclaimed */

  struct {
    lat_signal *signal;
    lat_ticket_note note;
    double take_at;
  } accepted; /* the peer's offer */

  int64_t sent_digest, their_digest; /* in the checking mode */
  MPI_Request digest_recv;

  lat_mailbox *inbox;
  lat_exchange *next_waiting;
};
_Static_assert(sizeof(lat_exchange) <= LAT_REQUEST_BYTES, "fits a request");

struct lat_parked {
  lat_parked *next;
  lat_record record;
  char body[];
};

/** NULL for a peer that is reached by MPI alone. */
static inline lat_mailbox *lat_mailbox_for(lat_grid *grid, int peer) {
  lat_mailroom *room = &grid->mailroom;
  int index = lat_find_rank(room->peers, room->count, peer);
  return index < 0 ? NULL : &room->boxes[index];
}

/** From where the payload lies, on LAT_COMM_EXCHANGE. */
lat_status lat_send_by_mpi(lat_exchange *exchange);

lat_status lat_mailbox_send(lat_mailbox *box, lat_exchange *exchange);
lat_status lat_advance_offer(lat_exchange *exchange);

void lat_advance_accepted(lat_exchange *exchange);

lat_status lat_mailbox_expect(lat_mailbox *box, lat_exchange *exchange);

/** For a receive that has no record yet: takes the records that have come, for as long as any
 *  receive is waiting. A failure ends this one, and is kept in its status. */
void lat_advance_unmatched(lat_exchange *exchange);

/** Gives a record to the oldest receive with its tag, or parks a copy of it. */
lat_status lat_mailbox_accept(lat_mailbox *box, const lat_record *record, const void *body);

/** Withdraws a receive that has no record yet. */
void lat_mailbox_abandon(lat_exchange *exchange);

lat_status lat_exchange_watch_start(lat_exchange *exchange);

/** Once both halves are done. False while there is more to wait for. */
bool lat_exchange_watch_end(lat_exchange *exchange);

lat_status lat_size_mismatch(const lat_exchange *exchange, size_t sent);

#endif
