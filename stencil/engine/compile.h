/* Compiling the moves between this rank and one peer. All of it is local. */
#ifndef LAT_COMPILE_H
#define LAT_COMPILE_H

#include "stencil/engine/plan.h"

/** What a rank needs from a peer, and what that peer has asked of it. */
typedef struct {
  int peer;
  lat_moves needed, asked;
} lat_peer_moves;

/** What a rank tells the peers on its node with which it exchanges large messages. */
typedef struct {
  int threads;
  lat_strides arrays[]; /* its `from` arrays, then its `to` arrays */
} lat_peer_layout;

static inline lat_view lat_to_view(const lat_plan_desc *desc, const lat_move *move) {
  return lat_array_view(&desc->to[move->field].strides, move->field, &move->to);
}

static inline lat_view lat_from_view(const lat_plan_desc *desc, const lat_move *move) {
  return lat_array_view(&desc->from[move->field].strides, move->field, &move->from);
}

/** The device of the plan's sources or of its targets; NULL if both are on the host. */
static inline const lat_device *lat_device_of(const lat_plan_desc *desc) {
  return desc->from->device ? desc->from->device : desc->to->device;
}

static inline size_t lat_list_bytes(const lat_pack_list *list) { return list->payload.base.bytes; }

/** The type of a move's elements in a forward message. A rank may have only one of a transfer's two
 *  fields, so this works from either. */
static inline lat_type lat_wire_type(const lat_plan_desc *desc, const lat_move *move) {
  lat_type to = desc->to[move->field].strides.type;
  lat_type type = to ? to : desc->from[move->field].strides.type;
  return !move->as_float ? type : lat_is_complex(type) ? LAT_COMPLEX_F32 : LAT_F32;
}

/** The bytes of one layer of a move, across the axis `wire_order[level]`. With LAT_MOVE_AXES as the
 *  level, it gives the bytes of the whole move. */
static inline size_t lat_wire_bytes(const lat_plan_desc *desc, const lat_move *move, int level) {
  size_t bytes = lat_element_bytes(lat_wire_type(desc, move));
  for (int i = 0; i < level; i++) bytes *= (size_t)move->count[move->wire_order[i]];
  return bytes;
}

/** Whether the copies change no values, move at least `least_bytes`, and have contiguous runs of at
 *  least `least_run` bytes on average. */
bool lat_are_plain(const lat_copies *copies, size_t least_bytes, size_t least_run);

/** Adds the copy that packs a move, with any change of precision. */
lat_status lat_add_departure(lat_copies *copies, const lat_move *move, lat_view to, lat_view from);

/** Adds the copy that writes a move's target, with its boundary rule and any change of
 *  precision. */
lat_status lat_add_arrival(lat_copies *copies, const lat_move *move, lat_view to, lat_view from);

/** Fills in the peer's pack lists. Unless the plan has a device, it then drops from `moves` those
 *  that only a reverse halo sends. */
lat_status lat_compile_peer(const lat_plan_desc *desc, lat_peer_moves *moves, lat_plan_peer *peer);

/** For a peer that MPI reaches: cuts the forward messages into sections, and makes their
 *  datatypes. */
lat_status lat_compile_sections(const lat_plan_desc *desc, const lat_peer_moves *moves,
                                lat_plan_peer *peer);

/** These two are for a peer on this node that has large messages. `theirs` is the `arrays` of its
 *  lat_peer_layout. Both ends must give the same `threads`, so that they cut the same pieces. */
lat_status lat_compile_direct(const lat_plan_desc *desc, const lat_peer_moves *moves,
                              const lat_strides *theirs, lat_plan_peer *peer);
lat_status lat_compile_pipeline(const lat_plan_desc *desc, const lat_peer_moves *moves, int threads,
                                lat_plan_peer *peer);

/** For any peer on this node, after all other compiling. If a message is more than twice as long as
 *  the one that comes back, its short runs will be packed through a small buffer. */
void lat_buffer_one_way_lists(lat_plan_peer *peer);

/** Compiles the moves within this rank that need no message, and the periodic copies. */
lat_status lat_compile_local(const lat_plan_desc *desc, const lat_moves *moves, lat_plan *plan);

void lat_plan_peer_release(lat_plan_peer *peer);

#endif
