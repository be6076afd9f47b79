/* The life of one message on a signal. The sender either has the data READY in shared memory, or
 * OFFERS it where it lies. An offer goes to whoever claims it first: the receiver, to copy it, or
 * the sender, to withdraw it and send a copy after all. So neither depends on the other to finish.
 *
 *     OFFERED -> TAKING -> TAKEN            the receiver
 *     OFFERED -> WITHDRAWN -> READY         the sender
 *
 * Each use of a signal has its own serial number, from 1, so that old states are never mistaken. */
#ifndef LAT_SHM_HANDOVER_H
#define LAT_SHM_HANDOVER_H

#include "shm/sync/signal.h"

typedef enum {
  LAT_HANDOVER_NONE,
  LAT_HANDOVER_READY,
  LAT_HANDOVER_OFFERED,
  LAT_HANDOVER_TAKING,
  LAT_HANDOVER_TAKEN,
  LAT_HANDOVER_WITHDRAWN
} lat_handover;

#define LAT_HANDOVER_BITS 3

static inline uint64_t lat_handover_word(uint64_t serial, lat_handover state) {
  return serial << LAT_HANDOVER_BITS | state;
}

static inline void lat_handover_set(lat_signal *signal, uint64_t serial, lat_handover state) {
  lat_signal_set(signal, lat_handover_word(serial, state));
}

static inline lat_handover lat_handover_get(lat_signal *signal, uint64_t serial) {
  uint64_t state = lat_signal_get(signal) - lat_handover_word(serial, LAT_HANDOVER_NONE);
  return state >> LAT_HANDOVER_BITS ? LAT_HANDOVER_NONE : (lat_handover)state;
}

/** Moves an offer to TAKING or WITHDRAWN, unless the other end came first. */
static inline bool lat_handover_claim(lat_signal *signal, uint64_t serial, lat_handover state) {
  return lat_signal_swap(signal, lat_handover_word(serial, LAT_HANDOVER_OFFERED),
                         lat_handover_word(serial, state));
}

#endif
