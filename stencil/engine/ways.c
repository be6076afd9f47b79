/* Which other ways than packing it whole a message may go, and their copies. */
#include "lattice/core/list.h"
#include "stencil/engine/legs.h"

/* Writing into the peer's arrays saves a copy, but costs a few more cache-line crossings, and pays
 * only for runs long enough to replace whole lines without fetching them. */
#define LEAST_DIRECT_BYTES ((size_t)64 << 10)
#define LEAST_DIRECT_RUN LAT_LEAST_STRING_COPY

/* Pieces of a stream stay in a core's own cache. Opposite faces with short runs are better copied
 * in one sweep, so those are left whole until the message crowds the shared cache too. */
#define PIECE_BYTES ((size_t)128 << 10)
#define LEAST_STREAMED_BYTES (8 * PIECE_BYTES)
#define LEAST_STREAMED_RUN ((size_t)128)
#define CROWDING_BYTES ((size_t)3 << 20)
#define LEAST_CROWDING_RUN ((size_t)32)

/* Where MPI, which packs as it sends, may beat packing first. */
#define LEAST_TYPED_BYTES ((size_t)4 << 10)
#define LEAST_TYPED_RUN ((size_t)128)

size_t lat_note_bytes(const lat_plan_desc *desc, const lat_message *message) {
  if (message->in[LAT_FORWARD].bytes < LEAST_DIRECT_BYTES &&
      message->out[LAT_FORWARD].bytes < LEAST_DIRECT_BYTES)
    return 0;
  return lat_round_up(2 * (size_t)desc->field_count * sizeof(lat_ref), LAT_LINE) + LAT_LINE;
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

/* Fills one side of a stream's pieces. Both ends of a link cut the same moves in the same way. */
typedef struct {
  const lat_plan_desc *desc;
  lat_message *message;
  bool outgoing;
  size_t piece, used;
} cutter;

static lat_status add_slab(cutter *c, const lat_move *slab, size_t bytes) {
  if (c->used + bytes > PIECE_BYTES && c->used) {
    c->piece++;
    c->used = 0;
  }
  while (c->piece >= c->message->pieces.count)
    LAT_TRY(LAT_APPEND(&c->message->pieces, &(lat_stream_piece){0}));
  lat_stream_piece *piece = &c->message->pieces.items[c->piece];
  lat_view wire = lat_wire_view(slab, lat_type_size(lat_move_type(c->desc, slab)), &c->used);
  if (c->outgoing)
    return lat_add_move(&piece->out, c->desc, slab, wire, lat_from_view(c->desc, slab),
                        LAT_ACTION_COPY);
  return lat_add_arrival(&piece->in, c->desc, slab, lat_to_view(c->desc, slab), wire);
}

/* Cuts along the wire's slowest axis, and along the next where one layer is still too much. */
static lat_status cut_move(cutter *c, lat_move move, int level) {
  size_t layer = lat_type_size(lat_move_type(c->desc, &move));
  for (int i = 0; i < level; i++) layer *= (size_t)move.count[move.wire_order[i]];
  int axis = move.wire_order[level];
  int64_t thickness = lat_max(1, (int64_t)(PIECE_BYTES / layer));
  for (int64_t left = move.count[axis]; left > 0; left -= thickness) {
    move.count[axis] = lat_min(thickness, left);
    LAT_TRY(layer > PIECE_BYTES ? cut_move(c, move, level - 1)
                                : add_slab(c, &move, layer * (size_t)move.count[axis]));
    move.to.start[axis] += thickness * move.to.step[axis];
    move.from.start[axis] += thickness * move.from.step[axis];
  }
  return LAT_OK;
}

static bool streams_well(const lat_leg *leg, const lat_moves *moves) {
  for (size_t i = 0; i < moves->count; i++)
    if (moves->items[i].as_float) return false;
  return lat_runs_reach(&leg->copies,
                        leg->bytes < CROWDING_BYTES ? LEAST_STREAMED_RUN : LEAST_CROWDING_RUN);
}

lat_status lat_compile_stream(const lat_plan_desc *desc, const lat_dealings *dealings,
                              lat_message *message) {
  const lat_leg *out = &message->out[LAT_FORWARD], *in = &message->in[LAT_FORWARD];
  if (desc->in_place || desc->threads > 1 ||
      (out->bytes < LEAST_STREAMED_BYTES && in->bytes < LEAST_STREAMED_BYTES) ||
      !streams_well(out, &dealings->asked) || !streams_well(in, &dealings->needed))
    return LAT_OK;
  for (int outgoing = 0; outgoing < 2; outgoing++) {
    const lat_moves *moves = outgoing ? &dealings->asked : &dealings->needed;
    cutter c = {desc, message, outgoing, 0, 0};
    for (size_t i = 0; i < moves->count; i++)
      LAT_TRY(cut_move(&c, moves->items[i], LAT_MOVE_AXES - 1));
  }
  if (message->pieces.count % 2 == 0) LAT_TRY(LAT_APPEND(&message->pieces, &(lat_stream_piece){0}));
  for (size_t i = 0; i < message->pieces.count; i++) {
    lat_copies_finish(&message->pieces.items[i].out);
    lat_copies_finish(&message->pieces.items[i].in);
  }
  return LAT_OK;
}

lat_status lat_compile_direct(const lat_plan_desc *desc, const lat_dealings *dealings,
                              const lat_strides theirs[], lat_message *message) {
  LAT_TRY(compile_direct(desc, &dealings->asked, theirs + desc->field_count, true, &message->push));
  message->may_push = are_plain(&message->push, LEAST_DIRECT_BYTES, LEAST_DIRECT_RUN);
  return compile_direct(desc, &dealings->needed, theirs, false, &message->pull);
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
