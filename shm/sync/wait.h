/* The polite wait: spin briefly, then drive progress, then yield. Call lat_relax after each poll
 * that finds nothing. How long to spin follows from whether other work takes turns on the core. */
#ifndef LAT_SHM_WAIT_H
#define LAT_SHM_WAIT_H

#include <stdbool.h>
#include <stddef.h>

typedef struct lat_waiter lat_waiter;

/** What the waits of one thread have in common, and have learnt. */
typedef struct {
  void (*progress)(void *context);
  void (*stalled)(void *context, const lat_waiter *waiter, double seconds); /* may be NULL */
  void *context;
  double stall_seconds;
  unsigned spins;             /* 0 while the core is shared */
  unsigned waits, long_waits; /* since the last count; a long one outlasts the spin */
  unsigned counts_while_shared;
  long switches; /* away from this thread, when last counted */
} lat_pace;

/** One wait. Start it as {.pace = pace}. */
struct lat_waiter {
  lat_pace *pace;
  unsigned long polls;
  double since; /* 0 until the wait has lasted a little; infinite once it has been reported */
  /* Optional: puts into words what is awaited, from the two members below. */
  void (*describe)(const lat_waiter *waiter, char *text, size_t size);
  const void *subject;
  int member;
};

void lat_pace_init(lat_pace *pace, void (*progress)(void *), void *context);
void lat_relax_slowly(lat_waiter *waiter, bool progressed);

/** Reports the wait, once, if it has lasted too long. It reads the clock, so not every poll looks.
 */
void lat_look_for_stall(lat_waiter *waiter);
enum { LAT_POLLS_PER_LOOK = 64 };

static inline void lat_pause(void) {
#if defined(__x86_64__) || defined(__i386__)
  __builtin_ia32_pause();
#elif defined(__aarch64__)
  __asm__ volatile("isb"); /* `yield` takes no time on a core without hardware threads */
#elif defined(__powerpc64__)
  __asm__ volatile("or 1,1,1\n\tor 2,2,2"); /* low thread priority, then the normal one again */
#endif
}

/** Between posting and the first poll, where the peers do the same. It lets this rank's stores land
 *  first. A poll that runs ahead of them takes a peer's signal just before the peer writes it, and
 *  the line has to cross twice. */
static inline void lat_settle(void) {
#ifdef __x86_64__
  __builtin_ia32_mfence(); /* a C11 fence lets later loads start early */
#endif
}

static inline void lat_relax(lat_waiter *waiter) {
  waiter->pace->waits += waiter->polls == 0;
  if (++waiter->polls <= waiter->pace->spins)
    lat_pause();
  else
    lat_relax_slowly(waiter, false);
}

/** For a poll that has itself called MPI. */
static inline void lat_relax_after_progress(lat_waiter *waiter) {
  waiter->pace->waits += waiter->polls == 0;
  if (++waiter->polls > waiter->pace->spins) lat_relax_slowly(waiter, true);
}

/** Seconds on a steady clock. */
double lat_now(void);

#endif
