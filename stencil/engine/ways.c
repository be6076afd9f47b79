/* Whether a message may go by a direct copy, in sections, by datatypes or through a buffer. */
#include "stencil/engine/legs.h"

#include <stdlib.h>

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
#define LEAST_TYPED_RUN ((size_t)32)

/* MPI sends a contiguous face with no copy, but not two of them in one message. */
#define LEAST_SECTION_BYTES ((size_t)128 << 10)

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

static size_t wire_bytes(const lat_plan_desc *desc, const lat_move *move) {
  size_t bytes = 0;
  lat_wire_view(move, lat_type_size(lat_move_type(desc, move)) / (move->as_float ? 2 : 1), &bytes);
  return bytes;
}

/* From the moves alone, so that both ends find the same. */
static bool goes_move_by_move(const lat_plan_desc *desc, const lat_moves *moves, size_t bytes) {
  for (size_t i = 0; i < moves->count; i++) {
    if (wire_bytes(desc, &moves->items[i]) < LEAST_SECTION_BYTES) return false;
    bytes -= wire_bytes(desc, &moves->items[i]);
  }
  return moves->count > 1 && moves->count <= LAT_MOST_FRAGMENTS && bytes == 0;
}

static lat_status compile_sections(const lat_plan_desc *desc, const lat_link_end *end,
                                   const lat_moves *moves, bool to_side, lat_leg *leg) {
  if (desc->grid->observer.checking || lat_link_fragments(end, leg->bytes)) return LAT_OK;
  /* A datatype knows nothing of the gaps that align fields of different types on the wire. */
  leg->typed = !desc->in_place && desc->threads <= 1 && leg->bytes <= INT_MAX &&
               are_plain(&leg->copies, LEAST_TYPED_BYTES, LEAST_TYPED_RUN) &&
               lat_copied_bytes(&leg->copies) == leg->bytes;
  bool apart = goes_move_by_move(desc, moves, leg->bytes);
  if (!apart && !leg->typed) return LAT_OK;
  size_t count = apart ? moves->count : 1;
  leg->sections = calloc(count, sizeof *leg->sections);
  if (!leg->sections) return LAT_OUT_OF_MEMORY("a plan");
  for (size_t i = 0; i < count; i++) {
    lat_moves own = apart ? (lat_moves){&moves->items[i], 1} : *moves;
    lat_section *section = &leg->sections[leg->section_count++];
    *section = (lat_section){apart ? wire_bytes(desc, own.items) : leg->bytes, MPI_DATATYPE_NULL};
    if (leg->typed)
      LAT_TRY(lat_make_datatype(&own, to_side ? desc->to : desc->from, to_side, &section->type));
  }
  return LAT_OK;
}

lat_status lat_compile_sections(const lat_plan_desc *desc, const lat_dealings *dealings,
                                lat_message *message) {
  LAT_TRY(
      compile_sections(desc, message->end, &dealings->asked, false, &message->out[LAT_FORWARD]));
  return compile_sections(desc, message->end, &dealings->needed, true, &message->in[LAT_FORWARD]);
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
