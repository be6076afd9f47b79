/* Compiling the moves between this rank and one peer. All of it is local. */
#ifndef LAT_LEGS_H
#define LAT_LEGS_H

#include "shm/memory/process.h"
#include "stencil/engine/plan.h"

/** What a rank needs from a peer, and what that peer has asked of it. */
typedef struct {
  int peer;
  lat_moves needed, asked;
} lat_dealings;

static inline lat_view lat_to_view(const lat_plan_desc *desc, const lat_move *move) {
  return lat_array_view(&desc->to[move->field].strides, move->field, &move->to);
}

static inline lat_view lat_from_view(const lat_plan_desc *desc, const lat_move *move) {
  return lat_array_view(&desc->from[move->field].strides, move->field, &move->from);
}

static inline lat_type lat_move_type(const lat_plan_desc *desc, const lat_move *move) {
  return desc->to[move->field].strides.type;
}

lat_status lat_add_move(lat_copies *copies, const lat_plan_desc *desc, const lat_move *move,
                        lat_view to, lat_view from, lat_action action);

/** The last copy of a move, into the array: with its rule, and any change of precision. */
lat_status lat_add_arrival(lat_copies *copies, const lat_plan_desc *desc, const lat_move *move,
                           lat_view to, lat_view from);

/** What the message needs before its payload, should its link be on this node. */
size_t lat_note_bytes(const lat_plan_desc *desc, const lat_message *message);

/** Fills in the message's copies and sizes, and leaves only the moves that go forward. */
lat_status lat_compile_message(const lat_plan_desc *desc, lat_dealings *dealings,
                               lat_message *message);

/** Once the message has its link to another node. */
lat_status lat_compile_sections(const lat_plan_desc *desc, const lat_dealings *dealings,
                                lat_message *message);

/** What a rank tells the peers that may copy to or from its arrays. */
typedef struct {
  lat_process process;
  lat_strides strides[]; /* of the `from` arrays, then of the `to` arrays */
} lat_card;

/** Once it has a link on this node, to the peer with this card. */
lat_status lat_compile_direct(const lat_plan_desc *desc, const lat_dealings *dealings,
                              const lat_card *card, lat_message *message);

/** Whether the peer might defer its message, though the system would not let this rank fetch it. */
bool lat_is_barred(const lat_message *message, const lat_card *card);

/** Before lat_compile_direct. */
lat_status lat_compile_stream(const lat_plan_desc *desc, const lat_dealings *dealings,
                              lat_message *message);

/** Last of all, for any message on this node. */
void lat_buffer_one_way_legs(lat_message *message);

/** Moves that stay on this rank and need no message, and the echoes. */
lat_status lat_compile_local(const lat_plan_desc *desc, const lat_moves *moves, lat_plan *plan);

void lat_message_release(lat_message *message);

/** An MPI datatype for the `to` or the `from` boxes of some moves, in their order on the wire. */
lat_status lat_make_datatype(const lat_moves *moves, const lat_array arrays[], bool to_side,
                             MPI_Datatype *type);

#endif
