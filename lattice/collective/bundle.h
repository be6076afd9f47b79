/* An all-to-all of small blocks across nodes: each leader gathers its node's blocks, sends one
 * bundle to every other leader, and deals out what it gets. */
#ifndef LAT_BUNDLE_H
#define LAT_BUNDLE_H

#include "lattice/collective/team.h"

/** Where the cost of a message outweighs two more copies, and a rank's blocks fit one slot. */
static inline bool lat_bundles_suit(const lat_team *team, size_t block_bytes) {
  return block_bytes <= 512 && (size_t)team->size * block_bytes <= LAT_MAILBOX_BYTES;
}

lat_status lat_exchange_bundles(lat_team *team, const char *in, char *out, size_t block_bytes);

#endif
