/* The choices that a tagged operation makes by timing. endpoints.h lists them. */
#include "lattice/transport/endpoints.h"

static bool takes_first_way(lat_operation *operation, lat_tuned_choice choice) {
  const lat_buffer *buffer = &operation->buffer;
  int size_class = lat_size_class(buffer->capacity);
  lat_size_class_tuner *tuner = operation->tuner =
      &buffer->grid->endpoints
           ->tuners[choice][size_class < LAT_TUNED_CLASSES ? size_class : LAT_TUNED_CLASSES - 1];
  if (buffer->grid->desc.tune == LAT_OFF) return true;
  tuner->tuner.way_count = 2;
  tuner->tuner.ways = LAT_TWO_WAYS;
  if (!tuner->in_round) lat_tuner_start_step(&tuner->tuner);
  tuner->in_round = true;
  return tuner->tuner.way == 0;
}

/* Packing short blocks ourselves is usually faster than MPI's datatypes, and so is tried first.
 * With ob1 the order is reversed, since the guard against overruns (overrun.h) would make MPI copy
 * our packed buffer again. */
void lat_choose_packer(lat_operation *operation) {
  const lat_buffer *buffer = &operation->buffer;
  operation->mpi_packs =
      lat_buffer_has_short_blocks(buffer) && !lat_buffer_is_on_device(buffer)
          ? takes_first_way(operation, LAT_STRIDED_BY_MPI) == buffer->grid->guards->is_ob1
          : !lat_buffer_is_contiguous(buffer);
}

/* For a message that is larger than any slot. From a private buffer, ob1 either copies once through
 * the kernel or, given a datatype with a gap, twice in small pieces. Between shared ones, either
 * end can make the single copy. A receiver that clears its `ref` keeps the sender from making
 * it. */
static void choose_without_slot(lat_operation *operation, bool sends) {
  const lat_grid *grid = operation->buffer.grid;
  if (!lat_buffer_is_contiguous(&operation->buffer))
    lat_choose_packer(operation);
  else if (!operation->ref)
    operation->mpi_packs =
        sends && grid->guards->is_ob1 && !takes_first_way(operation, LAT_MPI_COPIES);
  else if (!sends && lat_may_use(grid, LAT_BY_MPI) &&
           !takes_first_way(operation, LAT_SHARED_COPIER))
    operation->ref = 0;
}

void lat_choose_protocol(lat_operation *operation, bool sends) {
  const lat_grid *grid = operation->buffer.grid;
  size_t bytes = operation->buffer.capacity;
  bool may_share = bytes > LAT_INLINE_BYTES && lat_may_use(grid, LAT_RENDEZVOUS);
  bool is_strided = !lat_buffer_is_contiguous(&operation->buffer);
  operation->mpi_packs = is_strided;
  if (lat_buffer_is_on_device(&operation->buffer)) {
    operation->ref = 0;
    operation->packs = false;
    return;
  }
  operation->ref = may_share ? lat_buffer_ref(&operation->buffer) : 0;
  operation->packs = bytes <= LAT_MOST_SLOT_BYTES && lat_may_use(grid, LAT_EAGER);
  if (bytes > LAT_MOST_SLOT_BYTES) choose_without_slot(operation, sends);
  if (!operation->packs || bytes < LAT_LEAST_LARGE_BYTES) return;
  if (operation->ref)
    operation->packs = !takes_first_way(operation, LAT_SHARED_SLOT);
  else if (lat_may_use(grid, LAT_BY_MPI))
    operation->packs = takes_first_way(operation, is_strided ? LAT_STRIDED_SLOT : LAT_PRIVATE_SLOT);
}
