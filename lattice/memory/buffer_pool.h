/* The message buffers that plans borrow for a round, so that their memory grows with what is in
 * flight at once and not with the number of plans.
 *
 * A pool has buffers of one size, and at least one for each member, so borrowing never fails,
 * waits or allocates. The buffer that was given back last is lent first. The others are never
 * touched, and take only addresses. All calls are local, and safe from any thread. */
#ifndef LAT_BUFFER_POOL_H
#define LAT_BUFFER_POOL_H

#include "lattice/context/context.h"

typedef struct {
  char *data;
  lat_ref ref; /* 0 for a private buffer */
} lat_pooled_buffer;

/** Joins this process's pool of private buffers that hold `bytes`. NULL if there is no memory. */
lat_buffer_pool *lat_join_private_pool(size_t bytes);

/** Joins a pool of shared buffers, which this rank trades with `peer`: each gives back the other's
 *  buffer in place of its own. Both must join and leave alike. NULL if such buffers cannot be had,
 *  or would save nothing. */
lat_buffer_pool *lat_join_shared_pool(lat_grid *grid, int peer, size_t bytes);

/** The member must hold no buffer. NULL is ignored. */
void lat_leave_pool(lat_buffer_pool *pool);

/** The buffer that was added last, or 0 if it is gone. The peer maps it before the first round, in
 * which a failure could not be reported. */
lat_ref lat_newest_in_pool(const lat_buffer_pool *pool);

/** A member may hold one buffer at a time. */
lat_pooled_buffer lat_borrow_buffer(lat_buffer_pool *pool);
void lat_give_back_buffer(lat_buffer_pool *pool, lat_pooled_buffer buffer);

#endif
