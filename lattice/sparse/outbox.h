/* Parcels that grow as they are packed, found by rank in constant time. Start it zeroed. */
#ifndef LAT_OUTBOX_H
#define LAT_OUTBOX_H

#include "lattice/core/error.h"
#include "lattice/sparse/sparse.h"

typedef struct {
  bool used;
  size_t index, capacity; /* of its parcel */
} lat_outbox_slot;

typedef struct {
  lat_parcels parcels;
  lat_outbox_slot *slots; /* a hash table, at most half full */
  size_t slot_count;
  const lat_outbox_slot *recent; /* the last one extended, or NULL */
  lat_parcels spares;            /* the buffers of the phase before; `bytes` is their capacity */
} lat_outbox;

size_t lat_outbox_bytes(const lat_outbox *outbox, int rank);

/** Makes `recent` the slot of `rank`, with room for `bytes` more. */
lat_status lat_outbox_reserve(lat_outbox *outbox, int rank, size_t bytes);

/** Lengthens the parcel for `rank`, and gives the new bytes. A failure leaves the parcels alone. */
static inline lat_status lat_outbox_extend(lat_outbox *outbox, int rank, size_t bytes,
                                           char **room) {
  const lat_outbox_slot *slot = outbox->recent;
  lat_parcel *parcel = slot ? &outbox->parcels.items[slot->index] : NULL;
  if (!parcel || parcel->rank != rank || bytes > slot->capacity - parcel->bytes) {
    LAT_TRY(lat_outbox_reserve(outbox, rank, bytes));
    parcel = &outbox->parcels.items[outbox->recent->index];
  }
  *room = (char *)parcel->data + parcel->bytes;
  parcel->bytes += bytes;
  return LAT_OK;
}

/** Empties it. The buffers that were well used serve one more phase, which spares it their growth.
 */
void lat_outbox_clear(lat_outbox *outbox);
void lat_outbox_release(lat_outbox *outbox);

#endif
