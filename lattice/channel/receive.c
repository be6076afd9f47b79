/* A tagged receive. */
#include "lattice/channel/endpoints.h"

#include <stdlib.h>

/* Where a sender could push, if that is worth it. */
static lat_ref target_of(const lat_operation *receive) {
  return receive->buffer.capacity > LAT_INLINE_BYTES &&
                 lat_may_use(receive->buffer.grid, LAT_RENDEZVOUS)
             ? lat_buffer_ref(&receive->buffer)
             : 0;
}

/* A payload that is too long is copied nowhere. */
static void learn_size(lat_operation *receive) {
  size_t bytes = receive->sent_bytes = receive->cell->bytes;
  receive->buffer.payload.bytes = bytes <= receive->buffer.capacity ? bytes : 0;
}

static void receive_first(lat_operation *receive, lat_ref target) {
  lat_cell *cell = receive->cell;
  cell->capacity = receive->buffer.capacity;
  cell->target = target;
  bool has_slot = !target && lat_may_use(receive->buffer.grid, LAT_EAGER) &&
                  (cell->capacity <= LAT_INLINE_BYTES || lat_take_slot(receive, &cell->target));
  cell->destination = target ? LAT_TO_BUFFER : has_slot ? LAT_TO_SLOT : LAT_TO_MPI;
  lat_set_state(&receive->message, LAT_POSTED);
  receive->stage = LAT_IN_CELL;
  if (target || has_slot) return;
  receive->cell_tag = lat_tag_of_cell(receive);
  lat_receive_by_mpi(receive);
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

static void receive_second(lat_operation *receive, lat_ref target) {
  lat_message *message = &receive->message;
  lat_state state = lat_get_state(message);
  receive->stage = LAT_IN_CELL;
  learn_size(receive);
  if (state == LAT_IN_MPI) follow_to_mpi(receive);
  if (state != LAT_OFFERED) return;
  if (target && message->payload->bytes) {
    receive->cell->target = target;
    lat_claim(message, state, LAT_ACCEPTED);
  } else if (lat_pull(message, state, &receive->cell->source)) { /* the sender could not finish */
    receive->stage = LAT_DONE;
  }
}

/* A receive that waits needs no slot of its own, since it will be there for whatever comes. */
static void match(lat_operation *receive) {
  lat_ref target = target_of(receive);
  switch (lat_match(receive, !receive->waits || target, !receive->waits)) {
  case LAT_FIRST: receive_first(receive, target); break;
  case LAT_SECOND: receive_second(receive, target); break;
  case LAT_DIVERTED: lat_receive_by_mpi(receive); break;
  case LAT_NOT_YET: receive->stage = LAT_UNMATCHED;
  }
}

void lat_start_receive(lat_operation *receive) {
  receive->stage = LAT_DONE;
  receive->status = LAT_OK;
  receive->sent_bytes = 0;
  receive->buffer.sent_bytes = &receive->sent_bytes;
  receive->scratch = NULL;
  receive->diverted = false;
  receive->cell_tag = 0;
  if (receive->peer == MPI_PROC_NULL) return;
  if (receive->peer == receive->buffer.grid->rank) {
    lat_receive_from_self(receive);
    return;
  }
  receive->status = lat_find_table(receive, false);
  if (!receive->table && receive->status == LAT_OK) lat_receive_by_mpi(receive);
  if (!receive->table) return;
  /* A look at the cell just before the sender writes it would make its line cross twice. */
  if (receive->waits && receive->buffer.capacity <= LAT_INLINE_BYTES)
    receive->stage = LAT_UNMATCHED;
  else
    match(receive);
}

static void advance_in_cell(lat_operation *receive) {
  lat_cell *cell = receive->cell;
  lat_state state = lat_get_state(&receive->message);
  if (state == LAT_POSTED || state == LAT_FILLING) return;
  learn_size(receive);
  const char *slot = state == LAT_READY && cell->bytes > LAT_INLINE_BYTES
                         ? lat_arena_at(&receive->buffer.grid->arena, cell->source)
                         : cell->data;
  if (!lat_advance_arrival(&receive->message, state, &cell->source, slot)) return;
  if (!lat_is_offered(state)) lat_set_state(&receive->message, LAT_FINISHED);
  receive->stage = LAT_DONE;
}

/* The sender has found the receive posted to MPI, but has a shared buffer to offer. */
static bool pull_instead(lat_operation *receive) {
  lat_message *message = &receive->message;
  if (lat_get_state(message) != LAT_OFFERED || !lat_claim(message, LAT_OFFERED, LAT_PULLING))
    return false;
  lat_cancel_mpi_receive(receive);
  learn_size(receive);
  lat_finish_pull(message, &receive->cell->source);
  receive->stage = LAT_DONE;
  return true;
}

static void advance_in_mpi(lat_operation *receive) {
  if ((receive->cell_tag && pull_instead(receive)) || !lat_test_mpi_receive(receive)) return;
  receive->stage = LAT_DONE;
  free(receive->scratch);
  if (receive->diverted) {
    lat_end_diversion(receive->cell);
  } else if (receive->cell_tag && lat_get_state(&receive->message) == LAT_IN_MPI) {
    learn_size(receive);
    lat_set_state(&receive->message, LAT_FINISHED);
  }
}

void lat_advance_receive(lat_operation *receive) {
  if (receive->stage == LAT_UNMATCHED) match(receive);
  if (receive->stage == LAT_IN_CELL) advance_in_cell(receive);
  if (receive->stage == LAT_WITH_MPI) advance_in_mpi(receive);
}
