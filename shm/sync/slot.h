/* A payload behind the signal that guards it. A few bytes share the signal's cache line, so that
 * they cross between cores with it; more start on the next line. */
#ifndef LAT_SHM_SLOT_H
#define LAT_SHM_SLOT_H

#include "shm/memory/align.h"
#include "shm/sync/signal.h"

#define LAT_SLOT_INLINE_BYTES (LAT_LINE - sizeof(lat_slot))

typedef struct {
  lat_signal signal;
  int64_t digest; /* in a mailbox, the call's signature, and the writer's status in the low byte */
} lat_slot;

static inline size_t lat_slot_size(size_t capacity) {
  return lat_round_up(LAT_LINE + capacity, LAT_LINE_PAIR);
}

/** Both ends must pass the same `bytes`. */
static inline char *lat_slot_payload(lat_slot *slot, size_t bytes) {
  return (char *)slot +
         (bytes <= LAT_SLOT_INLINE_BYTES ? LAT_LINE - LAT_SLOT_INLINE_BYTES : LAT_LINE);
}

#endif
