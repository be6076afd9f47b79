#include "shm/sync/wait.h"

#include <math.h>
#include <sched.h>
#include <sys/resource.h>
#include <time.h>

enum { SPINS_ON_OWN_CORE = 512, TURNS_PER_COUNT = 32, TURNS_PER_LOOK = 64 };

static long count_switches(void) {
  struct rusage usage = {0};
  getrusage(RUSAGE_THREAD, &usage);
  return usage.ru_nivcsw;
}

void lat_pace_init(lat_pace *pace, void (*progress)(void *), void *context) {
  *pace = (lat_pace){.progress = progress,
                     .context = context,
                     .spins = SPINS_ON_OWN_CORE,
                     .switches = count_switches()};
}

/* Switches are counted, not yields: MPI may be the one that yields. */
static void adapt(lat_pace *pace) {
  long switches = count_switches();
  pace->spins = switches - pace->switches >= 3 ? 0 : SPINS_ON_OWN_CORE;
  pace->switches = switches;
}

static void look_at_clock(lat_waiter *waiter) {
  const lat_pace *pace = waiter->pace;
  double now = lat_now();
  if (waiter->since == 0) waiter->since = now;
  if (now - waiter->since < pace->stall_seconds) return;
  pace->stalled(pace->context, waiter, now - waiter->since);
  waiter->since = INFINITY;
}

void lat_relax_slowly(lat_waiter *waiter, bool progressed) {
  lat_pace *pace = waiter->pace;
  if (waiter->turns % TURNS_PER_LOOK == 0 && pace->stalled) look_at_clock(waiter);
  if (++pace->slow_turns % TURNS_PER_COUNT == 0) adapt(pace);
  /* One or the other in a turn: an MPI that knows that it is oversubscribed yields as it polls. */
  bool mostly_yield = pace->spins == 0 && !progressed;
  if ((waiter->turns % 8 == 0) != mostly_yield)
    sched_yield();
  else if (!progressed)
    pace->progress(pace->context);
}

double lat_now(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}
