/* Parcels that grow as they are packed, found by rank in constant time. Start it zeroed. */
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
} lat_outbox;

size_t lat_outbox_bytes(const lat_outbox *outbox, int rank);

/** Lengthens the parcel for `rank`, and gives the new bytes. A failure leaves the parcels alone. */
lat_status lat_outbox_extend(lat_outbox *outbox, int rank, size_t bytes, char **room);
void lat_outbox_release(lat_outbox *outbox);

#endif
