#include "stencil/engine/compile.h"

#include <complex.h>
#include <stdlib.h>

static lat_view in_place(lat_view to) {
  to.base = LAT_IN_PLACE;
  return to;
}

static lat_status add_move(lat_copies *copies, const lat_move *move, lat_view to, lat_view from,
                           lat_action action) {
  lat_affine rule =
      action == LAT_ACTION_ACCUMULATE ? (lat_affine){conj(move->rule.scale), 0} : move->rule;
  return lat_add_copy(copies, move, &to, &from, action, rule);
}

static lat_action conversion(const lat_move *move, lat_view to, lat_view from) {
  if (to.type != from.type) return lat_holds_floats(to.type) ? LAT_ACTION_NARROW : LAT_ACTION_WIDEN;
  return move->as_float && !lat_holds_floats(to.type) ? LAT_ACTION_ROUND : LAT_ACTION_COPY;
}

lat_status lat_add_departure(lat_copies *copies, const lat_move *move, lat_view to, lat_view from) {
  return add_move(copies, move, to, from, conversion(move, to, from));
}

/* The receiver applies the rule, and after any rounding, so that all routes give the same bits. */
lat_status lat_add_arrival(lat_copies *copies, const lat_move *move, lat_view to, lat_view from) {
  lat_action action = conversion(move, to, from);
  if (lat_is_unchanged(move->rule)) return add_move(copies, move, to, from, action);
  if (action == LAT_ACTION_COPY) return add_move(copies, move, to, from, LAT_ACTION_AFFINE);
  LAT_TRY(add_move(copies, move, to, from, action));
  return add_move(copies, move, to, in_place(to), LAT_ACTION_AFFINE);
}

static bool reverses(const lat_plan_desc *desc, const lat_move *move) {
  return desc->is_halo && move->source == LAT_FROM_SITES;
}

/* Adds the move to the end of the list's message. */
static lat_view on_wire(const lat_move *move, lat_type type, lat_pack_list *list) {
  return lat_wire_view(move, type, &list->payload.base.bytes);
}

/* Compiles a move that this rank receives, and sends back in a reverse halo. The reverse message is
 * always at full precision. */
static lat_status compile_needed(const lat_plan_desc *desc, const lat_move *move,
                                 lat_plan_peer *peer) {
  lat_pack_list *in = &peer->in[LAT_FORWARD], *reverse = &peer->out[LAT_REVERSE];
  lat_view ghosts = lat_to_view(desc, move);
  if (!move->by_periodic_copy)
    LAT_TRY(
        lat_add_arrival(&in->copies, move, ghosts, on_wire(move, lat_wire_type(desc, move), in)));
  if (!reverses(desc, move)) return LAT_OK;
  return add_move(&reverse->copies, move, on_wire(move, ghosts.type, reverse), ghosts,
                  LAT_ACTION_COPY);
}

static lat_status compile_asked(const lat_plan_desc *desc, const lat_move *move,
                                lat_plan_peer *peer) {
  lat_pack_list *out = &peer->out[LAT_FORWARD], *reverse = &peer->in[LAT_REVERSE];
  lat_view sites = lat_from_view(desc, move);
  if (!move->by_periodic_copy)
    LAT_TRY(lat_add_departure(&out->copies, move, on_wire(move, lat_wire_type(desc, move), out),
                              sites));
  if (!reverses(desc, move)) return LAT_OK;
  return add_move(&reverse->copies, move, sites, on_wire(move, sites.type, reverse),
                  LAT_ACTION_ACCUMULATE);
}

/* The checking mode overwrites the targets while they are in flight, so that a program which reads
 * them early goes wrong. They get NaN, or for integers every bit set. */
static lat_status compile_poison(const lat_plan_desc *desc, const lat_moves *needed,
                                 lat_copies *copies) {
  for (size_t i = 0; i < needed->count; i++) {
    lat_move move = needed->items[i];
    lat_view to = lat_to_view(desc, &move);
    move.rule.offset = to.type <= LAT_COMPLEX_F32 ? NAN + NAN * I : -1;
    LAT_TRY(add_move(copies, &move, to, in_place(to), LAT_ACTION_FILL));
  }
  lat_copies_finish(copies);
  return LAT_OK;
}

static void drop_periodic_copies(lat_moves *moves) {
  size_t kept = 0;
  for (size_t i = 0; i < moves->count; i++)
    if (!moves->items[i].by_periodic_copy) moves->items[kept++] = moves->items[i];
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
  if (!lat_device_of(desc)) { /* a device's copies still point into the lists of moves */
    drop_periodic_copies(&moves->needed);
    drop_periodic_copies(&moves->asked);
  }
  if (!desc->grid->observer.checking) return LAT_OK;
  return compile_poison(desc, &moves->needed, &peer->poison);
}

