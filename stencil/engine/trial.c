#include "stencil/engine/trial.h"

#include "shm/sync/wait.h"

#include <math.h>

/* All ranks try the same way in the same rounds, since its speed depends on the peer's way too. The
 * trials come again because ranks that are not bound, and virtual cores, move. */
enum { ROUNDS_EACH = 5, ROUNDS_OF_A_TRIAL = 2 * ROUNDS_EACH, PERIOD = 512 };

bool lat_trial_packs(lat_trial *trial, lat_trial_kind kind) {
  unsigned turn = (trial->rounds++ - kind * ROUNDS_OF_A_TRIAL) % PERIOD;
  if (turn <= ROUNDS_OF_A_TRIAL) {
    double now = lat_now();
    if (turn == 0) trial->least[0] = trial->least[1] = INFINITY;
    /* A way's first round finds the caches as the other left them, and does not count. */
    if (turn > 0 && (turn - 1) % ROUNDS_EACH > 0) {
      double *least = &trial->least[(turn - 1) / ROUNDS_EACH];
      *least = fmin(*least, now - trial->began);
    }
    trial->began = now;
  }
  return turn < ROUNDS_OF_A_TRIAL ? turn >= ROUNDS_EACH : trial->least[1] < trial->least[0];
}
