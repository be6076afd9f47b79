#include "stencil/engine/compile.h"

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

/* Adds the move to the end of the list's message. Reverse messages are at full precision. */
static lat_view on_wire(const lat_plan_desc *desc, const lat_move *move, lat_direction direction,
                        lat_pack_list *list) {
  size_t size = direction == LAT_FORWARD ? lat_wire_size(desc, move)
                                         : lat_type_size(lat_move_type(desc, move));
  return lat_wire_view(move, size, &list->payload.base.bytes);
}

static lat_status compile_needed(const lat_plan_desc *desc, const lat_move *move,
                                 lat_plan_peer *peer) {
  lat_pack_list *in = &peer->in[LAT_FORWARD], *back = &peer->out[LAT_REVERSE];
  if (!move->echoed)
    LAT_TRY(lat_add_arrival(&in->copies, desc, move, lat_to_view(desc, move),
                            on_wire(desc, move, LAT_FORWARD, in)));
  if (!reverses(desc, move)) return LAT_OK;
  return lat_add_move(&back->copies, desc, move, on_wire(desc, move, LAT_REVERSE, back),
                      lat_to_view(desc, move), LAT_ACTION_COPY);
}

static lat_status compile_asked(const lat_plan_desc *desc, const lat_move *move,
                                lat_plan_peer *peer) {
  lat_pack_list *out = &peer->out[LAT_FORWARD], *back = &peer->in[LAT_REVERSE];
  lat_view sites = lat_from_view(desc, move);
  if (!move->echoed)
    LAT_TRY(lat_add_move(&out->copies, desc, move, on_wire(desc, move, LAT_FORWARD, out), sites,
                         move->as_float ? LAT_ACTION_NARROW : LAT_ACTION_COPY));
  if (!reverses(desc, move)) return LAT_OK;
  return lat_add_move(&back->copies, desc, move, sites, on_wire(desc, move, LAT_REVERSE, back),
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

lat_status lat_compile_peer(const lat_plan_desc *desc, lat_peer_moves *moves, lat_plan_peer *peer) {
  for (size_t i = 0; i < moves->needed.count; i++)
    LAT_TRY(compile_needed(desc, &moves->needed.items[i], peer));
  for (size_t i = 0; i < moves->asked.count; i++)
    LAT_TRY(compile_asked(desc, &moves->asked.items[i], peer));
  for (int direction = LAT_FORWARD; direction <= LAT_REVERSE; direction++) {
    lat_copies_finish(&peer->in[direction].copies);
    lat_copies_finish(&peer->out[direction].copies);
  }
  drop_echoed(&moves->needed);
  drop_echoed(&moves->asked);
  if (!desc->grid->observer.checking || desc->in_place) return LAT_OK;
  return compile_poison(desc, &moves->needed, &peer->poison);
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

static void release_list(lat_pack_list *list) {
  free(list->copies.items);
  for (int i = 0; i < list->payload.section_count; i++)
    if (list->payload.sections[i].type != MPI_DATATYPE_NULL)
      MPI_Type_free(&list->payload.sections[i].type);
  free(list->payload.sections);
  free(list->direct.items);
  for (size_t i = 0; i < list->pieces.count; i++) free(list->pieces.items[i].copies.items);
  free(list->pieces.items);
}

void lat_plan_peer_release(lat_plan_peer *peer) {
  for (int direction = LAT_FORWARD; direction <= LAT_REVERSE; direction++) {
    release_list(&peer->out[direction]);
    release_list(&peer->in[direction]);
  }
  free(peer->poison.items);
}

bool lat_are_plain(const lat_copies *copies, size_t least_bytes, size_t least_run) {
  for (size_t i = 0; i < copies->count; i++)
    if (copies->items[i].action != LAT_ACTION_COPY) return false;
  return lat_copied_bytes(copies) >= least_bytes && lat_runs_reach(copies, least_run);
}

/* A slot is cheap to write only where this rank has just read the peer's message in it. */
void lat_buffer_one_way_lists(lat_plan_peer *peer) {
  for (int direction = LAT_FORWARD; direction <= LAT_REVERSE; direction++) {
    lat_pack_list *out = &peer->out[direction];
    if (lat_list_bytes(out) <= 2 * lat_list_bytes(&peer->in[direction])) continue;
    lat_buffer_short_runs(&out->copies);
    for (size_t i = 0; i < out->pieces.count; i++)
      lat_buffer_short_runs(&out->pieces.items[i].copies);
  }
}
