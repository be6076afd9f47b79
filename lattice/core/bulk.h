/* Runs of bytes of any length, for an MPI whose counts are int. */
#ifndef LAT_BULK_H
#define LAT_BULK_H

#include "lattice/core/error.h"
#include "shm/sync/wait.h"

#include <latcomm/base.h>

/** Of a reduction: bounds MPI's own scratch memory, and keeps counts within int. */
#define LAT_MPI_CHUNK_BYTES ((size_t)64 << 20)

/** A count and a datatype that together cover some bytes. */
typedef struct {
  int count;
  MPI_Datatype type;
} lat_bulk;

/** Release it as soon as it has been passed to MPI, even to a call that is not complete. */
lat_status lat_bulk_make(size_t bytes, lat_bulk *bulk);
void lat_bulk_release(lat_bulk *bulk);

lat_status lat_isend_bytes(const void *data, size_t bytes, int dest, int tag, MPI_Comm comm,
                           MPI_Request *request);
lat_status lat_irecv_bytes(void *data, size_t bytes, int source, int tag, MPI_Comm comm,
                           MPI_Request *request);

lat_status lat_bcast_bytes(void *data, size_t bytes, int root, MPI_Comm comm);

/** For a send whose receiver may have posted too little room. Open MPI's ob1 then writes the whole
 *  message anyway, by shared memory and by TCP, unless the sender's datatype has a gap: so the last
 *  byte goes from a copy in `*last`, which must live as long as the request. */
lat_status lat_isend_guarded(const void *data, size_t bytes, char *last, int dest, int tag,
                             MPI_Comm comm, MPI_Request *request);

/** MPI_Test, for a receive whose message may be too long: that is returned, and ends no job. */
int lat_test_receive(MPI_Request *request, int *done, MPI_Status *status);

/** The length of a received or probed message. */
size_t lat_status_bytes(const MPI_Status *status);

/** MPI_Waitall, politely. */
lat_status lat_wait_for_mpi(MPI_Request *requests, int count, lat_waiter *waiter);

/** `count * size`, or LAT_ERR_LIMIT naming `what` if that is more than memory can hold. */
static inline lat_status lat_multiply_sizes(size_t count, size_t size, const char *what,
                                            size_t *bytes) {
  if (!__builtin_mul_overflow(count, size, bytes) && *bytes <= (size_t)1 << 60) return LAT_OK;
  return LAT_FAIL(LAT_ERR_LIMIT, "%s is too large: %zu times %zu bytes is past the limit of 2^60",
                  what, count, size);
}

static inline bool lat_ranges_overlap(const void *a, size_t a_bytes, const void *b,
                                      size_t b_bytes) {
  return a_bytes && b_bytes &&
         ((uintptr_t)a - (uintptr_t)b < b_bytes || (uintptr_t)b - (uintptr_t)a < a_bytes);
}

static inline size_t lat_min_size(size_t a, size_t b) { return a < b ? a : b; }

#endif
