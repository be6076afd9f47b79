#include "stencil/engine/legs.h"

#include "lattice/core/list.h"
#include "shm/memory/copy.h"

#include <complex.h>
#include <stdlib.h>

/* Writing into the peer's arrays saves a copy, but costs a few more cache-line crossings, and pays
 * only for runs long enough to replace whole lines without fetching them. */
#define LEAST_DIRECT_BYTES ((size_t)64 << 10)
#define LEAST_DIRECT_RUN LAT_LEAST_STRING_COPY

/* Pieces of a stream stay in a core's own cache. Short runs are left whole, since their time goes
 * on the arrays, and opposite faces are better copied in one sweep. */
#define PIECE_BYTES ((size_t)128 << 10)
#define LEAST_STREAMED_BYTES (4 * PIECE_BYTES)
#define LEAST_STREAMED_RUN ((size_t)128)

/* Where MPI, which packs as it sends, may beat packing first. */
#define LEAST_TYPED_BYTES ((size_t)4 << 10)
#define LEAST_TYPED_RUN ((size_t)128)

static lat_view to_view(const lat_plan_desc *desc, const lat_move *move) {
  return lat_array_view(&desc->to[move->field].strides, move->field, &move->to);
}

static lat_view from_view(const lat_plan_desc *desc, const lat_move *move) {
  return lat_array_view(&desc->from[move->field].strides, move->field, &move->from);
}

static lat_view in_place(lat_view to) {
  to.base = LAT_IN_PLACE;
  return to;
}

static lat_type type_of(const lat_plan_desc *desc, const lat_move *move) {
  return desc->to[move->field].strides.type;
}

static lat_status add(lat_copies *copies, const lat_plan_desc *desc, const lat_move *move,
                      lat_view to, lat_view from, lat_action action) {
  lat_affine rule =
      action == LAT_ACTION_ACCUMULATE ? (lat_affine){conj(move->rule.scale), 0} : move->rule;
  return lat_add_copy(copies, move->count, &to, &from, action, type_of(desc, move), rule);
}

/* The receiver applies the rule, and after any rounding, so that all routes give the same bits. */
static lat_status add_arrival(lat_copies *copies, const lat_plan_desc *desc, const lat_move *move,
                              lat_view to, lat_view from) {
  bool unchanged = lat_is_unchanged(move->rule);
  if (!move->as_float)
    return add(copies, desc, move, to, from, unchanged ? LAT_ACTION_COPY : LAT_ACTION_AFFINE);
  LAT_TRY(
      add(copies, desc, move, to, from, from.size < to.size ? LAT_ACTION_WIDEN : LAT_ACTION_ROUND));
  return unchanged ? LAT_OK : add(copies, desc, move, to, in_place(to), LAT_ACTION_AFFINE);
}

static bool reverses(const lat_plan_desc *desc, const lat_move *move) {
  return desc->reversible && move->source == LAT_FROM_SITES;
}

static lat_view on_wire(const lat_plan_desc *desc, const lat_move *move, bool as_float,
                        lat_leg *leg) {
  return lat_wire_view(move, lat_type_size(type_of(desc, move)) / (as_float ? 2 : 1), &leg->bytes);
}

static lat_status compile_needed(const lat_plan_desc *desc, const lat_move *move,
                                 lat_message *message) {
  lat_leg *in = &message->in[LAT_FORWARD], *back = &message->out[LAT_REVERSE];
  LAT_TRY(add_arrival(&in->copies, desc, move, to_view(desc, move),
                      on_wire(desc, move, move->as_float, in)));
  if (!reverses(desc, move)) return LAT_OK;
  return add(&back->copies, desc, move, on_wire(desc, move, false, back), to_view(desc, move),
             LAT_ACTION_COPY);
}

static lat_status compile_asked(const lat_plan_desc *desc, const lat_move *move,
                                lat_message *message) {
  lat_leg *out = &message->out[LAT_FORWARD], *back = &message->in[LAT_REVERSE];
  lat_view sites = from_view(desc, move);
  LAT_TRY(add(&out->copies, desc, move, on_wire(desc, move, move->as_float, out), sites,
              move->as_float ? LAT_ACTION_NARROW : LAT_ACTION_COPY));
  if (!reverses(desc, move)) return LAT_OK;
  return add(&back->copies, desc, move, sites, on_wire(desc, move, false, back),
             LAT_ACTION_ACCUMULATE);
}

/* NaN, or for integers every bit set. */
static lat_status compile_poison(const lat_plan_desc *desc, const lat_moves *needed,
                                 lat_copies *copies) {
  for (size_t i = 0; i < needed->count; i++) {
    lat_move move = needed->items[i];
    move.rule.offset = type_of(desc, &move) <= LAT_COMPLEX_F32 ? NAN + NAN * I : -1;
    LAT_TRY(add(copies, desc, &move, to_view(desc, &move), in_place(to_view(desc, &move)),
                LAT_ACTION_FILL));
  }
  lat_copies_finish(copies);
  return LAT_OK;
}

