/* Messages that may be longer than their receives: they must overrun nothing and end no job. */
#ifndef LAT_OVERRUN_H
#define LAT_OVERRUN_H

#include "lattice/core/bulk.h"

/* Messages up to this size are cut to the receiver's without a guard. One to the sender itself
 * would be cut too, but without an error if the receive is there first. */
#ifdef OPEN_MPI
#define LAT_UNGUARDED_BYTES ((size_t)3072)
#define LAT_UNGUARDED_BYTES_TO_SELF ((size_t)1)
#else
#define LAT_UNGUARDED_BYTES SIZE_MAX
#define LAT_UNGUARDED_BYTES_TO_SELF SIZE_MAX
#endif

lat_status lat_isend_with_gap(const void *data, size_t bytes, char *last, int dest, int tag,
                              MPI_Comm comm, MPI_Request *request);

/** For a send whose receiver may have posted too little room. Open MPI's ob1 then writes the whole
 *  message anyway, by shared memory and by TCP, unless the sender's datatype has a gap: so the last
 *  byte goes from a copy in `*last`, which must live as long as the request. */
static inline lat_status lat_isend_guarded(const void *data, size_t bytes, char *last, int dest,
                                           bool to_self, int tag, MPI_Comm comm,
                                           MPI_Request *request) {
  if (bytes <= LAT_UNGUARDED_BYTES_TO_SELF || (bytes <= LAT_UNGUARDED_BYTES && !to_self))
    return lat_isend_bytes(data, bytes, dest, tag, comm, request);
  return lat_isend_with_gap(data, bytes, last, dest, tag, comm, request);
}

/* Errors are returned from the first of these to the second. MPICH would give that of a request to
 * the handler of MPI_COMM_WORLD, whatever the request's communicator. */
#ifdef MPICH_VERSION
void lat_catch_errors(void);
void lat_stop_catching_errors(void);
#else
static inline void lat_catch_errors(void) {}
static inline void lat_stop_catching_errors(void) {}
#endif

/** MPI_Test, for a receive whose message may be too long. */
static inline int lat_test_receive(MPI_Request *request, int *done, MPI_Status *status) {
  lat_catch_errors();
  int code = MPI_Test(request, done, status);
  lat_stop_catching_errors();
  return code;
}

static inline bool lat_error_is(int code, int error_class) {
  int found = MPI_SUCCESS;
  if (code != MPI_SUCCESS) MPI_Error_class(code, &found);
  return found == error_class;
}

#endif
