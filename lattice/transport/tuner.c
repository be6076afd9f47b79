#include "lattice/transport/tuner.h"

#include <math.h>
#include <stddef.h>

/* All ranks try the same protocol in the same rounds, since its speed depends on the peer's too.
 * The trials come again because ranks that are not bound, and virtual cores, move. */
enum { ROUNDS_EACH = LAT_TUNING_ROUNDS / 2, FEWEST_ROUNDS_EACH = 3, PERIOD = 512 };

/* Such steps are timed well enough by the fewest rounds, and more of them would be costly. */
static bool are_long_and_even(const lat_steps *steps) {
  return steps->least > 2e-3 && steps->second < 1.25 * steps->least;
}

/* A program's first steps are seldom like the rest, so the first trial is soon repeated. */
static int64_t rounds_since_trial_began(int64_t round) {
  if (round >= PERIOD) return round % PERIOD;
  return round - (round >= 128 ? 128 : round >= 32 ? 32 : 0);
}

bool lat_tuner_may_change(const lat_tuner *tuner) {
  int64_t turn = rounds_since_trial_began(tuner->round);
  return turn >= 0 && turn <= LAT_TUNING_ROUNDS;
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

/* Not by the least step: a rank that was late for one has a short next one. The usual protocol has
 * a tie. */
static void decide(lat_tuner *tuner) {
  bool keeps = tuner->usual.second < 1.05 * tuner->other.second;
  tuner->verdict = keeps ? LAT_KEEP_USUAL : LAT_TAKE_OTHER;
  if (tuner->lesson) *tuner->lesson = (uint8_t)tuner->verdict;
}

static bool try_in_turn(lat_tuner *tuner, int64_t turn) {
  bool usual = turn < tuner->rounds_each;
  lat_steps *tried = usual ? &tuner->usual : &tuner->other;
  /* A protocol's first round finds the caches as the other left them, and does not count. */
  if (turn % tuner->rounds_each == 0)
    *tried = (lat_steps){0, INFINITY, INFINITY};
  else if (is_beaten(tried, usual ? &tuner->other : &tuner->usual))
    return !usual;
  else
    tuner->timed = tried;
  return usual;
}

bool lat_tuner_keeps_usual(lat_tuner *tuner, double (*clock)(void)) {
  if (tuner->lesson && tuner->round <= 0) tuner->verdict = *tuner->lesson;
  bool skips_trial = tuner->round == 0 && tuner->verdict != LAT_UNDECIDED;
  int64_t turn = rounds_since_trial_began(tuner->round++);
  if (turn == 0) tuner->rounds_each = skips_trial ? 0 : ROUNDS_EACH;
  if (tuner->rounds_each) {
    double now = clock();
    if (tuner->timed) record(tuner->timed, now - tuner->began);
    tuner->timed = NULL;
    tuner->began = now;
    if (turn == FEWEST_ROUNDS_EACH && are_long_and_even(&tuner->usual))
      tuner->rounds_each = FEWEST_ROUNDS_EACH;
    if (turn < 2 * (int64_t)tuner->rounds_each) return try_in_turn(tuner, turn);
    tuner->rounds_each = 0;
    decide(tuner);
  }
  return tuner->verdict != LAT_TAKE_OTHER;
}
