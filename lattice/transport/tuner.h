/* A tuner chooses among a few ways to move a message, by timing each on the program's own rounds.
 *
 * A trial gives each way a batch of rounds, and then a second batch to those that were not far
 * behind. All ranks try the same way in the same rounds, since its speed depends on the peer's way
 * too. Trials are repeated, because programs change their pattern and the system moves ranks
 * between cores. A batch's way is chosen one round ahead, so that a sender can tell its
 * receiver. */
#ifndef LAT_TUNER_H
#define LAT_TUNER_H

#include "shm/sync/wait.h"

#include <stdint.h>

enum { LAT_MOST_WAYS = 4, LAT_BATCH_ROUNDS = 3, LAT_TWO_WAYS = 3 /* a mask for `ways` */ };

enum { LAT_SECOND_TRIAL = 64 /* the round in which it starts */ };

/** The number of rounds from the start of a trial until its winner is in use. */
#define LAT_TRIAL_ROUNDS(way_count) (1 + (2 * (way_count) + 1) * LAT_BATCH_ROUNDS)

/** The times of one way in its latest trial. Each batch gives a pair of times. */
typedef struct {
  int count;
  double last, least, second_least, least_pair;
} lat_times;

/** Set the members before `next_choice`, and zero the others. */
typedef struct {
  int way_count; /* alike on all ranks, so that their batches line up */
  unsigned ways; /* a bit for each that this rank can take */
  int preferred; /* wins a tie */
  /* Over a network a poor way costs much, and the best one seldom changes. So the first trial is
   * skipped, and later ones are rare. */
  bool is_between_nodes;
  double handicaps[LAT_MOST_WAYS]; /* seconds that are added to each of a way's times */
  /* Optional: 1 + the way that last won for similar work, or 0. A known way skips the first
   * trial. */
  uint8_t *remembered;
  int64_t round; /* the next to start; set it to -n to delay all trials by n rounds */

  int64_t next_choice; /* the round at whose start `next_way` is chosen anew */
  int batch;           /* the next of this trial */
  int way, next_way;
  int rounds_to_time, next_rounds_to_time;
  bool is_timed; /* this round */
  double began;
  lat_times times[LAT_MOST_WAYS];
} lat_tuner;

/** Starts a round, and returns its way. If `is_timed` is then set, record the round's time before
 *  starting the next. */
int lat_tuner_start_round(lat_tuner *tuner);
void lat_tuner_record(lat_tuner *tuner, double seconds);

/** Does both of the above, and times the whole step from one round's start to the next. The message
 *  alone would mislead: a way may leave part of its cost to whoever next touches the data, or hide
 *  it behind the program's work. */
static inline int lat_tuner_start_step(lat_tuner *tuner) {
  if (tuner->is_timed) lat_tuner_record(tuner, lat_now() - tuner->began);
  int way = lat_tuner_start_round(tuner);
  if (tuner->is_timed) tuner->began = lat_now();
  return way;
}

#endif
