/* Whether a tagged operation on a node packs, or leaves its payload where it is. */
#include "lattice/channel/endpoints.h"

/* The usual protocol is one copy for shared memory, and two in place of MPI's for any other. */
static bool keeps_usual(lat_operation *operation) {
  const lat_buffer *buffer = &operation->buffer;
  int kind = operation->ref ? 1 : lat_buffer_is_contiguous(buffer) ? 0 : 2;
  int size_class = lat_size_class(buffer->capacity / LAT_LEAST_LARGE_BYTES);
  lat_size_class_tuner *tuner = operation->tuner =
      &buffer->grid->endpoints->tuners[kind][size_class];
  if (buffer->grid->desc.tune == LAT_OFF) return true;
  if (!tuner->in_round) tuner->keeps_usual = lat_autotuner_keeps_usual(&tuner->autotuner, lat_now);
  tuner->in_round = true;
  return tuner->keeps_usual;
}

void lat_choose_protocol(lat_operation *operation) {
  const lat_grid *grid = operation->buffer.grid;
  size_t bytes = operation->buffer.capacity;
  bool may_share = bytes > LAT_INLINE_BYTES && lat_may_use(grid, LAT_RENDEZVOUS);
  operation->ref = may_share ? lat_buffer_ref(&operation->buffer) : 0;
  operation->packs = bytes <= LAT_MOST_SLOT_BYTES && lat_may_use(grid, LAT_EAGER);
  if (operation->packs && bytes >= LAT_LEAST_LARGE_BYTES &&
      (operation->ref || lat_may_use(grid, LAT_BY_MPI)))
    operation->packs = keeps_usual(operation) == !operation->ref;
}
