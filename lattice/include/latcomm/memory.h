/** @file
 * Memory that the other ranks of a node can read, which saves a copy when it is sent. */
#ifndef LATCOMM_MEMORY_H
#define LATCOMM_MEMORY_H

#include <latcomm/grid.h>

/** Collective. Allocates memory that the ranks of this node can reach; sizes may differ between
 *  ranks. The memory is never NULL, zeroed, 64-byte aligned and on the caller's NUMA nodes, unless
 *  the thread has set a policy. It is private where the node has no shared memory to spare. A
 *  forked child shares it, and gets no snapshot. */
LAT_API LAT_CHECKED lat_status lat_alloc(lat_grid *grid, size_t bytes, void **memory);

/** Collective. Frees memory from lat_alloc: every rank passes what one and the same lat_alloc gave
 *  it, or all pass NULL. LAT_ERR_STATE: a field or a window, of any grid, still lies in the
 *  memory. */
LAT_API LAT_CHECKED lat_status lat_free(lat_grid *grid, void *memory);

/** Local. `memory` points anywhere into what lat_alloc gave this rank. Gives the address here of
 *  the same offset in what it gave `rank`; NULL if that rank is on another node or the memory is
 *  private. Order accesses to it with lat_node_barrier. */
LAT_API LAT_CHECKED lat_status lat_peer_memory(const lat_grid *grid, const void *memory, int rank,
                                               void **address);

/** Local. Takes the place of malloc for message buffers. It is safe from any thread, and needs no
 *  grid and no running MPI. The memory is shared on every grid of the process, or else private. It
 *  is never NULL, is 64-byte aligned, and is not zeroed. It is placed, and shared with a forked
 *  child, as lat_alloc's is. */
LAT_API LAT_CHECKED lat_status lat_alloc_local(size_t bytes, void **memory);

/** Local. Frees memory from lat_alloc_local, from any thread; NULL is ignored. No message or peer
 *  may still be using the memory. LAT_ERR_STATE: a field or a window still lies in it. */
LAT_API LAT_CHECKED lat_status lat_free_local(void *memory);

/** A number that names `address` to the other ranks of this node and grid, for as long as the
 *  memory lives; 0 if they cannot reach it. It may point anywhere into memory from lat_alloc_local,
 *  or into the grid's own allocations, fields and windows. Local. */
LAT_API LAT_CHECKED lat_status lat_memory_ref(const lat_grid *grid, const void *address,
                                              uint64_t *ref);

/** The address here of what lat_memory_ref named on `rank`; the rest of that block lies around it.
 *  NULL if `ref` is 0, that rank is on another node, or address space is short. Local. The address
 *  holds until the memory is freed or the grid destroyed. */
LAT_API LAT_CHECKED lat_status lat_peer_address(const lat_grid *grid, int rank, uint64_t ref,
                                                void **address);

/** Whether exchanges and channels take the buffer for a GPU's, and so leave all copying of it to
 *  MPI. Judges by the first byte, and does not read it. Managed and pinned memory usually count as
 *  the host's; an address at which nothing is mapped does not. Local, and safe from any thread. */
LAT_API bool lat_memory_is_on_device(const void *data, size_t bytes);

#endif
