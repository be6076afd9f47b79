/* A word that one rank raises and others watch. Channels, mailboxes and locks all stand on these
 * few operations. Nothing in this folder calls MPI, so it also runs between threads. */
#ifndef LAT_SHM_SIGNAL_H
#define LAT_SHM_SIGNAL_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

/* A lock would be private to one process. */
_Static_assert(ATOMIC_LLONG_LOCK_FREE == 2, "64-bit atomics must be lock-free");

typedef struct {
  _Atomic uint64_t value;
} lat_signal;

static inline void lat_signal_set(lat_signal *signal, uint64_t value) {
  /* Release: whoever sees the value sees what was written before it, and may overwrite what was
   * read before it. */
  atomic_store_explicit(&signal->value, value, memory_order_release);
}

static inline uint64_t lat_signal_get(lat_signal *signal) {
  return atomic_load_explicit(&signal->value, memory_order_acquire);
}

/** Of several ranks that try this at once, exactly one succeeds. */
static inline bool lat_signal_compare_swap(lat_signal *signal, uint64_t from, uint64_t to) {
  return atomic_compare_exchange_strong_explicit(&signal->value, &from, to, memory_order_acq_rel,
                                                 memory_order_acquire);
}

/** Gives the value before. */
static inline uint64_t lat_signal_fetch_add(lat_signal *signal, uint64_t addend) {
  /* Release, in one sequence: whoever sees the count follows all who added to it. */
  return atomic_fetch_add_explicit(&signal->value, addend, memory_order_acq_rel);
}

/** Orders all of this rank's loads and stores so far before all later ones. */
static inline void lat_fence(void) { atomic_thread_fence(memory_order_seq_cst); }

#endif
