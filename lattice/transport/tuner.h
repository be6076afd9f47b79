/* Choosing among a few ways to move a message, by trying each on the user's own rounds.
 *
 * A trial gives each way a batch of rounds, and then another to those that are not far behind.
 * All ranks try the same way in the same rounds, since its speed depends on the peer's too. Trials
 * come again, because programs change their pattern and cores move. A batch's way is chosen one
 * round ahead, so that a sender can tell its receiver. */
#ifndef LAT_TUNER_H
#define LAT_TUNER_H

#include "shm/sync/wait.h"

#include <stdint.h>

enum { LAT_MOST_WAYS = 5, LAT_BATCH_ROUNDS = 3, LAT_TWO_WAYS = 3 /* as `ways` */ };

enum { LAT_SECOND_TRIAL = 64 /* its round */ };

/** Until a verdict holds. */
#define LAT_TRIAL_ROUNDS(way_count) (1 + (2 * (way_count) + 1) * LAT_BATCH_ROUNDS)

/** Of one way, in its latest trial. A batch gives a pair of times. */
typedef struct {
  int count;
  double last, least, second_least, least_pair;
} lat_times;

/** Set the members before `next_choice`, and zero the others. */
typedef struct {
  int way_count;         /* alike on all ranks, so that their batches line up */
  unsigned ways;         /* a bit for each that this rank can take */
  int preferred;         /* wins a tie */
  bool trusts_preferred; /* which spares the first trial */
  uint8_t *remembered;   /* optional: 1 + the latest verdict for such work, which spares a trial */
  int64_t round;         /* that starts next; below 0 to put off every trial by so many rounds */

  int64_t next_choice; /* the round at whose start `next_way` is chosen anew */
  int batch;           /* the next of this trial */
  int way, next_way;
  int rounds_to_time, next_rounds_to_time;
  bool is_timed; /* this round */
  double began;
  lat_times times[LAT_MOST_WAYS];
} lat_tuner;

/** Gives the round's way. If it then `is_timed`, record its time before the next starts. */
int lat_tuner_start_round(lat_tuner *tuner);
void lat_tuner_record(lat_tuner *tuner, double seconds);

/** Both, timing the whole step from one round's start to the next: a way may leave part of its cost
 *  to whoever next touches the data, or hide it behind the user's work. */
static inline int lat_tuner_start_step(lat_tuner *tuner) {
  if (tuner->is_timed) lat_tuner_record(tuner, lat_now() - tuner->began);
  int way = lat_tuner_start_round(tuner);
  if (tuner->is_timed) tuner->began = lat_now();
  return way;
}

#endif
