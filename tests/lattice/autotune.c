/* A plan's choice between its ways, on a made-up clock. */
#include "lattice/channel/autotune.h"
#include "tests/support/harness.h"

static double seconds;
static double made_up_clock(void) { return seconds; }

/* Gives how many of the rounds were packed. Every `pause`-th step is followed by other work. */
static int run(lat_autotuner *tuner, int rounds, double packed, double in_place, int pause) {
  int packs = 0;
  for (int round = 1; round <= rounds; round++) {
    bool packing = lat_autotuner_packs(tuner, made_up_clock);
    packs += packing;
    seconds += (packing ? packed : in_place) + (pause && round % pause == 0 ? 1000 + round : 0);
  }
  return packs;
}

Test(autotune, a_far_slower_way_gets_few_rounds) {
  cr_assert_eq(run(&(lat_autotuner){0}, 1024, 1, 2, 0), 1024 - 4 * 3);
  /* The first way of the first trial has nothing to fall behind. */
  cr_assert_eq(run(&(lat_autotuner){0}, 1024, 2, 1, 0), 7 + 3 * 3);
}

Test(autotune, the_choice_follows_a_change_in_the_machine) {
  lat_autotuner tuner = {0};
  run(&tuner, 512, 1, 2, 0);
  run(&tuner, LAT_TUNING_ROUNDS, 9, 6, 0);
  cr_assert_eq(run(&tuner, 512 - LAT_TUNING_ROUNDS, 9, 6, 0), 0);
  run(&tuner, LAT_TUNING_ROUNDS, 10, 12, 0);
  cr_assert_eq(run(&tuner, 100, 10, 12, 0), 100);
}

Test(autotune, other_work_in_half_of_the_steps_does_not_mislead) {
  for (int packing_wins = 0; packing_wins < 2; packing_wins++) {
    lat_autotuner tuner = {0};
    run(&tuner, 46, packing_wins ? 1 : 2, 1.5, 2);
    cr_assert_eq(run(&tuner, 50, 1, 1, 0), packing_wins ? 50 : 0);
  }
}

Test(autotune, packs_while_it_is_put_off) {
  cr_assert_eq(run(&(lat_autotuner){.round = -20}, 20, 2, 1, 0), 20);
}
