/* Whether a message may go by a direct copy, by a datatype or through a buffer. */
#include "stencil/engine/legs.h"

/* Writing into the peer's arrays saves a copy, but costs a few more cache-line crossings. Between
 * distant cores it pays only for runs long enough to replace whole lines without fetching them, so
 * shorter ones need a trial. */
#define LEAST_DIRECT_BYTES ((size_t)64 << 10)
#define LEAST_TRIED_RUN ((size_t)128)
#define LEAST_UNTRIED_RUN LAT_LEAST_STRING_COPY

/* From here on, the two copies of a whole message crowd the shared cache. */
#define LEAST_DEFERRED_BYTES ((size_t)2 << 20)

/* Where MPI, which packs as it sends, may beat packing first. */
#define LEAST_TYPED_BYTES ((size_t)4 << 10)
#define LEAST_TYPED_RUN ((size_t)128)

size_t lat_note_bytes(const lat_plan_desc *desc, const lat_message *message) {
  if (message->in[LAT_FORWARD].bytes < LEAST_DIRECT_BYTES &&
      message->out[LAT_FORWARD].bytes < LEAST_DIRECT_BYTES)
    return 0;
  return lat_round_up(LAT_NOTE_ROWS * (size_t)desc->field_count * sizeof(lat_ref), LAT_LINE) +
         LAT_LINE;
}

/* Whether the copies only move bytes, enough of them, and in long enough runs. */
static bool are_plain(const lat_copies *copies, size_t least_bytes, size_t least_run) {
  for (size_t i = 0; i < copies->count; i++)
    if (copies->items[i].action != LAT_ACTION_COPY) return false;
  return lat_copied_bytes(copies) >= least_bytes && lat_runs_reach(copies, least_run);
}

static lat_status compile_datatype(const lat_plan_desc *desc, const lat_link_end *end,
                                   const lat_moves *moves, bool to_side, lat_leg *leg) {
  /* A datatype knows nothing of the gaps that align fields of different types on the wire. */
  if (lat_link_fragments(end, leg->bytes) || desc->in_place || desc->threads > 1 ||
      desc->grid->observer.checking || leg->bytes > INT_MAX ||
      !are_plain(&leg->copies, LEAST_TYPED_BYTES, LEAST_TYPED_RUN) ||
      lat_copied_bytes(&leg->copies) != leg->bytes)
    return LAT_OK;
  return lat_make_datatype(moves, to_side ? desc->to : desc->from, to_side, &leg->type);
}

lat_status lat_compile_datatypes(const lat_plan_desc *desc, const lat_dealings *dealings,
                                 lat_message *message) {
  LAT_TRY(
      compile_datatype(desc, message->end, &dealings->asked, false, &message->out[LAT_FORWARD]));
  return compile_datatype(desc, message->end, &dealings->needed, true, &message->in[LAT_FORWARD]);
}

static lat_status compile_direct(const lat_plan_desc *desc, const lat_moves *moves,
                                 const lat_strides *theirs, bool pushes, lat_copies *copies) {
  for (size_t i = 0; i < moves->count; i++) {
    const lat_move *move = &moves->items[i];
    lat_view far =
        lat_array_view(&theirs[move->field], move->field, pushes ? &move->to : &move->from);
    LAT_TRY(lat_add_arrival(copies, desc, move, pushes ? far : lat_to_view(desc, move),
                            pushes ? lat_from_view(desc, move) : far));
  }
  lat_copies_finish(copies);
  return LAT_OK;
}

lat_status lat_compile_direct(const lat_plan_desc *desc, const lat_dealings *dealings,
                              const lat_card *card, lat_message *message) {
  const lat_strides *theirs = card->strides;
  LAT_TRY(compile_direct(desc, &dealings->asked, theirs + desc->field_count, true, &message->push));
  size_t least_run = desc->grid->desc.tune == LAT_OFF ? LEAST_UNTRIED_RUN : LEAST_TRIED_RUN;
  message->may_push = are_plain(&message->push, LEAST_DIRECT_BYTES, least_run);
  message->may_defer = desc->grid->desc.tune != LAT_OFF && message->pieces.count &&
                       are_plain(&message->push, LEAST_DEFERRED_BYTES, 0);
  message->process = card->process.id;
  return compile_direct(desc, &dealings->needed, theirs, false, &message->pull);
}

bool lat_is_barred(const lat_message *message, const lat_card *card) {
  return message->in[LAT_FORWARD].bytes >= LEAST_DEFERRED_BYTES &&
         !lat_process_is_reachable(&card->process);
}

/* A slot is cheap to write only where this rank has just read the peer's message in it. */
void lat_buffer_one_way_legs(lat_message *message) {
  for (int direction = LAT_FORWARD; direction <= LAT_REVERSE; direction++) {
    if (message->out[direction].bytes <= 2 * message->in[direction].bytes) continue;
    lat_buffer_short_runs(&message->out[direction].copies);
    for (size_t i = 0; direction == LAT_FORWARD && i < message->pieces.count; i++)
      lat_buffer_short_runs(&message->pieces.items[i].out);
  }
}
