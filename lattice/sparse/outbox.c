#include "lattice/sparse/outbox.h"

#include "lattice/core/large_count.h"
#include "lattice/core/list.h"

enum { FIRST_SLOT_COUNT = 16, FIRST_CAPACITY = 64 };

/* The rank's slot, or the free one that it would take. */
static lat_outbox_slot *find_slot(const lat_outbox *outbox, int rank) {
  for (size_t at = (uint64_t)rank * UINT64_C(0x9e3779b97f4a7c15) >> 32;; at++) {
    lat_outbox_slot *slot = &outbox->slots[at & (outbox->slot_count - 1)];
    if (!slot->used || outbox->parcels.items[slot->index].rank == rank) return slot;
  }
}

static lat_status grow_table(lat_outbox *outbox) {
  const lat_outbox old = *outbox;
  size_t count = old.slot_count ? 2 * old.slot_count : FIRST_SLOT_COUNT;
  lat_outbox_slot *slots = calloc(count, sizeof *slots);
  if (!slots) return LAT_OUT_OF_MEMORY("the peers of a phase");
  outbox->slots = slots;
  outbox->slot_count = count;
  for (size_t i = 0; i < old.slot_count; i++)
    if (old.slots[i].used)
      *find_slot(outbox, old.parcels.items[old.slots[i].index].rank) = old.slots[i];
  free(old.slots);
  return LAT_OK;
}

/* For the n-th parcel of this phase, takes the buffer of the last phase's n-th, if it is large
 * enough. */
static lat_parcel take_spare(lat_outbox *outbox, size_t bytes) {
  size_t index = outbox->parcels.count;
  if (index >= outbox->spares.count || outbox->spares.items[index].bytes < bytes)
    return (lat_parcel){0};
  lat_parcel spare = outbox->spares.items[index];
  outbox->spares.items[index].data = NULL;
  return spare;
}

static lat_status add_parcel(lat_outbox *outbox, lat_outbox_slot *slot, int rank, size_t bytes) {
  lat_parcel spare = take_spare(outbox, bytes);
  size_t capacity = spare.data ? spare.bytes : bytes > FIRST_CAPACITY ? bytes : FIRST_CAPACITY;
  lat_parcel parcel = {.rank = rank, .data = spare.data ? spare.data : malloc(capacity)};
  if (!parcel.data) return LAT_OUT_OF_MEMORY("a message");
  lat_status status = LAT_APPEND(&outbox->parcels, &parcel);
  if (status == LAT_OK)
    *slot = (lat_outbox_slot){true, outbox->parcels.count - 1, capacity};
  else
    free(parcel.data);
  return status;
}

size_t lat_outbox_bytes(const lat_outbox *outbox, int rank) {
  const lat_outbox_slot *slot = outbox->slot_count ? find_slot(outbox, rank) : NULL;
  return slot && slot->used ? outbox->parcels.items[slot->index].bytes : 0;
}

lat_status lat_outbox_extend(lat_outbox *outbox, int rank, size_t bytes, char **room) {
  outbox->recent = NULL;
  if (2 * outbox->parcels.count >= outbox->slot_count) LAT_TRY(grow_table(outbox));
  lat_outbox_slot *slot = find_slot(outbox, rank);
  if (!slot->used) LAT_TRY(add_parcel(outbox, slot, rank, bytes));
  lat_parcel *parcel = &outbox->parcels.items[slot->index];
  if (bytes > slot->capacity - parcel->bytes) {
    size_t capacity = slot->capacity + (bytes > slot->capacity ? bytes : slot->capacity);
    void *data = realloc(parcel->data, capacity);
    if (!data) return LAT_OUT_OF_MEMORY("a message");
    parcel->data = data;
    slot->capacity = capacity;
  }
  outbox->recent = parcel;
  outbox->recent_capacity = slot->capacity;
  *room = lat_outbox_extend_recent(outbox, rank, bytes);
  return LAT_OK;
}

void lat_outbox_clear(lat_outbox *outbox) {
  for (size_t i = 0; i < outbox->slot_count; i++) {
    const lat_outbox_slot *slot = &outbox->slots[i];
    if (!slot->used) continue;
    lat_parcel *parcel = &outbox->parcels.items[slot->index];
    if (slot->capacity > FIRST_CAPACITY && parcel->bytes < slot->capacity / 4) {
      free(parcel->data);
      parcel->data = NULL;
    }
    parcel->bytes = slot->capacity;
  }
  lat_parcels_release(&outbox->spares);
  lat_outbox next = {.spares = outbox->parcels};
  if (outbox->slot_count == FIRST_SLOT_COUNT) {
    next.slots = memset(outbox->slots, 0, FIRST_SLOT_COUNT * sizeof *next.slots);
    next.slot_count = FIRST_SLOT_COUNT;
  } else {
    free(outbox->slots);
  }
  *outbox = next;
}

void lat_outbox_release(lat_outbox *outbox) {
  lat_parcels_release(&outbox->spares);
  lat_parcels_release(&outbox->parcels);
  free(outbox->slots);
  *outbox = (lat_outbox){0};
}
