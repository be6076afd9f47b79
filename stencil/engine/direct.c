/* The copies for a peer on this node that go straight between the two ranks' arrays. */
#include "stencil/engine/compile.h"

/* Between cores that share no cache, writing into the peer's arrays is sure to pay only if the runs
 * are long enough to replace whole cache lines without fetching them. For shorter runs the tuner
 * decides, and without the tuner they are packed. */
#define LEAST_TUNED_RUN LAT_ROUGHLY((size_t)128)
#define LEAST_UNTUNED_RUN LAT_LEAST_STRING_COPY

static lat_status compile_direct(const lat_plan_desc *desc, const lat_moves *moves,
                                 const lat_strides *theirs, bool pushes, lat_copies *copies) {
  for (size_t i = 0; i < moves->count; i++) {
    const lat_move *move = &moves->items[i];
    lat_view far =
        lat_array_view(&theirs[move->field], move->field, pushes ? &move->to : &move->from);
    LAT_TRY(lat_add_arrival(copies, move, pushes ? far : lat_to_view(desc, move),
                            pushes ? lat_from_view(desc, move) : far));
  }
  lat_copies_finish(copies);
  return LAT_OK;
}

lat_status lat_compile_direct(const lat_plan_desc *desc, const lat_peer_moves *moves,
                              const lat_strides *theirs, lat_plan_peer *peer) {
  lat_pack_list *out = &peer->out[LAT_FORWARD];
  LAT_TRY(compile_direct(desc, &moves->asked, theirs + desc->field_count, true, &out->direct));
  size_t least_run = desc->grid->desc.tune == LAT_OFF ? LEAST_UNTUNED_RUN : LEAST_TUNED_RUN;
  out->may_push = lat_are_plain(&out->direct, LAT_LEAST_LARGE_BYTES, least_run);
  return compile_direct(desc, &moves->needed, theirs, false, &peer->in[LAT_FORWARD].direct);
}
