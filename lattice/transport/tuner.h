/* Choosing between the usual protocol and another, by trying both on the user's own rounds. What is
 * timed is the whole step from one round's start to the next, because a protocol may leave part of
 * its cost to whoever next touches the data. Where the step is too noisy to show a difference, the
 * choice matters little. */
#ifndef LAT_TUNER_H
#define LAT_TUNER_H

#include <stdbool.h>
#include <stdint.h>

enum { LAT_TUNING_ROUNDS = 14 }; /* of a trial, at most */

typedef enum { LAT_UNDECIDED, LAT_KEEP_USUAL, LAT_TAKE_OTHER } lat_verdict;

/** The two shortest steps of one protocol, in its latest trial. */
typedef struct {
  int count;
  double least, second;
} lat_steps;

/** Start it zeroed, or with `round` below 0 to put off every trial by so many rounds. */
typedef struct {
  int64_t round;
  uint8_t *lesson; /* optional: the latest lat_verdict of all tuners for work of this kind */
  lat_verdict verdict;
  int rounds_each; /* in this trial */
  lat_steps usual, other;
  lat_steps *timed; /* where the step under way counts, or NULL */
  double began;
} lat_tuner;

/** Whether the next round's choice may differ from the last. It depends on `round` alone. */
bool lat_tuner_may_change(const lat_tuner *tuner);

/** At the start of every round. The clock is read only in trials. */
bool lat_tuner_keeps_usual(lat_tuner *tuner, double (*clock)(void));

#endif
