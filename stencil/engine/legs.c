#include "stencil/engine/legs.h"

#include <complex.h>
#include <stdlib.h>

/* Reading the peer's own arrays saves a copy, but costs a few more cache-line crossings; and where
 * runs are short, it takes lines that the peer is working on. */
#define LEAST_OFFERED_BYTES ((size_t)32 << 10)
#define LEAST_OFFERED_RUN ((size_t)512)

/* Where MPI, which packs as it sends, beats packing first. */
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
                              lat_view from) {
  lat_view to = to_view(desc, move);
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
  LAT_TRY(add_arrival(&in->copies, desc, move, on_wire(desc, move, move->as_float, in)));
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
  return LAT_OK;
}

/* Whether the wire holds just what one side's arrays do, in long enough runs on average. */
static bool lies_ready(const lat_plan_desc *desc, const lat_moves *moves, bool to_side,
                       size_t wire_bytes, size_t least_run) {
  size_t bytes = 0, runs = 0;
  for (size_t i = 0; i < moves->count; i++) {
    const lat_move *move = &moves->items[i];
    if (move->as_float || (to_side && !lat_is_unchanged(move->rule))) return false;
    lat_view view = to_side ? to_view(desc, move) : from_view(desc, move);
    bytes += lat_view_bytes(move->count, &view);
    runs += lat_view_bytes(move->count, &view) / lat_view_run(move->count, &view);
  }
  return !desc->in_place && bytes == wire_bytes && bytes >= runs * least_run;
}

/* A datatype must follow the wire's order, which is the receiver's. */
static bool packs_in_long_runs(const lat_leg *leg) {
  size_t runs = 0;
  for (size_t i = 0; i < leg->copies.count; i++)
    runs += leg->copies.items[i].bytes / leg->copies.items[i].run;
  return leg->bytes >= runs * LEAST_TYPED_RUN;
}

static lat_status compile_datatype(const lat_plan_desc *desc, const lat_moves *moves, bool to_side,
                                   lat_leg *leg) {
  if (leg->bytes < LEAST_TYPED_BYTES || leg->bytes > INT_MAX || desc->threads > 1 ||
      !packs_in_long_runs(leg) || !lies_ready(desc, moves, to_side, leg->bytes, 0))
    return LAT_OK;
  return lat_make_datatype(moves, to_side ? desc->to : desc->from, to_side, &leg->type);
}

lat_status lat_compile_route(const lat_plan_desc *desc, const lat_dealings *dealings,
                             lat_message *message) {
  lat_leg *out = &message->out[LAT_FORWARD];
  message->may_offer = message->end->route == LAT_ROUTE_SHARED &&
                       out->bytes >= LEAST_OFFERED_BYTES &&
                       out->bytes >= (size_t)desc->field_count * sizeof(lat_ref) &&
                       lies_ready(desc, &dealings->asked, false, out->bytes, LEAST_OFFERED_RUN);
  if (message->end->route != LAT_ROUTE_MPI) return LAT_OK;
  LAT_TRY(compile_datatype(desc, &dealings->asked, false, out));
  return compile_datatype(desc, &dealings->needed, true, &message->in[LAT_FORWARD]);
}

lat_status lat_compile_pull(const lat_plan_desc *desc, const lat_moves *needed,
                            const lat_strides theirs[], lat_copies *copies) {
  for (size_t i = 0; i < needed->count; i++) {
    const lat_move *move = &needed->items[i];
    LAT_TRY(add_arrival(copies, desc, move,
                        lat_array_view(&theirs[move->field], move->field, &move->from)));
  }
  lat_copies_finish(copies);
  return LAT_OK;
}

lat_status lat_compile_local(const lat_plan_desc *desc, const lat_moves *moves,
                             lat_copies local[2]) {
  for (size_t i = 0; i < moves->count; i++) {
    const lat_move *move = &moves->items[i];
    lat_view to = to_view(desc, move);
    if (move->source == LAT_FROM_CONSTANT)
      LAT_TRY(add(&local[LAT_FORWARD], desc, move, to, in_place(to), LAT_ACTION_FILL));
    else
      LAT_TRY(add_arrival(&local[LAT_FORWARD], desc, move, from_view(desc, move)));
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
  free(message->pull.items);
}
