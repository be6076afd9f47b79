#include "stencil/engine/trial.h"

#include <math.h>
#include <stddef.h>

/* All ranks try the same way in the same rounds, since its speed depends on the peer's way too. The
 * trials come again because ranks that are not bound, and virtual cores, move. */
enum { ROUNDS_EACH = LAT_TRIAL_ROUNDS / 2, PERIOD = 512 };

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

/* A way that is far behind is not worth the rest of its rounds. */
static bool is_beaten(const lat_steps *tried, const lat_steps *other) {
  return tried->count >= 2 && other->count && tried->least > 1.25 * other->second;
}

bool lat_trial_packs(lat_trial *trial, double (*clock)(void)) {
  int64_t turn = rounds_since_trial_began(trial->round++);
  if (turn < 0) return true;
  if (turn <= LAT_TRIAL_ROUNDS) {
    double now = clock();
    if (trial->timed) record(trial->timed, now - trial->began);
    trial->timed = NULL;
    trial->began = now;
  }
  /* Not the least step: a rank that was late for one has a short next one. Packing has a tie: it is
   * never much the slower, and needs more rounds to reach its pace. */
  if (turn >= LAT_TRIAL_ROUNDS) return trial->packed.second < 1.05 * trial->in_place.second;

  bool packs = turn < ROUNDS_EACH;
  lat_steps *tried = packs ? &trial->packed : &trial->in_place;
  /* A way's first round finds the caches as the other left them, and does not count. */
  if (turn % ROUNDS_EACH == 0)
    *tried = (lat_steps){0, INFINITY, INFINITY};
  else if (is_beaten(tried, packs ? &trial->in_place : &trial->packed))
    return !packs;
  else
    trial->timed = tried;
  return packs;
}
