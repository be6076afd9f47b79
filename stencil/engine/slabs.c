/* Cutting a large message into the pieces of a stream. Each piece takes a slab of every move, so
 * that opposite faces are packed together, and the ghosts that share their cache lines are filled
 * while those are still at hand. Both ends of a link cut the same moves in the same way. */
#include "lattice/core/list.h"
#include "stencil/engine/legs.h"

/* A piece stays in a core's own cache. With the shortest runs, taking turns costs more. */
#define PIECE_BYTES ((size_t)128 << 10)
#define LEAST_STREAMED_BYTES (8 * PIECE_BYTES)
#define LEAST_STREAMED_RUN ((size_t)24)
#define LEAST_SLAB_BYTES ((size_t)4 << 10)

/* Cuts one move of one leg. */
typedef struct {
  const lat_plan_desc *desc;
  lat_message *message;
  bool outgoing;
  size_t share, done; /* bytes of the move: for each piece, and so far */
} cutter;

/* Of one step along the axis at `level` on the wire; past the last, of the whole move. */
static size_t layer_bytes(const lat_plan_desc *desc, const lat_move *move, int level) {
  size_t bytes = lat_type_size(lat_move_type(desc, move));
  for (int i = 0; i < level; i++) bytes *= (size_t)move->count[move->wire_order[i]];
  return bytes;
}

static lat_status add_slab(cutter *c, const lat_move *slab) {
  while (c->done / c->share >= c->message->pieces.count)
    LAT_TRY(LAT_APPEND(&c->message->pieces, &(lat_stream_piece){0}));
  lat_stream_piece *piece = &c->message->pieces.items[c->done / c->share];
  c->done += layer_bytes(c->desc, slab, LAT_MOVE_AXES);
  lat_view wire = lat_wire_view(slab, layer_bytes(c->desc, slab, 0),
                                c->outgoing ? &piece->out_bytes : &piece->in_bytes);
  if (c->outgoing)
    return lat_add_move(&piece->out, c->desc, slab, wire, lat_from_view(c->desc, slab),
                        LAT_ACTION_COPY);
  return lat_add_arrival(&piece->in, c->desc, slab, lat_to_view(c->desc, slab), wire);
}

/* Cuts along the wire's slowest axis, and along the next where one layer is still too much. */
static lat_status cut_move(cutter *c, lat_move move, int level) {
  size_t layer = layer_bytes(c->desc, &move, level);
  int axis = move.wire_order[level];
  for (int64_t left = move.count[axis]; left > 0; left -= move.count[axis]) {
    size_t room = c->share - c->done % c->share;
    move.count[axis] = layer > c->share ? 1 : lat_min((int64_t)((room + layer - 1) / layer), left);
    LAT_TRY(layer > c->share ? cut_move(c, move, level - 1) : add_slab(c, &move));
    move.to.start[axis] += move.count[axis] * move.to.step[axis];
    move.from.start[axis] += move.count[axis] * move.from.step[axis];
  }
  return LAT_OK;
}

static lat_status cut_leg(const lat_plan_desc *desc, const lat_moves *moves, bool outgoing,
                          lat_message *message) {
  size_t pieces = 1 + (outgoing ? message->out : message->in)[LAT_FORWARD].bytes / PIECE_BYTES;
  for (size_t i = 0; i < moves->count; i++) {
    size_t share = 1 + layer_bytes(desc, &moves->items[i], LAT_MOVE_AXES) / pieces;
    cutter c = {desc, message, outgoing, share > LEAST_SLAB_BYTES ? share : LEAST_SLAB_BYTES, 0};
    LAT_TRY(cut_move(&c, moves->items[i], LAT_MOVE_AXES - 1));
  }
  return LAT_OK;
}

static bool streams_well(const lat_leg *leg, const lat_moves *moves) {
  for (size_t i = 0; i < moves->count; i++)
    if (moves->items[i].as_float) return false;
  return lat_runs_reach(&leg->copies, LEAST_STREAMED_RUN);
}

lat_status lat_compile_stream(const lat_plan_desc *desc, const lat_dealings *dealings,
                              lat_message *message) {
  const lat_leg *out = &message->out[LAT_FORWARD], *in = &message->in[LAT_FORWARD];
  if (desc->in_place || desc->threads > 1 ||
      (out->bytes < LEAST_STREAMED_BYTES && in->bytes < LEAST_STREAMED_BYTES) ||
      !streams_well(out, &dealings->asked) || !streams_well(in, &dealings->needed))
    return LAT_OK;
  LAT_TRY(cut_leg(desc, &dealings->asked, true, message));
  LAT_TRY(cut_leg(desc, &dealings->needed, false, message));
  if (message->pieces.count % 2 == 0) LAT_TRY(LAT_APPEND(&message->pieces, &(lat_stream_piece){0}));
  for (size_t i = 0; i < message->pieces.count; i++) {
    lat_copies_finish(&message->pieces.items[i].out);
    lat_copies_finish(&message->pieces.items[i].in);
  }
  return LAT_OK;
}
