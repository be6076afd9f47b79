/* The receiving half of an exchange with a mailbox: matching records, and fetching payloads. */
#include "lattice/core/bulk.h"
#include "lattice/exchange/exchange.h"
#include "lattice/grid/grid.h"

#include <stdlib.h>
#include <string.h>

static void cancel_early_receive(lat_exchange *exchange) {
  if (exchange->early_recv == MPI_REQUEST_NULL) return;
  MPI_Cancel(&exchange->early_recv);
  MPI_Wait(&exchange->early_recv, MPI_STATUS_IGNORE);
}

/* A payload of the wrong size is received too, and dropped, so that its sender can finish. */
static lat_status fetch_by_mpi(lat_exchange *exchange, size_t bytes, int tag, MPI_Comm comm) {
  if (bytes != exchange->bytes)
    return lat_discard(exchange->request.grid, bytes, exchange->source, tag, comm);
  LAT_TRY(lat_irecv_bytes(exchange->recv, bytes, exchange->source, tag, comm, &exchange->mpi_recv));
  exchange->receiving = LAT_RECV_IN_MPI;
  return LAT_OK;
}

/* Asks the sender to copy, which it can if our buffer is shared. */
static bool accept_offer(lat_exchange *exchange, lat_signal *signal, lat_ticket_note note) {
  lat_ref here = lat_arena_ref(&exchange->request.grid->arena, exchange->recv, exchange->bytes);
  *lat_ticket_reply(signal) = here;
  if (!here ||
      !lat_handover_claim(signal, note.serial, LAT_HANDOVER_OFFERED, LAT_HANDOVER_ACCEPTED))
    return false;
  exchange->receiving = LAT_RECV_ACCEPTED;
  exchange->accepted.signal = signal;
  exchange->accepted.note = note;
  exchange->accepted.take_at = 0;
  return true;
}

static void copy_from_sender(lat_exchange *exchange, lat_ref payload) {
  memcpy(exchange->recv, lat_arena_at(&exchange->request.grid->arena, payload), exchange->bytes);
}

void lat_advance_accepted(lat_exchange *exchange) {
  lat_signal *signal = exchange->accepted.signal;
  lat_ticket_note note = exchange->accepted.note;
  lat_handover state = lat_handover_get(signal, note.serial);
  if (state != LAT_HANDOVER_DELIVERED) {
    if (state != LAT_HANDOVER_ACCEPTED ||
        !lat_grace_is_over(&exchange->accepted.take_at, lat_receivers_grace(exchange->bytes)) ||
        !lat_handover_claim(signal, note.serial, state, LAT_HANDOVER_TAKING))
      return;
    copy_from_sender(exchange, note.payload);
  }
  lat_handover_set(signal, note.serial, LAT_HANDOVER_TAKEN);
  exchange->receiving = LAT_RECV_DONE;
}

static lat_status fetch_by_ticket(lat_exchange *exchange, const lat_record *record,
                                  const void *body) {
  lat_ticket_note note;
  memcpy(&note, body, sizeof note);
  lat_signal *signal = lat_pool_signal(exchange->inbox->peer_pool, record->ticket);
  bool offered = record->place == LAT_PAYLOAD_OFFERED, fits = record->bytes == exchange->bytes;
  if (offered && fits && accept_offer(exchange, signal, note)) return LAT_OK;

  lat_status status = LAT_OK;
  if (offered &&
      !lat_handover_claim(signal, note.serial, LAT_HANDOVER_OFFERED, LAT_HANDOVER_TAKING))
    status = fetch_by_mpi(exchange, record->bytes, LAT_TAG_WITHDRAWN + record->ticket,
                          lat_control(exchange->request.grid));
  else if (fits)
    copy_from_sender(exchange, note.payload);
  lat_handover_set(signal, note.serial, LAT_HANDOVER_TAKEN);
  return status;
}

/* Settles the MPI message that a large record comes with, or the receive posted in vain for one. */
static lat_status settle_large(lat_exchange *exchange, const lat_record *record) {
  lat_grid *grid = exchange->request.grid;
  if (record->bytes <= LAT_LARGE_BYTES || exchange->source == grid->rank) {
    cancel_early_receive(exchange);
    return LAT_OK;
  }
  if (exchange->early_recv != MPI_REQUEST_NULL) return LAT_OK;
  return lat_discard(grid, record->place == LAT_PAYLOAD_LARGE ? record->bytes : 0, exchange->source,
                     exchange->tag, grid->comms[LAT_COMM_EXCHANGE]);
}

static lat_status fetch(lat_exchange *exchange, const lat_record *record, const void *body) {
  if (record->bytes > LAT_LARGE_BYTES || exchange->bytes > LAT_LARGE_BYTES)
    LAT_TRY(settle_large(exchange, record));
  switch ((lat_payload_place)record->place) {
  case LAT_PAYLOAD_INLINE:
    if (record->bytes && record->bytes == exchange->bytes)
      memcpy(exchange->recv, body, record->bytes);
    return LAT_OK;
  case LAT_PAYLOAD_SPILLED:
    return fetch_by_mpi(exchange, record->bytes, exchange->tag,
                        exchange->request.grid->comms[LAT_COMM_SPILL]);
  case LAT_PAYLOAD_LARGE: return LAT_OK;
  default: return fetch_by_ticket(exchange, record, body);
  }
}

