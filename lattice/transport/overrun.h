/* MPI messages that may be longer than their receives, and must overrun nothing.
 *
 * Open MPI's ob1 layer writes the whole of such a message, by shared memory and by TCP, unless the
 * sender's datatype has a gap. A gap makes MPI pack, so only a layer that is seen to overrun gets
 * one. The last byte then goes from a copy, by a datatype that is kept for the buffer's next send.
 */
#ifndef LAT_OVERRUN_H
#define LAT_OVERRUN_H

#include "lattice/context/context.h"
#include "lattice/core/large_count.h"

typedef struct lat_guard lat_guard;

enum { LAT_GUARD_BUCKETS = 64 };

struct lat_guards {
  bool is_ob1;                           /* known by its overrun; alike on all ranks */
  lat_guard *buckets[LAT_GUARD_BUCKETS]; /* by the buffer's address */
};

/** Local. Tries a message to this rank that is too long. */
void lat_guards_open(lat_guards *guards, MPI_Comm comm, int rank);
void lat_guards_close(lat_guards *guards);

/** Even ob1 cuts a short message to size; but one to the sender itself, without an error. */
static inline bool lat_needs_guard(const lat_grid *grid, size_t bytes, int dest) {
  return bytes > (dest == grid->rank ? 1 : 3072) && grid->guards->is_ob1;
}

/** Gives a datatype of which one element sends the buffer. Release `*guard` once that is done. */
lat_status lat_guard_take(lat_guards *guards, const void *data, size_t bytes, lat_guard **guard,
                          MPI_Datatype *type);
void lat_guard_release(lat_guard *guard); /* may be NULL */

#endif
