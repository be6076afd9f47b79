#include "lattice/channel/autotune.h"

#include <math.h>
#include <stddef.h>

/* All ranks try the same protocol in the same rounds, since its speed depends on the peer's too.
 * The trials come again because ranks that are not bound, and virtual cores, move. */
enum { ROUNDS_EACH = LAT_TUNING_ROUNDS / 2, PERIOD = 512 };

/* A program's first steps are seldom like the rest, so the first trial is soon repeated. */
static int64_t rounds_since_trial_began(int64_t round) {
  if (round >= PERIOD) return round % PERIOD;
  return round - (round >= 128 ? 128 : round >= 32 ? 32 : 0);
}

static void record(lat_steps *steps, double step) {
  steps->count++;
  if (step < steps->second) steps->second = step < steps->least ? steps->least : step;
  if (step < steps->least) steps->least = step;
}

/* A protocol that is far behind is not worth the rest of its rounds. */
static bool is_beaten(const lat_steps *tried, const lat_steps *other) {
  return tried->count >= 2 && other->count && tried->least > 1.25 * other->second;
}

bool lat_autotuner_packs(lat_autotuner *tuner, double (*clock)(void)) {
  int64_t turn = rounds_since_trial_began(tuner->round++);
  if (turn < 0) return true;
  if (turn <= LAT_TUNING_ROUNDS) {
    double now = clock();
    if (tuner->timed) record(tuner->timed, now - tuner->began);
    tuner->timed = NULL;
    tuner->began = now;
  }
  /* Not the least step: a rank that was late for one has a short next one. Packing has a tie: it is
   * never much the slower, and needs more rounds to reach its pace. */
  if (turn >= LAT_TUNING_ROUNDS) return tuner->packed.second < 1.05 * tuner->in_place.second;

  bool packs = turn < ROUNDS_EACH;
  lat_steps *tried = packs ? &tuner->packed : &tuner->in_place;
  /* A protocol's first round finds the caches as the other left them, and does not count. */
  if (turn % ROUNDS_EACH == 0)
    *tried = (lat_steps){0, INFINITY, INFINITY};
  else if (is_beaten(tried, packs ? &tuner->in_place : &tuner->packed))
    return !packs;
  else
    tuner->timed = tried;
  return packs;
}
