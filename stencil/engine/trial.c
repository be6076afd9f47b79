#include "stencil/engine/trial.h"

#include <math.h>

/* Both ends try the same way in the same rounds, since each way's speed depends on the other end's.
 * The trials come again because ranks that are not bound, and virtual cores, move. */
enum { ROUNDS_EACH = 3, PERIOD = 256 };

lat_way lat_trial_choose(lat_trial *trial, const lat_links *links, double handicap) {
  if (links->grid->desc.tune == LAT_OFF) return LAT_WAY_IN_PLACE;
  if (trial->running && trial->counts && trial->spent > 0)
    trial->least[trial->way] = fmin(trial->least[trial->way], trial->spent);
  trial->spent = 0;

  /* Rounds are counted here, and not by the links, which count reverse ones too. */
  unsigned turn = trial->rounds++ % PERIOD;
  if (turn == 0) trial->least[LAT_WAY_PACKED] = trial->least[LAT_WAY_IN_PLACE] = INFINITY;
  trial->running = turn < 2 * ROUNDS_EACH;
  trial->counts = turn % ROUNDS_EACH > 0;
  bool packs = trial->running
                   ? turn >= ROUNDS_EACH
                   : trial->least[LAT_WAY_IN_PLACE] > handicap * trial->least[LAT_WAY_PACKED];
  return trial->way = packs ? LAT_WAY_PACKED : LAT_WAY_IN_PLACE;
}
