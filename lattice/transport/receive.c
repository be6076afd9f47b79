/* A tagged receive. */
#include "lattice/transport/endpoints.h"

#include <stdlib.h>

/* A payload that is too long is copied nowhere. */
static void learn_size(lat_operation *receive) {
  size_t bytes = receive->sent_bytes = receive->cell->bytes;
  receive->buffer.payload.bytes = bytes <= receive->buffer.capacity ? bytes : 0;
}

/* Whether a receive that comes first asks the sender to copy straight into its shared buffer. It
 * does for a small message too, since that takes no more steps than a slot would. */
static bool wants_push(const lat_operation *receive) {
  return receive->ref && (!receive->packs || !receive->tuner);
}

static void receive_first(lat_operation *receive) {
  lat_cell *cell = receive->cell;
  cell->capacity = receive->buffer.capacity;
  cell->target = receive->ref;
  bool has_slot = receive->packs && !wants_push(receive) &&
                  (cell->capacity <= LAT_INLINE_BYTES || lat_take_slot(receive, &cell->target));
  cell->destination = has_slot ? LAT_TO_SLOT : receive->ref ? LAT_TO_BUFFER : LAT_TO_MPI;
  receive->holds_cell = cell->destination == LAT_TO_MPI;
  lat_set_state(&receive->message, LAT_POSTED);
  receive->stage = LAT_IN_CELL;
  if (receive->holds_cell) lat_receive_by_mpi(receive);
}

static void follow_to_mpi(lat_operation *receive) {
  lat_set_state(&receive->message, LAT_FINISHED);
  receive->stage = LAT_DONE;
  if (receive->sent_bytes > receive->buffer.capacity) {
    receive->scratch = malloc(receive->sent_bytes); /* so that the sender can finish */
    if (!receive->scratch) return;
  }
  lat_receive_by_mpi(receive);
}

static void receive_second(lat_operation *receive) {
  lat_message *message = &receive->message;
  lat_state state = lat_get_state(message);
  receive->stage = LAT_IN_CELL;
  learn_size(receive);
  if (state == LAT_IN_MPI) follow_to_mpi(receive);
  if (state != LAT_OFFERED) return;
  if (receive->ref && message->payload->bytes) {
    receive->cell->target = receive->ref;
    lat_claim(message, state, LAT_ACCEPTED);
  } else if (lat_pull(message, state, &receive->cell->source)) { /* it cannot push to this buffer */
    receive->stage = LAT_DONE;
  }
}

/* With `must`, the receive is sure to get a place: in the cell, or in MPI. Without it, the receive
 * may leave the cell alone, and try again later. */
static void match(lat_operation *receive, bool must) {
  switch (lat_match(receive, must || wants_push(receive), must)) {
  case LAT_FIRST: receive_first(receive); break;
  case LAT_SECOND: receive_second(receive); break;
  case LAT_OVERFLOWED: lat_receive_by_mpi(receive); break;
  case LAT_NOT_YET: receive->stage = LAT_UNMATCHED;
  }
}

void lat_start_receive(lat_operation *receive) {
  receive->stage = LAT_DONE;
  receive->status = LAT_OK;
  receive->sent_bytes = 0;
  receive->buffer.sent_bytes = &receive->sent_bytes;
  receive->scratch = NULL;
  receive->overflowed = receive->holds_cell = false;
  receive->tuner = NULL;
  if (receive->route == LAT_ROUTE_MPI) {
    lat_choose_packer(receive);
    lat_receive_by_mpi(receive);
  }
  if (receive->route == LAT_ROUTE_SELF) lat_receive_from_self(receive);
  if (receive->route != LAT_ROUTE_SHARED) return;
  lat_choose_protocol(receive, false);
  /* A blocking receive of a small message does not look at the cell yet. Reading it just before the
   * sender writes it would move its cache line between the cores twice. Nor need it claim the cell,
   * since it keeps polling, and so can follow whichever protocol the sender chooses. */
  if (receive->waits && receive->packs && receive->buffer.capacity <= LAT_INLINE_BYTES)
    receive->stage = LAT_UNMATCHED;
  else
    match(receive, !receive->waits);
}

/* A pushed payload is still in the sender's cache, and the program is about to read it. */
static void prefetch_pushed(const lat_buffer *buffer) {
  for (size_t at = 0; at < buffer->payload.bytes && at < LAT_PREFETCHED_BYTES; at += LAT_LINE)
    __builtin_prefetch(buffer->data + at);
}

static void advance_in_cell(lat_operation *receive) {
  lat_cell *cell = receive->cell;
  lat_state state = lat_get_state(&receive->message);
  if (state == LAT_POSTED || state == LAT_FILLING) return;
  learn_size(receive);
  const char *slot = state == LAT_READY && receive->buffer.payload.bytes > LAT_INLINE_BYTES
                         ? lat_arena_at(&receive->buffer.grid->arena, cell->source)
                         : cell->data;
  if (!lat_advance_arrival(&receive->message, state, &cell->source, slot)) return;
  if (state == LAT_DELIVERED) prefetch_pushed(&receive->buffer);
  if (!lat_is_offered(state)) lat_set_state(&receive->message, LAT_FINISHED);
  receive->stage = LAT_DONE;
}

static void advance_in_mpi(lat_operation *receive) {
  if (!lat_test_mpi_receive(receive)) return;
  receive->stage = LAT_DONE;
  free(receive->scratch);
  if (receive->overflowed) {
    lat_end_overflow(receive->cell);
  } else if (receive->holds_cell && lat_get_state(&receive->message) == LAT_IN_MPI) {
    learn_size(receive);
    lat_set_state(&receive->message, LAT_FINISHED);
  }
}

void lat_advance_receive(lat_operation *receive) {
  if (receive->tuner) receive->tuner->in_round = false;
  if (receive->stage == LAT_UNMATCHED) {
    lat_prefetch_next_cell(receive, false);
    match(receive, false);
  }
  if (receive->stage == LAT_IN_CELL) advance_in_cell(receive);
  if (receive->stage == LAT_WITH_MPI) advance_in_mpi(receive);
}
