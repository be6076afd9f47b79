/* Memory that the other ranks of a node can read, which saves a copy when it is sent. */
#ifndef LATCOMM_MEMORY_H
#define LATCOMM_MEMORY_H

#include <latcomm/grid.h>

/** Collective; sizes may differ between ranks. The memory is never NULL, zeroed, 64-byte aligned
 *  and on the caller's NUMA nodes, unless the thread has set a policy. It is private where the node
 *  has no shared memory to spare. A forked child shares it, and gets no snapshot. */
LAT_API LAT_CHECKED lat_status lat_alloc(lat_grid *grid, size_t bytes, void **memory);

/** Collective: every rank passes what one and the same lat_alloc gave it, or all pass NULL.
 *  LAT_ERR_STATE: a field or a window, of any grid, still lies in the memory. */
LAT_API LAT_CHECKED lat_status lat_free(lat_grid *grid, void *memory);

/** The address here of what `rank` got from the lat_alloc that gave this rank `memory`; NULL if
 *  that rank is on another node or the memory is private. Local. Order accesses to it with
 *  lat_node_barrier. */
LAT_API LAT_CHECKED lat_status lat_peer_memory(const lat_grid *grid, const void *memory, int rank,
                                               void **address);

#endif
