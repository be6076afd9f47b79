/* The messages that a phase is packing, one for each destination. They grow as they are packed, and
 * are found by rank in constant time. Start it zeroed. */
#ifndef LAT_OUTBOX_H
#define LAT_OUTBOX_H

#include "lattice/sparse/sparse.h"

typedef struct {
  bool used;
  size_t index, capacity; /* of its parcel */
} lat_outbox_slot;

typedef struct {
  lat_parcels parcels;
  lat_outbox_slot *slots; /* a hash table, at most half full */
  size_t slot_count;
  lat_parcel *recent; /* the last one extended, or NULL */
  size_t recent_capacity;
  lat_parcels spares; /* the buffers of the phase before; `bytes` is their capacity */
} lat_outbox;

size_t lat_outbox_bytes(const lat_outbox *outbox, int rank);

/** Lengthens the parcel for `rank`, and gives the new bytes. A failure leaves the parcels alone. */
lat_status lat_outbox_extend(lat_outbox *outbox, int rank, size_t bytes, char **room);

/** The same if that parcel was the last one extended, and has the room; else NULL. */
static inline char *lat_outbox_extend_recent(lat_outbox *outbox, int rank, size_t bytes) {
  lat_parcel *parcel = outbox->recent;
  if (!parcel || parcel->rank != rank || bytes > outbox->recent_capacity - parcel->bytes)
    return NULL;
  parcel->bytes += bytes;
  return (char *)parcel->data + parcel->bytes - bytes;
}

/** Empties it. A buffer that was at least a quarter full is kept for the next phase, which then
 *  need not grow it again. */
void lat_outbox_clear(lat_outbox *outbox);
void lat_outbox_release(lat_outbox *outbox);

#endif