/* Appends copies that will run after all those before, and so may read what they wrote. */
static lat_status add_stage(const lat_plan_desc *desc, const lat_moves *moves, lat_copies *copies) {
  size_t first = copies->count;
  for (size_t i = 0; i < moves->count; i++) {
    const lat_move *move = &moves->items[i];
    if (move->by_periodic_copy) continue;
    lat_view to = lat_to_view(desc, move);
    LAT_TRY(move->source == LAT_FROM_CONSTANT
                ? add_move(copies, move, to, in_place(to), LAT_ACTION_FILL)
                : lat_add_arrival(copies, move, to, lat_from_view(desc, move)));
  }
  if (copies->count == first) return LAT_OK;
  lat_copies stage = {copies->items + first, copies->count - first};
  lat_copies_finish(&stage);
  stage.items[0].waits = true;
  copies->count = first + stage.count;
  return LAT_OK;
}

/* Compiles a transfer's local moves a second time, to go through a buffer. That is needed if its
 * arrays overlap, which is known only when it runs. */
static lat_status compile_detour(const lat_plan_desc *desc, const lat_moves *moves,
                                 lat_plan *plan) {
  size_t bytes = 0;
  for (const lat_move *move = moves->items; move < moves->items + moves->count; move++) {
    lat_view buffer = lat_wire_view(move, lat_wire_type(desc, move), &bytes);
    LAT_TRY(lat_add_departure(&plan->detour.out, move, buffer, lat_from_view(desc, move)));
    LAT_TRY(lat_add_arrival(&plan->detour.in, move, lat_to_view(desc, move), buffer));
  }
  lat_copies_finish(&plan->detour.out);
  lat_copies_finish(&plan->detour.in);
  plan->detour.pool = lat_join_private_pool(bytes);
  return plan->detour.pool ? LAT_OK : LAT_OUT_OF_MEMORY("a transfer's buffer");
}

lat_status lat_compile_local(const lat_plan_desc *desc, const lat_moves *moves, lat_plan *plan) {
  lat_copies *forward = &plan->local[LAT_FORWARD], *reverse = &plan->local[LAT_REVERSE];
  LAT_TRY(add_stage(desc, moves, forward));
  for (int axis = 0; desc->periodic_copies && axis < LAT_MAX_DIMS; axis++) {
    LAT_TRY(add_stage(desc, &desc->periodic_copies->early[axis], forward));
    LAT_TRY(add_stage(desc, &desc->periodic_copies->late[axis], &plan->late_periodic_copies));
  }
  for (size_t i = 0; i < moves->count; i++) {
    const lat_move *move = &moves->items[i];
    if (reverses(desc, move))
      LAT_TRY(add_move(reverse, move, lat_from_view(desc, move), lat_to_view(desc, move),
                       LAT_ACTION_ACCUMULATE));
  }
  lat_copies_finish(reverse);
  plan->local_bytes[LAT_FORWARD] =
      lat_copied_bytes(forward) + lat_copied_bytes(&plan->late_periodic_copies);
  plan->local_bytes[LAT_REVERSE] = lat_copied_bytes(reverse);
  return desc->is_halo || !moves->count ? LAT_OK : compile_detour(desc, moves, plan);
}

static void release_list(lat_pack_list *list) {
  free(list->copies.items);
  for (int cut = 0; cut < 2; cut++) {
    lat_section *sections = list->payload.sections[cut].items;
    for (int i = 0; i < list->sections[cut].count; i++)
      if (sections[i].type != MPI_BYTE) MPI_Type_free(&sections[i].type);
    free(sections);
  }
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

/* A slot is cheap to write only where this rank has just read the peer's message from it, since
 * those lines are in its cache. The rest is better written in long copies. */
void lat_buffer_one_way_lists(lat_plan_peer *peer) {
  for (int direction = LAT_FORWARD; direction <= LAT_REVERSE; direction++) {
    lat_pack_list *out = &peer->out[direction];
    if (lat_list_bytes(out) <= 2 * lat_list_bytes(&peer->in[direction])) continue;
    lat_buffer_short_runs(&out->copies);
    for (size_t i = 0; i < out->pieces.count; i++)
      lat_buffer_short_runs(&out->pieces.items[i].copies);
  }
}
