/* A tagged send. */
#include "lattice/transport/endpoints.h"

/* How long a blocking send waits for an occupied cell before it overflows. A receiver that keeps up
 * frees the cell within this time, which is shorter than a message through MPI would take. */
#define SECONDS_FOR_A_CELL LAT_ROUGHLY(5e-6)

static void sent(lat_operation *send) {
  lat_count_sent(send->buffer.grid, send->message.protocol, send->buffer.capacity);
  send->stage = LAT_DONE;
}

static void send_eagerly(lat_operation *send, char *slot) {
  lat_send_eagerly(&send->message, slot);
  sent(send);
}

/* Needs no guard against overruns. Either the receive is posted and `bytes` fits it, or the
 * receiver will read the size in the cell before it posts. */
static void hand_to_mpi(lat_operation *send, size_t bytes) {
  lat_set_state(&send->message, LAT_IN_MPI);
  lat_send_by_mpi(send, bytes, true);
}

static void send_first(lat_operation *send) {
  lat_cell *cell = send->cell;
  size_t bytes = cell->bytes = send->buffer.capacity;
  bool is_inline = send->packs && bytes <= LAT_INLINE_BYTES;
  char *slot = is_inline ? cell->data : send->packs ? lat_take_slot(send, &cell->source) : NULL;
  if (slot && !is_inline) lat_set_state(&send->message, LAT_FILLING);
  if (slot) {
    send_eagerly(send, slot);
  } else if (send->ref) {
    cell->source = send->ref;
    lat_set_state(&send->message, LAT_OFFERED);
    send->stage = LAT_IN_CELL;
  } else {
    hand_to_mpi(send, bytes);
  }
}

static void send_second(lat_operation *send) {
  lat_cell *cell = send->cell;
  size_t bytes = cell->bytes = send->buffer.capacity;
  bool fits = bytes <= cell->capacity;
  if (cell->destination == LAT_TO_MPI) {
    hand_to_mpi(send, fits ? bytes : 0);
  } else if (!fits) {
    lat_set_state(&send->message, LAT_DELIVERED); /* the receiver finds the size, and no payload */
    send->stage = LAT_DONE;
  } else if (bytes <= LAT_INLINE_BYTES) {
    send_eagerly(send, cell->data);
  } else if (cell->destination == LAT_TO_SLOT) {
    cell->source = cell->target;
    send_eagerly(send, lat_arena_at(&send->buffer.grid->arena, cell->source));
  } else {
    lat_push(&send->message, &cell->target);
    sent(send);
  }
}

static void send_overflowed(lat_operation *send) {
  send->synchronous = lat_finds_long_queue(send);
  lat_send_by_mpi(send, send->buffer.capacity, false);
}

static void match(lat_operation *send, bool overflows) {
  lat_arrival arrival = lat_match(send, true, overflows);
  send->buffer.sent_bytes = &send->cell->bytes;
  switch (arrival) {
  case LAT_FIRST: send_first(send); break;
  case LAT_SECOND: send_second(send); break;
  case LAT_OVERFLOWED: send_overflowed(send); break;
  case LAT_NOT_YET: send->stage = LAT_UNMATCHED;
  }
  /* A sender that came first will probably do so again, so it prefetches its next cell. It does so
   * only for a message of one cache line: fetching more delays this message by more than the next
   * one gains. */
  if (arrival == LAT_FIRST && send->buffer.capacity <= LAT_LINE - offsetof(lat_cell, data))
    lat_prefetch_next_cell(send, true);
}

void lat_start_send(lat_operation *send) {
  send->stage = LAT_DONE;
  send->status = LAT_OK;
  send->synchronous = false;
  send->tuner = NULL;
  send->scratch = NULL;
  if (send->route == LAT_ROUTE_MPI) {
    lat_choose_packer(send);
    lat_send_by_mpi(send, send->buffer.capacity, false);
  }
  if (send->route == LAT_ROUTE_SELF) lat_send_to_self(send);
  if (send->route != LAT_ROUTE_SHARED) return;
  send->message.deadline = 0;
  lat_choose_protocol(send, true);
  match(send, !send->waits);
}

static void advance_offer(lat_operation *send) {
  lat_message *message = &send->message;
  lat_state state = lat_get_state(message);
  if (lat_advance_offer(message, state, state == LAT_ACCEPTED ? &send->cell->target : NULL, NULL))
    sent(send);
}

void lat_advance_send(lat_operation *send) {
  if (send->tuner) send->tuner->in_round = false;
  switch (send->stage) {
  case LAT_UNMATCHED: match(send, lat_has_waited(&send->message, SECONDS_FOR_A_CELL)); break;
  case LAT_IN_CELL: advance_offer(send); break;
  case LAT_DONE: break;
  case LAT_QUEUED: lat_detach_from_self(send); break;
  case LAT_WITH_MPI:
    if (lat_test_mpi_send(send)) send->stage = LAT_DONE;
  }
}
