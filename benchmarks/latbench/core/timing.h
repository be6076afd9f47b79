/* The one way in which every row is verified and timed. */
#ifndef LATBENCH_TIMING_H
#define LATBENCH_TIMING_H

#include "core/machine.h"

/** Seconds an iteration, on the slowest rank: medians over the rounds. */
typedef struct {
  double net;    /* with the touching taken off */
  double touch;  /* what was taken off */
  double ratio;  /* to the library's net time, round by round */
  bool bound;    /* too small to tell from the touching: `net` is an upper bound */
  bool unsteady; /* the rounds disagree about the ratio */
} method_time;

typedef struct {
  method_time methods[MAX_METHODS];
  int library, best_peer, limit; /* places in `methods`; the limit's may be -1 */
  double flag;                   /* 0: not measured */
  int rounds;
} timing;

/** Rounds for about `seconds`; or, where each iteration is dear, one lap of `iterations`. */
typedef struct {
  double seconds;
  long iterations; /* 0: by seconds */
} timing_length;

/** Collective, with the same result on every rank. Exits if a method gives a wrong result. */
timing time_workload(const workload *work, machine *host, timing_length length);

/** Collective. The median of several machine_flag_time. */
double steady_flag_time(machine *host);

#endif
