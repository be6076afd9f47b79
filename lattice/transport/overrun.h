/* Keeping an MPI message that is longer than its receive from overrunning the receiver's buffer.
 *
 * ob1, Open MPI's own messaging layer, writes the whole of such a message, by shared memory and by
 * TCP, unless the sender's datatype has a gap. A guard is a datatype that makes such a gap, by
 * sending the last byte from a copy. It is kept for the buffer's next send. A gap makes MPI pack
 * the message, so guards are used only if MPI has been seen to overrun. */
#ifndef LAT_OVERRUN_H
#define LAT_OVERRUN_H

#include "lattice/context/context.h"
#include "lattice/core/large_count.h"

typedef struct lat_guard lat_guard;

enum { LAT_GUARD_BUCKETS = 64 };

struct lat_guards {
  bool is_ob1;                           /* MPI overran in the test; the same on all ranks */
  lat_guard *buckets[LAT_GUARD_BUCKETS]; /* by the buffer's address */
};

/** Local. Tests whether MPI overruns, by sending this rank a message that is too long. */
void lat_guards_open(lat_guards *guards, MPI_Comm comm, int rank);
void lat_guards_close(lat_guards *guards);

/** Even ob1 truncates a short message safely. But if a rank sends one to itself, ob1 reports no
 *  error, so that needs a guard too. */
static inline bool lat_needs_guard(const lat_grid *grid, size_t bytes, int dest) {
  return bytes > (dest == grid->rank ? 1 : 3072) && grid->guards->is_ob1;
}

/** Gives a datatype of which one element sends the buffer. Release `*guard` once that is done. */
lat_status lat_guard_take(lat_guards *guards, const void *data, size_t bytes, lat_guard **guard,
                          MPI_Datatype *type);
void lat_guard_release(lat_guard *guard); /* may be NULL */

#endif
