/* The sending half of an exchange. */
#include "lattice/core/overrun.h"
#include "lattice/exchange/exchange.h"
#include "lattice/grid/grid.h"
#include "shm/memory/copy.h"

#include <string.h>

/* An offer costs a few cache-line crossings and saves a copy. */
#define LEAST_OFFERED_BYTES ((size_t)128 << 10)

/* Long enough that withdrawing, which copies to fresh memory, adds little to the wait. */
static double patience(size_t bytes) { return 200e-6 + (double)bytes * 2e-9; }

lat_status lat_send_by_mpi(lat_exchange *exchange) {
  lat_grid *grid = exchange->request.grid;
  bool to_self = false; /* a rank always has a mailbox for itself */
  LAT_TRY(lat_isend_guarded(exchange->send, exchange->bytes, &exchange->last_byte, exchange->dest,
                            to_self, exchange->tag, grid->comms[LAT_COMM_EXCHANGE],
                            &exchange->mpi_send));
  exchange->sending = LAT_SEND_IN_MPI;
  grid->traffic.mpi_bytes += exchange->bytes;
  return LAT_OK;
}

static bool issue_ticket(lat_grid *grid, size_t bytes, lat_record *record, lat_ticket *ticket) {
  if (!lat_pool_issue(&grid->mailroom.pool, bytes, ticket)) return false;
  record->ticket = (uint8_t)ticket->number;
  return true;
}

static bool try_offer(lat_exchange *exchange, lat_record *record, lat_ticket_note *note) {
  lat_grid *grid = exchange->request.grid;
  if (exchange->bytes < LEAST_OFFERED_BYTES) return false;
  /* The peer's receive buffer is likely to be of the same kind as ours, and must be shared for us
   * to copy into it. */
  if (exchange->source != MPI_PROC_NULL &&
      !lat_arena_ref(&grid->arena, exchange->recv, exchange->bytes))
    return false;
  note->payload = lat_arena_ref(&grid->arena, exchange->send, exchange->bytes);
  if (!note->payload || !issue_ticket(grid, 0, record, &exchange->offer)) return false;
  note->serial = exchange->offer.serial;
  lat_handover_set(exchange->offer.signal, note->serial, LAT_HANDOVER_OFFERED);
  exchange->sending = LAT_SEND_OFFERED;
  exchange->withdraw_at = 0;
  return true;
}

static bool try_pool(lat_exchange *exchange, lat_record *record, lat_ticket_note *note) {
  lat_grid *grid = exchange->request.grid;
  lat_ticket ticket;
  if (!exchange->bytes || !issue_ticket(grid, exchange->bytes, record, &ticket)) return false;
  lat_copy_over(ticket.payload, exchange->send, exchange->bytes);
  *note = (lat_ticket_note){lat_arena_ref(&grid->arena, ticket.payload, 1), ticket.serial};
  grid->traffic.shared_bytes += exchange->bytes;
  return true;
}

/* Puts a payload that is not inline on its way, and says where in the record. */
static lat_status place_payload(lat_exchange *exchange, lat_record *record, lat_ticket_note *note) {
  lat_grid *grid = exchange->request.grid;
  bool large = exchange->bytes > LAT_LARGE_BYTES;
  MPI_Comm comm = grid->comms[large ? LAT_COMM_EXCHANGE : LAT_COMM_SPILL];
  if (try_offer(exchange, record, note)) {
    record->place = LAT_PAYLOAD_OFFERED;
    return large ? lat_send_detached(grid, NULL, 0, exchange->dest, exchange->tag, comm) : LAT_OK;
  }
  if (!large && try_pool(exchange, record, note)) {
    record->place = LAT_PAYLOAD_POOL;
    return LAT_OK;
  }
  record->place = large ? LAT_PAYLOAD_LARGE : LAT_PAYLOAD_SPILLED;
  if (large) return lat_send_by_mpi(exchange);
  grid->traffic.mpi_bytes += exchange->bytes;
  return lat_send_detached(grid, exchange->send, exchange->bytes, exchange->dest, exchange->tag,
                           comm);
}

lat_status lat_mailbox_send(lat_mailbox *box, lat_exchange *exchange) {
  lat_grid *grid = exchange->request.grid;
  lat_record record = {box->sent, (uint16_t)exchange->tag, LAT_PAYLOAD_INLINE, 0, exchange->bytes};
  if (box->peer == grid->rank) return lat_mailbox_accept(box, &record, exchange->send);

  const void *body = exchange->send;
  size_t body_bytes = exchange->bytes;
  lat_ticket_note note = {0};
  if (exchange->bytes > LAT_INLINE_BYTES) {
    LAT_TRY(place_payload(exchange, &record, &note));
    body = &note;
    body_bytes = sizeof note;
  }

  char overflow[LAT_RING_CELL_BYTES];
  char *vacancy = lat_ring_vacancy(&box->out), *cell = vacancy ? vacancy : overflow;
  if (body_bytes) memcpy(cell + sizeof record, body, body_bytes);
  memcpy(cell, &record, sizeof record);
  if (vacancy) {
    lat_ring_push(&box->out);
  } else {
    LAT_TRY(lat_send_detached(grid, overflow, sizeof record + body_bytes, box->peer,
                              LAT_TAG_OVERFLOW, lat_control(grid)));
    lat_signal_count(&box->out.ring->diverted);
    box->overflowed = true;
  }
  if (record.place == LAT_PAYLOAD_INLINE)
    *(vacancy ? &grid->traffic.shared_bytes : &grid->traffic.mpi_bytes) += body_bytes;
  box->sent++;
  return LAT_OK;
}

lat_status lat_advance_offer(lat_exchange *exchange) {
  lat_grid *grid = exchange->request.grid;
  const lat_ticket *offer = &exchange->offer;
  lat_handover state = lat_handover_get(offer->signal, offer->serial);
  bool claims = state == LAT_HANDOVER_ACCEPTED ||
                (state == LAT_HANDOVER_OFFERED &&
                 lat_grace_is_over(&exchange->withdraw_at, patience(exchange->bytes)));
  if (claims ? !lat_handover_claim(offer->signal, offer->serial, state, LAT_HANDOVER_WITHDRAWN)
             : state != LAT_HANDOVER_TAKEN)
    return LAT_OK;
  if (state == LAT_HANDOVER_ACCEPTED) {
    lat_copy_over(lat_arena_at(&grid->arena, *lat_ticket_reply(offer->signal)), exchange->send,
                  exchange->bytes);
    lat_handover_set(offer->signal, offer->serial, LAT_HANDOVER_DELIVERED);
  }
  exchange->sending = LAT_SEND_DONE;
  lat_pool_let_go(&grid->mailroom.pool, offer);
  if (state != LAT_HANDOVER_OFFERED) {
    lat_count_direct(grid, exchange->bytes);
    return LAT_OK;
  }
  grid->traffic.mpi_bytes += exchange->bytes;
  return lat_send_detached(grid, exchange->send, exchange->bytes, exchange->dest,
                           LAT_TAG_WITHDRAWN + offer->number, lat_control(grid));
}