static void deliver(lat_exchange *exchange, const lat_record *record, const void *body) {
  exchange->receiving = LAT_RECV_DONE;
  lat_status status = fetch(exchange, record, body);
  if (status == LAT_OK && record->bytes != exchange->bytes)
    status = lat_size_mismatch(exchange, record->bytes);
  lat_keep_failure(&exchange->request.status, status);
}

static void unlink_waiting(lat_mailbox *box, lat_exchange **link) {
  *link = (*link)->next_waiting;
  if (!*link) box->waiting_end = link;
}

lat_status lat_mailbox_accept(lat_mailbox *box, const lat_record *record, const void *body) {
  for (lat_exchange **link = &box->waiting; *link; link = &(*link)->next_waiting) {
    lat_exchange *exchange = *link;
    if (exchange->tag != record->tag) continue;
    unlink_waiting(box, link);
    deliver(exchange, record, body);
    return LAT_OK;
  }
  size_t body_bytes = record->place == LAT_PAYLOAD_INLINE ? record->bytes : sizeof(lat_ticket_note);
  lat_parked *parked = malloc(sizeof *parked + body_bytes);
  if (!parked) return LAT_OUT_OF_MEMORY("a message that came before its receive");
  *parked = (lat_parked){.record = *record};
  if (body_bytes) memcpy(parked->body, body, body_bytes);
  *box->parked_end = parked;
  box->parked_end = &parked->next;
  return LAT_OK;
}

lat_status lat_mailbox_expect(lat_mailbox *box, lat_exchange *exchange) {
  lat_grid *grid = exchange->request.grid;
  exchange->inbox = box;
  if (exchange->bytes > LAT_LARGE_BYTES && box->peer != grid->rank)
    LAT_TRY(lat_irecv_bytes(exchange->recv, exchange->bytes, box->peer, exchange->tag,
                            grid->comms[LAT_COMM_EXCHANGE], &exchange->early_recv));

  for (lat_parked **link = &box->parked; *link; link = &(*link)->next) {
    lat_parked *parked = *link;
    if (parked->record.tag != exchange->tag) continue;
    *link = parked->next;
    if (!*link) box->parked_end = link;
    deliver(exchange, &parked->record, parked->body);
    free(parked);
    return LAT_OK;
  }
  exchange->receiving = LAT_RECV_UNMATCHED;
  exchange->next_waiting = NULL;
  *box->waiting_end = exchange;
  box->waiting_end = &exchange->next_waiting;
  return LAT_OK;
}

void lat_mailbox_abandon(lat_exchange *exchange) {
  lat_exchange **link = &exchange->inbox->waiting;
  while (*link && *link != exchange) link = &(*link)->next_waiting;
  if (*link) unlink_waiting(exchange->inbox, link);
  cancel_early_receive(exchange);
  exchange->receiving = LAT_RECV_DONE;
}

static const lat_record *next_in_ring(const lat_mailbox *box) {
  const lat_record *record = lat_ring_front(&box->in);
  return record && record->sequence == box->taken ? record : NULL;
}

static lat_status take_overflowed(lat_grid *grid, lat_mailbox *box, bool *taken) {
  /* MPI is asked only when there is something: it is slow, and may yield the core. */
  if (lat_signal_get(&box->in.ring->diverted) <= box->overflows_taken) return LAT_OK;
  int found = 0;
  LAT_TRY(LAT_MPI(
      MPI_Iprobe(box->peer, LAT_TAG_OVERFLOW, lat_control(grid), &found, MPI_STATUS_IGNORE)));
  /* The ring again: what was written there before this record was sent is visible by now. */
  *taken = found && !next_in_ring(box);
  if (!*taken) return LAT_OK;
  struct {
    lat_record record;
    char body[LAT_INLINE_BYTES];
  } cell;
  LAT_TRY(LAT_MPI(MPI_Recv(&cell, sizeof cell, MPI_BYTE, box->peer, LAT_TAG_OVERFLOW,
                           lat_control(grid), MPI_STATUS_IGNORE)));
  box->taken++;
  box->overflows_taken++;
  return lat_mailbox_accept(box, &cell.record, cell.body);
}

static lat_status take_records(lat_grid *grid, lat_mailbox *box) {
  while (box->waiting && box->in.ring) {
    const lat_record *record = next_in_ring(box);
    if (record) {
      LAT_TRY(lat_mailbox_accept(box, record, record + 1));
      lat_ring_pop(&box->in);
      box->taken++;
      continue;
    }
    bool taken = false;
    LAT_TRY(take_overflowed(grid, box, &taken));
    if (!taken) break;
  }
  return LAT_OK;
}

void lat_advance_unmatched(lat_exchange *exchange) {
  lat_status status = take_records(exchange->request.grid, exchange->inbox);
  if (status == LAT_OK) return;
  if (exchange->receiving == LAT_RECV_UNMATCHED) lat_mailbox_abandon(exchange);
  lat_keep_failure(&exchange->request.status, status);
}
