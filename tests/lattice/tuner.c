/* The choice among ways, on made-up times. */
#include "lattice/transport/tuner.h"
#include "tests/support/harness.h"

#define TWO_WAYS .way_count = 2, .ways = 3
#define FOUR_WAYS .way_count = 4, .ways = 15
#define TIMES(...) ((const double[LAT_MOST_WAYS]){__VA_ARGS__})

/* Gives how many of the rounds took way 0. Every `pause`-th step is followed by other work. */
static int run(lat_tuner *tuner, int rounds, const double times[], int pause) {
  int count = 0;
  for (int round = 1; round <= rounds; round++) {
    int way = lat_tuner_start_round(tuner);
    CHECK(tuner->ways >> way & 1, "way %d cannot be taken", way);
    count += way == 0;
    if (tuner->is_timed)
      lat_tuner_record(tuner, times[way] + (pause && round % pause == 0 ? 10 : 0));
  }
  return count;
}

Test(tuner, a_far_slower_way_gets_one_batch_of_each_trial) {
  cr_assert_eq(run(&(lat_tuner){TWO_WAYS}, 1024, TIMES(1, 2), 0), 1024 - 4 * LAT_BATCH_ROUNDS);
  cr_assert_eq(run(&(lat_tuner){TWO_WAYS}, 1024, TIMES(2, 1), 0), 1 + 4 * LAT_BATCH_ROUNDS);
}

Test(tuner, trials_are_rare_between_nodes) {
  lat_tuner tuner = {TWO_WAYS, .is_between_nodes = true};
  cr_assert_eq(run(&tuner, 8192, TIMES(1, 2), 0), 8192 - 3 * LAT_BATCH_ROUNDS);
}

Test(tuner, the_preferred_way_fills_a_trial_until_it_has_been_timed) {
  lat_tuner tuner = {4, 1 | 1 << 3, .preferred = 3};
  cr_assert_eq(run(&tuner, LAT_TRIAL_ROUNDS(4), TIMES(2, 0, 0, 1), 0), LAT_BATCH_ROUNDS);
}

Test(tuner, finds_the_fastest_of_those_that_it_can_take) {
  for (int fastest = 0; fastest < 4; fastest++) {
    double times[] = {1.1, 1.1, 1.1, 1.1};
    times[fastest] = 1;
    lat_tuner tuner = {FOUR_WAYS}, without = {4, 15 & ~(1U << fastest), .preferred = !fastest};
    run(&tuner, LAT_TRIAL_ROUNDS(4) + 1, times, 0);
    cr_assert_eq(tuner.way, fastest);
    run(&without, 100, times, 0);
    cr_assert_eq(without.way, !fastest, "the preferred way wins a tie");
  }
}

Test(tuner, a_handicap_asks_for_the_same_lead_whatever_the_work_in_a_step) {
  for (int work = 0; work <= 20; work += 20) {
    lat_tuner close = {TWO_WAYS, .handicaps[1] = 1}, clear = close;
    run(&close, LAT_TRIAL_ROUNDS(2) + 1, TIMES(work + 5, work + 4.1), 0);
    cr_assert_eq(close.way, 0);
    run(&clear, LAT_TRIAL_ROUNDS(2) + 1, TIMES(work + 5, work + 3), 0);
    cr_assert_eq(clear.way, 1);
  }
}

Test(tuner, the_choice_follows_a_change_in_the_machine) {
  lat_tuner tuner = {TWO_WAYS};
  run(&tuner, 512, TIMES(1, 2), 0);
  run(&tuner, LAT_TRIAL_ROUNDS(2), TIMES(9, 6), 0);
  cr_assert_eq(run(&tuner, 512 - LAT_TRIAL_ROUNDS(2), TIMES(9, 6), 0), 0);
  run(&tuner, LAT_TRIAL_ROUNDS(2), TIMES(10, 12), 0);
  cr_assert_eq(run(&tuner, 100, TIMES(10, 12), 0), 100);
}

Test(tuner, other_work_in_some_of_the_steps_does_not_mislead) {
  for (int pause = 2; pause < 14; pause++)
    for (int first_wins = 0; first_wins < 2; first_wins++) {
      lat_tuner tuner = {TWO_WAYS};
      run(&tuner, LAT_TRIAL_ROUNDS(2), TIMES(first_wins ? 1 : 2, 1.5), pause);
      cr_assert_eq(run(&tuner, 40, TIMES(1, 1), 0), first_wins ? 40 : 0, "in every %d", pause);
    }
}

Test(tuner, steps_that_are_short_and_long_by_turns_count_by_their_mean) {
  lat_tuner tuner = {TWO_WAYS};
  for (int round = 0; round <= LAT_TRIAL_ROUNDS(2); round++) {
    int way = lat_tuner_start_round(&tuner);
    if (tuner.is_timed) lat_tuner_record(&tuner, way == 0 ? 550 : round % 2 ? 400 : 760);
  }
  cr_assert_eq(tuner.way, 0);
}

Test(tuner, takes_the_preferred_way_while_it_is_put_off) {
  cr_assert_eq(run(&(lat_tuner){TWO_WAYS, .round = -20}, 20, TIMES(2, 1), 0), 20);
}

Test(tuner, a_way_holds_for_as_long_as_it_was_announced) {
  uint64_t state = 1;
  lat_tuner tuner = {FOUR_WAYS};
  int64_t next_notice = 0;
  for (int round = 0, announced = 0; round < 1100; round++) {
    cr_assert_eq(lat_tuner_start_round(&tuner), announced, "round %d", round);
    if (tuner.is_timed) lat_tuner_record(&tuner, 10.0 + (double)random_below(&state, 5));
    if (round < next_notice) continue;
    announced = tuner.next_way;
    next_notice = tuner.next_choice;
  }
}

Test(tuner, what_one_has_learnt_spares_the_next_its_first_trial) {
  uint8_t verdict = 0;
  run(&(lat_tuner){TWO_WAYS, .remembered = &verdict}, 64, TIMES(2, 1), 0);
  lat_tuner next = {TWO_WAYS, .remembered = &verdict};
  cr_assert_eq(run(&next, 64, TIMES(1, 2), 0), 0);
  run(&next, LAT_TRIAL_ROUNDS(2), TIMES(1, 2), 0);
  cr_assert_eq(run(&(lat_tuner){TWO_WAYS, .remembered = &verdict}, 64, TIMES(2, 1), 0), 64);
}
