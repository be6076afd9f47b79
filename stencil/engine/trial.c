#include "stencil/engine/trial.h"

#include "shm/sync/wait.h"

/* All ranks try the same way in the same rounds, since its speed depends on the peer's way too. The
 * trials come again because ranks that are not bound, and virtual cores, move. */
enum { ROUNDS_EACH = LAT_TRIAL_STEPS + 1, ROUNDS_OF_A_TRIAL = 2 * ROUNDS_EACH, PERIOD = 512 };

/* A program's first steps are seldom like the rest, so the first trial is soon repeated. */
static unsigned rounds_since_trial_began(unsigned round) {
  if (round >= PERIOD) return round % PERIOD;
  return round - (round >= 128 ? 128 : round >= 32 ? 32 : 0);
}

static void insert_sorted(double steps[], unsigned count, double step) {
  for (; count > 0 && steps[count - 1] > step; count--) steps[count] = steps[count - 1];
  steps[count] = step;
}

/* Not the least: a rank that was late for one step has a short next one. */
static double median(const double steps[]) {
  return (steps[(LAT_TRIAL_STEPS - 1) / 2] + steps[LAT_TRIAL_STEPS / 2]) / 2;
}

bool lat_trial_packs(lat_trial *trial, lat_trial_kind kind) {
  unsigned turn = rounds_since_trial_began(trial->rounds++ - kind * ROUNDS_OF_A_TRIAL);
  if (turn <= ROUNDS_OF_A_TRIAL) {
    double now = lat_now();
    /* A way's first round finds the caches as the other left them, and does not count. */
    if (turn > 0 && (turn - 1) % ROUNDS_EACH > 0)
      insert_sorted(trial->steps[(turn - 1) / ROUNDS_EACH], (turn - 1) % ROUNDS_EACH - 1,
                    now - trial->began);
    trial->began = now;
  }
  if (turn < ROUNDS_OF_A_TRIAL) return turn >= ROUNDS_EACH;
  /* Packing has a tie: it is never much the slower, and needs more rounds to reach its pace. */
  return median(trial->steps[1]) < 1.05 * median(trial->steps[0]);
}
