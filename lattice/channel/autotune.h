/* Choosing between packing and sending from where the data lies, by trying both on the user's own
 * rounds. What is timed is the whole step from one begin to the next, because a protocol may leave
 * part of its cost to whoever next touches the data. Where the step is too noisy to show a
 * difference, the choice matters little. */
#ifndef LAT_AUTOTUNE_H
#define LAT_AUTOTUNE_H

#include <stdbool.h>
#include <stdint.h>

enum { LAT_TUNING_ROUNDS = 14 };

/** The two shortest steps of one protocol, in its latest trial. */
typedef struct {
  int count;
  double least, second;
} lat_steps;

/** Start it zeroed, or with `round` below 0 to put off every trial by so many rounds. */
typedef struct {
  int64_t round;
  lat_steps packed, in_place;
  lat_steps *timed; /* where the step under way counts, or NULL */
  double began;
} lat_autotuner;

/** At the start of every forward round: whether to pack. The clock is read only in trials. */
bool lat_autotuner_packs(lat_autotuner *tuner, double (*clock)(void));

#endif
