/* An all-to-all of small blocks across nodes. Each leader gathers its node's blocks, sends them to
 * every other leader as one message (a bundle), and hands what it receives to its node's ranks. */
#ifndef LAT_BUNDLE_H
#define LAT_BUNDLE_H

#include "lattice/collective/team.h"

/** Whether the blocks are so small that fewer messages are worth two more copies. All of a rank's
 *  blocks must also fit in one mailbox slot. */
static inline bool lat_bundles_suit(const lat_team *team, size_t block_bytes) {
  return block_bytes <= 512 && (size_t)team->size * block_bytes <= LAT_MAILBOX_BYTES;
}

lat_status lat_exchange_bundles(lat_team *team, const char *in, char *out, size_t block_bytes);

#endif
