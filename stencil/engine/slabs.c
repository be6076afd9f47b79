/* Cutting a large message into the pieces of a pipeline. Each piece takes a slab of every move, so
 * that opposite faces are packed together, and the ghosts that share their cache lines are filled
 * while those are still at hand. Both ends of a link cut the same moves in the same way. */
#include "lattice/core/list.h"
#include "stencil/engine/compile.h"

/* A piece has PIECE_BYTES for each thread, so that a thread's share stays in its core's own cache.
 * With runs below LEAST_PIPELINED_RUN, alternating between packing and unpacking costs more than it
 * saves. */
#define PIECE_BYTES LAT_ROUGHLY((size_t)256 << 10)
#define FEWEST_PIECES 4
#define LEAST_PIPELINED_RUN LAT_ROUGHLY((size_t)24)
#define LEAST_SLAB_BYTES LAT_ROUGHLY((size_t)4 << 10)

/* Cuts one move of one pack list. */
typedef struct {
  const lat_plan_desc *desc;
  lat_pack_list *list;
  bool outgoing;
  size_t share, done; /* bytes of the move: for each piece, and so far */
} cutter;

static lat_status add_pieces(lat_pack_list *list, size_t count) {
  while (list->pieces.count < count) LAT_TRY(LAT_APPEND(&list->pieces, &(lat_pack_piece){0}));
  return LAT_OK;
}

static lat_status add_slab(cutter *c, const lat_move *slab) {
  LAT_TRY(add_pieces(c->list, c->done / c->share + 1));
  lat_pack_piece *piece = &c->list->pieces.items[c->done / c->share];
  c->done += lat_wire_bytes(c->desc, slab, LAT_MOVE_AXES);
  lat_view wire = lat_wire_view(slab, lat_wire_type(c->desc, slab), &piece->bytes);
  if (c->outgoing)
    return lat_add_departure(&piece->copies, slab, wire, lat_from_view(c->desc, slab));
  return lat_add_arrival(&piece->copies, slab, lat_to_view(c->desc, slab), wire);
}

/* Cuts along the message's slowest axis, and along the next one if a single layer is too large. */
static lat_status cut_move(cutter *c, lat_move move, int level) {
  size_t layer = lat_wire_bytes(c->desc, &move, level);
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

static lat_status cut_list(const lat_plan_desc *desc, const lat_moves *moves, bool outgoing,
                           size_t piece_bytes, lat_pack_list *list) {
  size_t pieces = 1 + lat_list_bytes(list) / piece_bytes;
  for (size_t i = 0; i < moves->count; i++) {
    size_t share = 1 + lat_wire_bytes(desc, &moves->items[i], LAT_MOVE_AXES) / pieces;
    cutter c = {desc, list, outgoing, share > LEAST_SLAB_BYTES ? share : LEAST_SLAB_BYTES, 0};
    LAT_TRY(cut_move(&c, moves->items[i], LAT_MOVE_AXES - 1));
  }
  return LAT_OK;
}

static lat_status finish_list(lat_pack_list *list, size_t pieces) {
  LAT_TRY(add_pieces(list, list->payload.pieces = pieces));
  for (size_t i = 0; i < pieces; i++) lat_copies_finish(&list->pieces.items[i].copies);
  return LAT_OK;
}

lat_status lat_compile_pipeline(const lat_plan_desc *desc, const lat_peer_moves *moves, int threads,
                                lat_plan_peer *peer) {
  lat_pack_list *out = &peer->out[LAT_FORWARD], *in = &peer->in[LAT_FORWARD];
  size_t piece = (size_t)threads * PIECE_BYTES, least = FEWEST_PIECES * piece;
  if ((lat_list_bytes(out) < least && lat_list_bytes(in) < least) ||
      !lat_runs_reach(&out->copies, LEAST_PIPELINED_RUN) ||
      !lat_runs_reach(&in->copies, LEAST_PIPELINED_RUN))
    return LAT_OK;
  LAT_TRY(cut_list(desc, &moves->asked, true, piece, out));
  LAT_TRY(cut_list(desc, &moves->needed, false, piece, in));
  size_t pieces = (out->pieces.count > in->pieces.count ? out : in)->pieces.count | 1;
  LAT_TRY(finish_list(out, pieces));
  return finish_list(in, pieces);
}
