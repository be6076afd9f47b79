/* Locks in shared memory. All zero bytes are an open lock. */
#ifndef LAT_SHM_LOCK_H
#define LAT_SHM_LOCK_H

#include "shm/sync/signal.h"
#include "shm/sync/wait.h"

/** For a holder that waits for nothing meanwhile. */
static inline void lat_latch_take(lat_signal *latch, lat_waiter *waiter) {
  while (!lat_signal_compare_swap(latch, 0, 1))
    while (lat_signal_get(latch)) lat_relax(waiter);
}

static inline void lat_latch_release(lat_signal *latch) { lat_signal_set(latch, 0); }

/** Shared or exclusive, and given in the order asked for, so that neither kind starves. */
typedef struct {
  lat_signal tickets;  /* taken so far */
  lat_signal admitted; /* holders that no longer keep out a shared one */
  lat_signal released; /* holders that have left */
  bool exclusive;      /* written under an exclusive lock only */
} lat_fair_lock;

static inline void lat_fair_lock_take(lat_fair_lock *lock, bool exclusive, lat_waiter *waiter) {
  uint64_t ticket = lat_signal_fetch_add(&lock->tickets, 1);
  while (lat_signal_get(exclusive ? &lock->released : &lock->admitted) != ticket) lat_relax(waiter);
  if (exclusive)
    lock->exclusive = true;
  else
    lat_signal_fetch_add(&lock->admitted, 1);
}

static inline void lat_fair_lock_release(lat_fair_lock *lock) {
  if (lock->exclusive) {
    lock->exclusive = false;
    lat_signal_fetch_add(&lock->admitted, 1);
  }
  lat_signal_fetch_add(&lock->released, 1);
}

#endif
