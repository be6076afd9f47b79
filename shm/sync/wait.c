#include "shm/sync/wait.h"

#include "shm/memory/roughly.h"

#include <math.h>
#include <sched.h>
#include <sys/resource.h>
#include <time.h>

#ifndef LAT_SIMULATED
#define LAT_SIMULATED 0 /* 1 under SimGrid, where no other rank runs while this one spins */
#endif

enum { SPINS_ON_OWN_CORE = LAT_SIMULATED ? 0 : LAT_ROUGHLY(512), COUNTS_PER_RETRY = 256 };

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

/* Spinning stops where it mostly fails and the core changes hands meanwhile. Switches are counted,
 * not yields, since MPI may be the one that yields. Once stopped it is tried again now and then: a
 * yield gives the core to any other work, which would look like sharing for ever. */
static void adapt(lat_pace *pace) {
  long switches = count_switches();
  bool shared = switches - pace->switches >= 4 && pace->waits <= 4 * pace->long_waits;
  pace->counts_while_shared = shared ? (pace->counts_while_shared + 1) % COUNTS_PER_RETRY : 0;
  pace->spins = pace->counts_while_shared ? 0 : SPINS_ON_OWN_CORE;
  pace->switches = switches;
  pace->waits = pace->long_waits = 0;
}

void lat_look_for_stall(lat_waiter *waiter) {
  const lat_pace *pace = waiter->pace;
  double now = lat_now();
  if (waiter->since == 0) waiter->since = now;
  if (now - waiter->since < pace->stall_seconds) return;
  pace->stalled(pace->context, waiter, now - waiter->since);
  waiter->since = INFINITY;
}

/* Each poll is an event to simulate, so they thin out as the wait goes on. */
static void sleep_in_simulation(const lat_waiter *waiter) {
  long polls = waiter->polls < 10000 ? (long)waiter->polls : 10000;
  struct timespec pause = {.tv_nsec = 100 + polls * polls};
  nanosleep(&pause, NULL);
}

void lat_relax_slowly(lat_waiter *waiter, bool progressed) {
  lat_pace *pace = waiter->pace;
  if (waiter->polls % LAT_POLLS_PER_LOOK == 0 && pace->stalled) lat_look_for_stall(waiter);
  if (LAT_SIMULATED) {
    sleep_in_simulation(waiter);
    return;
  }
  if (waiter->polls == pace->spins + 1UL && ++pace->long_waits == (pace->spins ? 8 : 64))
    adapt(pace);
  /* One or the other after each poll: an MPI that knows that it is oversubscribed yields as it
   * polls. */
  bool mostly_yield = pace->spins == 0 && !progressed;
  if ((waiter->polls % 8 == 0) != mostly_yield)
    sched_yield();
  else if (!progressed)
    pace->progress(pace->context);
}

double lat_now(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}
