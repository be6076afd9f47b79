#include "stencil/engine/legs.h"

#include <complex.h>
#include <stdlib.h>

static lat_view in_place(lat_view to) {
  to.base = LAT_IN_PLACE;
  return to;
}

lat_status lat_add_move(lat_copies *copies, const lat_plan_desc *desc, const lat_move *move,
                        lat_view to, lat_view from, lat_action action) {
  lat_affine rule =
      action == LAT_ACTION_ACCUMULATE ? (lat_affine){conj(move->rule.scale), 0} : move->rule;
  return lat_add_copy(copies, move->count, &to, &from, action, lat_move_type(desc, move), rule);
}

/* The receiver applies the rule, and after any rounding, so that all routes give the same bits. */
lat_status lat_add_arrival(lat_copies *copies, const lat_plan_desc *desc, const lat_move *move,
                           lat_view to, lat_view from) {
  bool unchanged = lat_is_unchanged(move->rule);
  if (!move->as_float)
    return lat_add_move(copies, desc, move, to, from,
                        unchanged ? LAT_ACTION_COPY : LAT_ACTION_AFFINE);
  LAT_TRY(lat_add_move(copies, desc, move, to, from,
                       from.size < to.size ? LAT_ACTION_WIDEN : LAT_ACTION_ROUND));
  return unchanged ? LAT_OK : lat_add_move(copies, desc, move, to, in_place(to), LAT_ACTION_AFFINE);
}

static bool reverses(const lat_plan_desc *desc, const lat_move *move) {
  return desc->reversible && move->source == LAT_FROM_SITES;
}

static lat_view on_wire(const lat_plan_desc *desc, const lat_move *move, bool as_float,
                        lat_leg *leg) {
  return lat_wire_view(move, lat_type_size(lat_move_type(desc, move)) / (as_float ? 2 : 1),
                       &leg->bytes);
}

static lat_status compile_needed(const lat_plan_desc *desc, const lat_move *move,
                                 lat_message *message) {
  lat_leg *in = &message->in[LAT_FORWARD], *back = &message->out[LAT_REVERSE];
  if (!move->echoed)
    LAT_TRY(lat_add_arrival(&in->copies, desc, move, lat_to_view(desc, move),
                            on_wire(desc, move, move->as_float, in)));
  if (!reverses(desc, move)) return LAT_OK;
  return lat_add_move(&back->copies, desc, move, on_wire(desc, move, false, back),
                      lat_to_view(desc, move), LAT_ACTION_COPY);
}

static lat_status compile_asked(const lat_plan_desc *desc, const lat_move *move,
                                lat_message *message) {
  lat_leg *out = &message->out[LAT_FORWARD], *back = &message->in[LAT_REVERSE];
  lat_view sites = lat_from_view(desc, move);
  if (!move->echoed)
    LAT_TRY(lat_add_move(&out->copies, desc, move, on_wire(desc, move, move->as_float, out), sites,
                         move->as_float ? LAT_ACTION_NARROW : LAT_ACTION_COPY));
  if (!reverses(desc, move)) return LAT_OK;
  return lat_add_move(&back->copies, desc, move, sites, on_wire(desc, move, false, back),
                      LAT_ACTION_ACCUMULATE);
}

/* NaN, or for integers every bit set. */
static lat_status compile_poison(const lat_plan_desc *desc, const lat_moves *needed,
                                 lat_copies *copies) {
  for (size_t i = 0; i < needed->count; i++) {
    lat_move move = needed->items[i];
    move.rule.offset = lat_move_type(desc, &move) <= LAT_COMPLEX_F32 ? NAN + NAN * I : -1;
    LAT_TRY(lat_add_move(copies, desc, &move, lat_to_view(desc, &move),
                         in_place(lat_to_view(desc, &move)), LAT_ACTION_FILL));
  }
  lat_copies_finish(copies);
  return LAT_OK;
}

static void drop_echoed(lat_moves *moves) {
  size_t kept = 0;
  for (size_t i = 0; i < moves->count; i++)
    if (!moves->items[i].echoed) moves->items[kept++] = moves->items[i];
  moves->count = kept;
}

lat_status lat_compile_message(const lat_plan_desc *desc, lat_dealings *dealings,
                               lat_message *message) {
  for (size_t i = 0; i < dealings->needed.count; i++)
    LAT_TRY(compile_needed(desc, &dealings->needed.items[i], message));
  for (size_t i = 0; i < dealings->asked.count; i++)
    LAT_TRY(compile_asked(desc, &dealings->asked.items[i], message));
  for (int direction = LAT_FORWARD; direction <= LAT_REVERSE; direction++) {
    lat_copies_finish(&message->in[direction].copies);
    lat_copies_finish(&message->out[direction].copies);
  }
  drop_echoed(&dealings->needed);
  drop_echoed(&dealings->asked);
  if (desc->grid->observer.checking)
    return desc->in_place ? LAT_OK : compile_poison(desc, &dealings->needed, &message->poison);
  message->note_bytes = lat_note_bytes(desc, message);
  return LAT_OK;
}

/* Appends copies that will run after all those before, and so may read what they wrote. */
static lat_status add_stage(const lat_plan_desc *desc, const lat_moves *moves, lat_copies *copies) {
  size_t first = copies->count;
  for (size_t i = 0; i < moves->count; i++) {
    const lat_move *move = &moves->items[i];
    if (move->echoed) continue;
    lat_view to = lat_to_view(desc, move);
    LAT_TRY(move->source == LAT_FROM_CONSTANT
                ? lat_add_move(copies, desc, move, to, in_place(to), LAT_ACTION_FILL)
                : lat_add_arrival(copies, desc, move, to, lat_from_view(desc, move)));
  }
  if (copies->count == first) return LAT_OK;
  lat_copies stage = {copies->items + first, copies->count - first};
  lat_copies_finish(&stage);
  copies->count = first + stage.count;
  return LAT_OK;
}

lat_status lat_compile_local(const lat_plan_desc *desc, const lat_moves *moves, lat_plan *plan) {
  lat_copies *forward = &plan->local[LAT_FORWARD], *back = &plan->local[LAT_REVERSE];
  LAT_TRY(add_stage(desc, moves, forward));
  for (int axis = 0; desc->echoes && axis < LAT_MAX_DIMS; axis++) {
    LAT_TRY(add_stage(desc, &desc->echoes->early[axis], forward));
    LAT_TRY(add_stage(desc, &desc->echoes->late[axis], &plan->late_echoes));
  }
  for (size_t i = 0; i < moves->count; i++) {
    const lat_move *move = &moves->items[i];
    if (reverses(desc, move))
      LAT_TRY(lat_add_move(back, desc, move, lat_from_view(desc, move), lat_to_view(desc, move),
                           LAT_ACTION_ACCUMULATE));
  }
  lat_copies_finish(back);
  plan->local_bytes[LAT_FORWARD] = lat_copied_bytes(forward) + lat_copied_bytes(&plan->late_echoes);
  plan->local_bytes[LAT_REVERSE] = lat_copied_bytes(back);
  return LAT_OK;
}

static void release_leg(lat_leg *leg) {
  free(leg->copies.items);
  for (int i = 0; i < leg->section_count; i++)
    if (leg->sections[i].type != MPI_DATATYPE_NULL) MPI_Type_free(&leg->sections[i].type);
  free(leg->sections);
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
