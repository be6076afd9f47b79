#include "lattice/transport/tuner.h"

#include <math.h>

/* A program's first steps are seldom like the rest, so the first trial is soon repeated. */
static int64_t next_trial(const lat_tuner *tuner, int64_t round) {
  int64_t period = tuner->is_between_nodes ? 4096 : 512;
  return round < LAT_SECOND_TRIAL ? LAT_SECOND_TRIAL
         : round < 256            ? 256
                                  : round - round % period + period;
}

void lat_tuner_record(lat_tuner *tuner, double seconds) {
  lat_times *times = &tuner->times[tuner->way];
  seconds += tuner->handicaps[tuner->way];
  if (!times->count++) *times = (lat_times){1, seconds, seconds, INFINITY, INFINITY};
  times->second_least =
      fmin(times->count > 2 ? times->second_least : INFINITY, fmax(times->least, seconds));
  times->least = fmin(times->least, seconds);
  if (times->count % 2 == 0) times->least_pair = fmin(times->least_pair, times->last + seconds);
  times->last = seconds;
}

static bool is_close(double a, double b) { return a < 1.25 * b && b < 1.25 * a; }

/* Over a slow network, a rank's steps are alternately short and long, so the sum of two is the
 * finer measure. But a pair may include unrelated work of the program's. So if the pairs differ
 * widely, single steps decide. */
static bool is_faster(const lat_tuner *tuner, int way, int other) {
  const lat_times *a = &tuner->times[way], *b = &tuner->times[other];
  if (!a->count || !b->count) return false;
  double margin = other == tuner->preferred ? 0.97 : 1;
  return is_close(a->least_pair, b->least_pair) ? a->least_pair < margin * b->least_pair
                                                : a->second_least < margin * b->second_least;
}

static int fastest(const lat_tuner *tuner) {
  int best = tuner->preferred;
  for (int way = 0; way < tuner->way_count; way++)
    if (way != tuner->preferred && is_faster(tuner, way, best)) best = way;
  return best;
}

/* A trial makes two passes over the ways. One more batch follows, so that the last time has been
 * recorded before the winner is picked. */
static void choose_next_batch(lat_tuner *tuner, int64_t round) {
  int batch = tuner->batch++, way = batch % tuner->way_count, best = fastest(tuner);
  bool is_first_pass = batch<tuner->way_count, is_over = batch> 2 * tuner->way_count;
  bool tries = batch < 2 * tuner->way_count && tuner->ways >> way & 1 &&
               (is_first_pass || tuner->times[way].least < 1.25 * tuner->times[best].second_least);
  if (tries && is_first_pass) tuner->times[way].count = 0;
  tuner->next_way = tries ? way : best;
  tuner->next_rounds_to_time = tries ? LAT_BATCH_ROUNDS - 1 : 0;
  tuner->next_choice = is_over ? next_trial(tuner, round) : round + LAT_BATCH_ROUNDS;
  if (is_over) tuner->batch = 0;
  if (is_over && tuner->remembered) *tuner->remembered = (uint8_t)(1 + best);
}

int lat_tuner_start_round(lat_tuner *tuner) {
  int64_t round = tuner->round++;
  if (round <= 0) {
    int known = tuner->remembered ? *tuner->remembered - 1 : -1;
    bool knows = known >= 0 && tuner->ways >> known & 1;
    tuner->next_way = knows ? known : tuner->preferred;
    tuner->next_choice = knows || tuner->is_between_nodes ? next_trial(tuner, 0) : 0;
  }
  tuner->way = tuner->next_way;
  /* A batch's first round finds the caches as the way before left them, and does not count. */
  tuner->is_timed = tuner->rounds_to_time-- > 0;
  if (!tuner->is_timed) tuner->rounds_to_time = tuner->next_rounds_to_time;
  tuner->next_rounds_to_time = 0;
  if (round == tuner->next_choice) choose_next_batch(tuner, round);
  return tuner->way;
}
