/* Choosing between two ways of sending by trying both on the user's own rounds. What is timed is
 * the whole step from one begin to the next, because a way may leave part of its cost to whoever
 * next touches the data. Where the step is too noisy to show a difference, the choice matters
 * little. */
#ifndef LAT_TRIAL_H
#define LAT_TRIAL_H

#include <stdbool.h>

/* Each choice of a plan has rounds of its own. */
typedef enum { LAT_TRIAL_OF_DIRECT_COPIES, LAT_TRIAL_OF_DATATYPES } lat_trial_kind;

#define LAT_TRIAL_STEPS 6

/** Start it zeroed. */
typedef struct {
  unsigned rounds;
  double began;
  double steps[2][LAT_TRIAL_STEPS]; /* their seconds, ascending, without and with packing */
} lat_trial;

/** At the start of every forward round: whether to pack, rather than send from where the data lies.
 */
bool lat_trial_packs(lat_trial *trial, lat_trial_kind kind);

#endif
