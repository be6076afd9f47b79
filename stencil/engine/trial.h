/* Choosing between packing and sending from where the data lies, by trying both on the user's own
 * rounds. What is timed is the whole step from one begin to the next, because a way may leave part
 * of its cost to whoever next touches the data. Where the step is too noisy to show a difference,
 * the choice matters little. */
#ifndef LAT_TRIAL_H
#define LAT_TRIAL_H

#include <stdbool.h>
#include <stdint.h>

enum { LAT_TRIAL_ROUNDS = 14 };

/** The two shortest steps of one way, in its latest trial. */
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
} lat_trial;

/** At the start of every forward round: whether to pack. The clock is read only in trials. */
bool lat_trial_packs(lat_trial *trial, double (*clock)(void));

#endif
