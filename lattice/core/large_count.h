/* Runs of bytes of any length, for an MPI whose counts are int. */
#ifndef LAT_LARGE_COUNT_H
#define LAT_LARGE_COUNT_H

#include "lattice/core/sizes.h"
#include "shm/sync/wait.h"

#include <limits.h>

/** Of a reduction: bounds MPI's own scratch memory, and keeps counts within int. */
#define LAT_MPI_CHUNK_BYTES ((size_t)64 << 20)

/** A count and a datatype that together cover some bytes. */
typedef struct {
  int count;
  MPI_Datatype type;
} lat_large_count;

lat_status lat_make_long_type(size_t bytes, MPI_Datatype *type);

/** Release it as soon as it has been passed to MPI, even to a call that is not complete. */
static inline lat_status lat_large_count_make(size_t bytes, lat_large_count *large) {
  *large = (lat_large_count){bytes <= INT_MAX ? (int)bytes : 1, MPI_BYTE};
  return bytes <= INT_MAX ? LAT_OK : lat_make_long_type(bytes, &large->type);
}

static inline void lat_large_count_release(lat_large_count *large) {
  if (large->type != MPI_BYTE) MPI_Type_free(&large->type);
  large->type = MPI_BYTE;
}

/** MPI_Type_create_hvector, for blocks that do not overlap. */
lat_status lat_make_vector(int count, lat_large_count block, MPI_Aint stride, MPI_Datatype *type);

static inline lat_status lat_isend_bytes(const void *data, size_t bytes, int dest, int tag,
                                         MPI_Comm comm, MPI_Request *request) {
  lat_large_count large;
  LAT_TRY(lat_large_count_make(bytes, &large));
  lat_status status = LAT_MPI(MPI_Isend(data, large.count, large.type, dest, tag, comm, request));
  lat_large_count_release(&large);
  return status;
}

static inline lat_status lat_irecv_bytes(void *data, size_t bytes, int source, int tag,
                                         MPI_Comm comm, MPI_Request *request) {
  lat_large_count large;
  LAT_TRY(lat_large_count_make(bytes, &large));
  lat_status status = LAT_MPI(MPI_Irecv(data, large.count, large.type, source, tag, comm, request));
  lat_large_count_release(&large);
  return status;
}

lat_status lat_bcast_bytes(void *data, size_t bytes, int root, MPI_Comm comm);

/** The length of a received or probed message. */
static inline size_t lat_status_bytes(const MPI_Status *status) {
  int count = MPI_UNDEFINED; /* the quicker call serves all but the longest */
  MPI_Get_count(status, MPI_BYTE, &count);
  if (count != MPI_UNDEFINED) return (size_t)count;
  MPI_Count bytes = 0;
  MPI_Get_elements_x((MPI_Status *)status, MPI_BYTE, &bytes); /* not const in SimGrid */
  return (size_t)bytes;
}

/** MPI_Test. A request that fails counts as done, and `*status` keeps the first failure. */
static inline bool lat_mpi_is_done(MPI_Request *request, lat_status *status) {
  int done = 0;
  lat_status tested = LAT_MPI(MPI_Test(request, &done, MPI_STATUS_IGNORE));
  lat_keep_failure(status, tested);
  return done || tested != LAT_OK;
}

/** MPI_Waitall, politely. */
lat_status lat_wait_for_mpi(MPI_Request *requests, int count, lat_waiter *waiter);

/** Receives the messages that have come, and takes their number off `*unreceived`. */
lat_status lat_drop_messages(MPI_Comm comm, lat_pace *pace, int64_t *unreceived);

#endif
