#include "lattice/transport/tuner.h"

#include <math.h>

/* A program's first steps are seldom like the rest, so the first trial is soon repeated. */
static int64_t next_trial(int64_t round) {
  return round < 64 ? 64 : round < 256 ? 256 : round - round % 512 + 512;
}

void lat_tuner_record(lat_tuner *tuner, double seconds) {
  lat_times *times = &tuner->times[tuner->way];
  if (!times->count) times->least = seconds;
  double longer = fmax(times->least, seconds);
  times->second = ++times->count <= 2 ? longer : fmin(times->second, longer);
  times->least = fmin(times->least, seconds);
}

/* Not by the least time: a rank that was late for one step has a short next one. */
static double score(const lat_tuner *tuner, int way) {
  const lat_times *times = &tuner->times[way];
  return !times->count ? INFINITY : times->second * (way == tuner->preferred ? 0.97 : 1);
}

static int fastest(const lat_tuner *tuner) {
  int best = tuner->preferred;
  for (int way = 0; way < tuner->way_count; way++)
    if (score(tuner, way) < score(tuner, best)) best = way;
  return best;
}

/* The batch after the two passes only waits for their last time to come in. */
static void choose_next_batch(lat_tuner *tuner, int64_t round) {
  int batch = tuner->batch++, way = batch % tuner->way_count, best = fastest(tuner);
  bool is_first_pass = batch<tuner->way_count, is_over = batch> 2 * tuner->way_count;
  bool tries = batch < 2 * tuner->way_count && tuner->ways >> way & 1 &&
               (is_first_pass || tuner->times[way].least < 1.25 * tuner->times[best].second);
  if (tries && is_first_pass) tuner->times[way].count = 0;
  tuner->next_way = tries ? way : best;
  tuner->next_rounds_to_time = tries ? LAT_BATCH_ROUNDS - 1 : 0;
  tuner->next_choice = is_over ? next_trial(round) : round + LAT_BATCH_ROUNDS;
  if (is_over) tuner->batch = 0;
  if (is_over && tuner->remembered) *tuner->remembered = (uint8_t)(1 + best);
}

int lat_tuner_start_round(lat_tuner *tuner) {
  int64_t round = tuner->round++;
  if (round <= 0) {
    int known = tuner->remembered ? *tuner->remembered - 1 : -1;
    bool knows = known >= 0 && tuner->ways >> known & 1;
    tuner->next_way = knows ? known : tuner->preferred;
    tuner->next_choice = knows ? next_trial(0) : 0;
  }
  tuner->way = tuner->next_way;
  /* A batch's first round finds the caches as the way before left them, and does not count. */
  tuner->is_timed = tuner->rounds_to_time-- > 0;
  if (!tuner->is_timed) tuner->rounds_to_time = tuner->next_rounds_to_time;
  tuner->next_rounds_to_time = 0;
  if (round == tuner->next_choice) choose_next_batch(tuner, round);
  return tuner->way;
}
