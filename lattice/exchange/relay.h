/* For collectives on a grid of one node: a few bytes from each rank to the next, by its mailbox.
 * They never match the user's exchanges. */
#ifndef LAT_RELAY_H
#define LAT_RELAY_H

#include "lattice/grid/grid.h"

/** The same on every rank. Consecutive ranks of a node have rings if any ranks do. */
static inline bool lat_can_relay(const lat_grid *grid, size_t bytes) {
  return bytes <= LAT_INLINE_BYTES && grid->node_count == 1 && grid->mailroom.count > 1;
}

lat_status lat_relay_up(lat_grid *grid, const void *data, size_t bytes, lat_waiter *waiter);
lat_status lat_relay_from_below(lat_grid *grid, void *data, size_t bytes, lat_waiter *waiter);

#endif
