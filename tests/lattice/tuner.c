/* The choice between two protocols, on a made-up clock. */
#include "lattice/transport/tuner.h"
#include "tests/support/harness.h"

static double microseconds;
static double made_up_clock(void) { return microseconds * 1e-6; }

/* Gives how many of the rounds kept the usual protocol, packing. Every `pause`-th step is followed
 * by other work. */
static int run(lat_tuner *tuner, int rounds, double packed, double in_place, int pause) {
  int packs = 0;
  for (int round = 1; round <= rounds; round++) {
    bool packing = lat_tuner_keeps_usual(tuner, made_up_clock);
    packs += packing;
    microseconds +=
        (packing ? packed : in_place) + (pause && round % pause == 0 ? 1000 + round : 0);
  }
  return packs;
}

Test(tuner, a_far_slower_protocol_gets_few_rounds) {
  cr_assert_eq(run(&(lat_tuner){0}, 1024, 1, 2, 0), 1024 - 4 * 3);
  /* The first protocol of the first trial has nothing to fall behind. */
  cr_assert_eq(run(&(lat_tuner){0}, 1024, 2, 1, 0), 7 + 3 * 3);
}

Test(tuner, the_choice_follows_a_change_in_the_machine) {
  lat_tuner tuner = {0};
  run(&tuner, 512, 1, 2, 0);
  run(&tuner, LAT_TUNING_ROUNDS, 9, 6, 0);
  cr_assert_eq(run(&tuner, 512 - LAT_TUNING_ROUNDS, 9, 6, 0), 0);
  run(&tuner, LAT_TUNING_ROUNDS, 10, 12, 0);
  cr_assert_eq(run(&tuner, 100, 10, 12, 0), 100);
}

Test(tuner, other_work_in_half_of_the_steps_does_not_mislead) {
  for (int packing_wins = 0; packing_wins < 2; packing_wins++) {
    lat_tuner tuner = {0};
    run(&tuner, 46, packing_wins ? 1 : 2, 1.5, 2);
    cr_assert_eq(run(&tuner, 50, 1, 1, 0), packing_wins ? 50 : 0);
  }
}

Test(tuner, packs_while_it_is_put_off) {
  cr_assert_eq(run(&(lat_tuner){.round = -20}, 20, 2, 1, 0), 20);
}

Test(tuner, long_steps_get_a_short_trial) {
  cr_assert_eq(run(&(lat_tuner){0}, 32, 11000, 10000, 0), 3);
  cr_assert_eq(run(&(lat_tuner){0}, 32, 10000, 11000, 0), 32 - 3);
}

Test(tuner, long_steps_of_which_half_hold_other_work_get_a_whole_trial) {
  lat_tuner tuner = {0};
  run(&tuner, LAT_TUNING_ROUNDS + 1, 2400, 2200, 2);
  cr_assert_eq(tuner.other.count, LAT_TUNING_ROUNDS / 2 - 1);
  cr_assert_eq(tuner.verdict, LAT_TAKE_OTHER);
}

Test(tuner, what_one_has_learnt_spares_the_next_its_first_trial) {
  uint8_t lesson = LAT_UNDECIDED;
  cr_assert_eq(run(&(lat_tuner){.lesson = &lesson}, 32, 2, 1, 0), 7);
  lat_tuner next = {.lesson = &lesson};
  cr_assert_eq(run(&next, 32, 1, 2, 0), 0);
  run(&next, LAT_TUNING_ROUNDS + 1, 1, 2, 0);
  cr_assert_eq(lesson, LAT_KEEP_USUAL);
}
