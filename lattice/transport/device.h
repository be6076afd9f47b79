/* Tagged messages whose buffer is a device's, which only a GPU-aware MPI can read or write.
 *
 * They need no protocol of their own. An end on a device that comes first chooses MPI, as any end
 * may. One that comes second may find that its peer has chosen a slot or a shared buffer. It then
 * takes the usual steps, but has MPI make the copy, as a message from this rank to itself. */
#ifndef LAT_TRANSPORT_DEVICE_H
#define LAT_TRANSPORT_DEVICE_H

#include "lattice/transport/buffer.h"

extern const lat_copier lat_device_copier;

static inline bool lat_buffer_is_on_device(const lat_buffer *buffer) {
  return buffer->payload.copier == &lat_device_copier;
}

/** Copies all of `from` to the start of `to`, which has room for it. Waits for no other rank. */
lat_status lat_copy_by_mpi(lat_buffer *to, lat_buffer *from);

#endif
