/* The life of one message on a signal. The sender either has the data READY in shared memory, or
 * OFFERS it where it lies. An offer goes to whichever end claims it first, so neither depends on
 * the other to finish. The sender should be the one to copy: a core that reads another's array
 * takes its cache lines away, and winning them back costs the owner more than the copy.
 *
 *     OFFERED -> WITHDRAWN -> DELIVERED     the sender copies into the receiver's array
 *     OFFERED -> WITHDRAWN -> READY         the sender cannot reach that, and sends a copy
 *     OFFERED -> TAKING -> TAKEN            the receiver, tired of waiting, copies
 *     OFFERED -> TAKING -> OFFERED          it could not, and leaves the offer to the sender
 *     OFFERED -> INVITING -> STREAMING      both ends have come to wait, and trade pieces
 *     OFFERED -> INVITING -> WITHDRAWN      the other end did not come
 *
 * Where the sender has yet to learn the receiver's array, ACCEPTED says that it now can, and is
 * claimed like OFFERED. STREAMING proposes to trade pieces, and becomes READY or OFFERED unless the
 * other end proposes it too. Each use of a signal has its own serial number, from 1, so that old
 * states are never mistaken. */
#ifndef LAT_SHM_HANDOVER_H
#define LAT_SHM_HANDOVER_H

#include "shm/sync/signal.h"
#include "shm/sync/wait.h"

#include <stddef.h>

typedef enum {
  LAT_HANDOVER_NONE,
  LAT_HANDOVER_READY,
  LAT_HANDOVER_OFFERED,
  LAT_HANDOVER_ACCEPTED,
  LAT_HANDOVER_WITHDRAWN,
  LAT_HANDOVER_DELIVERED,
  LAT_HANDOVER_TAKING,
  LAT_HANDOVER_TAKEN,
  LAT_HANDOVER_STREAMING,
  LAT_HANDOVER_INVITING
} lat_handover;

#define LAT_HANDOVER_BITS 4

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

/** False if the other end came first. */
static inline bool lat_handover_claim(lat_signal *signal, uint64_t serial, lat_handover from,
                                      lat_handover to) {
  return lat_signal_swap(signal, lat_handover_word(serial, from), lat_handover_word(serial, to));
}

/** Whether `seconds` have passed since the first call with `*deadline` at 0. */
static inline bool lat_grace_is_over(double *deadline, double seconds) {
  double now = lat_now();
  if (*deadline == 0) *deadline = now + seconds;
  return now >= *deadline;
}

/** How long a receiver leaves the copy to the sender: about what taking it would cost. */
static inline double lat_receivers_grace(size_t bytes) { return 5e-6 + (double)bytes * 1e-10; }

#endif