lat_status lat_compile_message(const lat_plan_desc *desc, const lat_dealings *dealings,
                               lat_message *message) {
  for (size_t i = 0; i < dealings->needed.count; i++)
    LAT_TRY(compile_needed(desc, &dealings->needed.items[i], message));
  for (size_t i = 0; i < dealings->asked.count; i++)
    LAT_TRY(compile_asked(desc, &dealings->asked.items[i], message));
  for (int direction = LAT_FORWARD; direction <= LAT_REVERSE; direction++) {
    lat_copies_finish(&message->in[direction].copies);
    lat_copies_finish(&message->out[direction].copies);
  }
  if (desc->grid->observer.checking)
    return desc->in_place ? LAT_OK : compile_poison(desc, &dealings->needed, &message->poison);
  if (message->in[LAT_FORWARD].bytes >= LEAST_DIRECT_BYTES ||
      message->out[LAT_FORWARD].bytes >= LEAST_DIRECT_BYTES)
    message->note_bytes =
        lat_round_up(2 * (size_t)desc->field_count * sizeof(lat_ref), LAT_LINE) + LAT_LINE;
  return LAT_OK;
}

/* Whether the copies only move bytes, in runs of at least this length on average. */
static bool are_plain(const lat_copies *copies, size_t least_bytes, size_t least_run,
                      size_t *bytes) {
  size_t runs = 0;
  *bytes = 0;
  for (size_t i = 0; i < copies->count; i++) {
    if (copies->items[i].action != LAT_ACTION_COPY) return false;
    *bytes += copies->items[i].bytes;
    runs += copies->items[i].bytes / copies->items[i].run;
  }
  return *bytes >= least_bytes && *bytes >= runs * least_run;
}

static lat_status compile_datatype(const lat_plan_desc *desc, const lat_link_end *end,
                                   const lat_moves *moves, bool to_side, lat_leg *leg) {
  size_t bytes = 0;
  /* A datatype knows nothing of the gaps that align fields of different types on the wire. */
  if (lat_link_fragments(end, leg->bytes) || desc->in_place || desc->threads > 1 ||
      desc->grid->observer.checking || leg->bytes > INT_MAX ||
      !are_plain(&leg->copies, LEAST_TYPED_BYTES, LEAST_TYPED_RUN, &bytes) || bytes != leg->bytes)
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
    LAT_TRY(add_arrival(copies, desc, move, pushes ? far : to_view(desc, move),
                        pushes ? from_view(desc, move) : far));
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
  lat_view wire = lat_wire_view(slab, lat_type_size(type_of(c->desc, slab)), &c->used);
  if (c->outgoing)
    return add(&piece->out, c->desc, slab, wire, from_view(c->desc, slab), LAT_ACTION_COPY);
  return add_arrival(&piece->in, c->desc, slab, to_view(c->desc, slab), wire);
}

/* Cuts along the wire's slowest axis, and along the next where one layer is still too much. */
static lat_status cut_move(cutter *c, lat_move move, int level) {
  size_t layer = lat_type_size(type_of(c->desc, &move));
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
  size_t runs = 0;
  for (size_t i = 0; i < moves->count; i++)
    if (moves->items[i].as_float) return false;
  for (size_t i = 0; i < leg->copies.count; i++)
    runs += leg->copies.items[i].bytes / leg->copies.items[i].run;
  return leg->bytes >= runs * LEAST_STREAMED_RUN;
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
  size_t bytes = 0;
  message->may_push = are_plain(&message->push, LEAST_DIRECT_BYTES, LEAST_DIRECT_RUN, &bytes);
  return compile_direct(desc, &dealings->needed, theirs, false, &message->pull);
}

lat_status lat_compile_local(const lat_plan_desc *desc, const lat_moves *moves,
                             lat_copies local[2]) {
  for (size_t i = 0; i < moves->count; i++) {
    const lat_move *move = &moves->items[i];
    lat_view to = to_view(desc, move);
    if (move->source == LAT_FROM_CONSTANT)
      LAT_TRY(add(&local[LAT_FORWARD], desc, move, to, in_place(to), LAT_ACTION_FILL));
    else
      LAT_TRY(add_arrival(&local[LAT_FORWARD], desc, move, to, from_view(desc, move)));
    if (reverses(desc, move))
      LAT_TRY(
          add(&local[LAT_REVERSE], desc, move, from_view(desc, move), to, LAT_ACTION_ACCUMULATE));
  }
  lat_copies_finish(&local[LAT_FORWARD]);
  lat_copies_finish(&local[LAT_REVERSE]);
  return LAT_OK;
}

void lat_message_init(lat_message *message) {
  const lat_leg empty = {.type = MPI_DATATYPE_NULL};
  *message = (lat_message){.out = {empty, empty}, .in = {empty, empty}};
}

static void release_leg(lat_leg *leg) {
  free(leg->copies.items);
  if (leg->type != MPI_DATATYPE_NULL) MPI_Type_free(&leg->type);
}

void lat_message_release(lat_message *message) {
  for (int direction = LAT_FORWARD; direction <= LAT_REVERSE; direction++) {
    release_leg(&message->out[direction]);
    release_leg(&message->in[direction]);
  }
  free(message->push.items);
  free(message->pull.items);
  free(message->poison.items);
  for (size_t i = 0; i < message->pieces.count; i++) {
    free(message->pieces.items[i].out.items);
    free(message->pieces.items[i].in.items);
  }
  free(message->pieces.items);
}
