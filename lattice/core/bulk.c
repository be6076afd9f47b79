#include "lattice/core/bulk.h"

#include <limits.h>
#include <pthread.h>

#define BLOCK_BYTES ((size_t)1 << 30)

/* Messages up to this size are cut to the receiver's without a guard. */
#ifdef OPEN_MPI
#define UNGUARDED_BYTES ((size_t)3072)
#define UNGUARDED_BYTES_TO_SELF ((size_t)768)
#else
#define UNGUARDED_BYTES SIZE_MAX
#define UNGUARDED_BYTES_TO_SELF SIZE_MAX
#endif

lat_status lat_bulk_make(size_t bytes, lat_bulk *bulk) {
  *bulk = (lat_bulk){bytes <= INT_MAX ? (int)bytes : 1, MPI_BYTE};
  if (bytes <= INT_MAX) return LAT_OK;
  LAT_TRY(lat_multiply_sizes(1, bytes, "a message", &bytes));

  MPI_Datatype parts[2] = {MPI_DATATYPE_NULL, MPI_BYTE};
  int counts[2] = {(int)(bytes / BLOCK_BYTES), (int)(bytes % BLOCK_BYTES)};
  MPI_Aint offsets[2] = {0, (MPI_Aint)(bytes - bytes % BLOCK_BYTES)};
  LAT_TRY(LAT_MPI(MPI_Type_contiguous((int)BLOCK_BYTES, MPI_BYTE, &parts[0])));
  lat_status status = LAT_MPI(MPI_Type_create_struct(2, counts, offsets, parts, &bulk->type));
  MPI_Type_free(&parts[0]);
  if (status == LAT_OK) status = LAT_MPI(MPI_Type_commit(&bulk->type));
  if (status != LAT_OK) lat_bulk_release(bulk);
  return status;
}

void lat_bulk_release(lat_bulk *bulk) {
  if (bulk->type != MPI_BYTE) MPI_Type_free(&bulk->type);
  bulk->type = MPI_BYTE;
}

lat_status lat_isend_bytes(const void *data, size_t bytes, int dest, int tag, MPI_Comm comm,
                           MPI_Request *request) {
  lat_bulk bulk;
  LAT_TRY(lat_bulk_make(bytes, &bulk));
  lat_status status = LAT_MPI(MPI_Isend(data, bulk.count, bulk.type, dest, tag, comm, request));
  lat_bulk_release(&bulk);
  return status;
}

lat_status lat_irecv_bytes(void *data, size_t bytes, int source, int tag, MPI_Comm comm,
                           MPI_Request *request) {
  lat_bulk bulk;
  LAT_TRY(lat_bulk_make(bytes, &bulk));
  lat_status status = LAT_MPI(MPI_Irecv(data, bulk.count, bulk.type, source, tag, comm, request));
  lat_bulk_release(&bulk);
  return status;
}

lat_status lat_bcast_bytes(void *data, size_t bytes, int root, MPI_Comm comm) {
  lat_bulk bulk;
  LAT_TRY(lat_bulk_make(bytes, &bulk));
  lat_status status = LAT_MPI(MPI_Bcast(data, bulk.count, bulk.type, root, comm));
  lat_bulk_release(&bulk);
  return status;
}

static bool needs_guard(size_t bytes, int dest, MPI_Comm comm) {
  if (bytes <= UNGUARDED_BYTES_TO_SELF) return false;
  int rank = 0;
  MPI_Comm_rank(comm, &rank);
  return bytes > UNGUARDED_BYTES || dest == rank;
}

lat_status lat_isend_guarded(const void *data, size_t bytes, char *last, int dest, int tag,
                             MPI_Comm comm, MPI_Request *request) {
  if (!needs_guard(bytes, dest, comm))
    return lat_isend_bytes(data, bytes, dest, tag, comm, request);
  *last = ((const char *)data)[bytes - 1];
  lat_bulk body;
  LAT_TRY(lat_bulk_make(bytes - 1, &body));
  MPI_Datatype parts[2] = {body.type, MPI_BYTE}, gapped = MPI_DATATYPE_NULL;
  int counts[2] = {body.count, 1};
  MPI_Aint offsets[2] = {0, (MPI_Aint)((uintptr_t)last - (uintptr_t)data)};
  lat_status status = LAT_MPI(MPI_Type_create_struct(2, counts, offsets, parts, &gapped));
  lat_bulk_release(&body);
  if (status == LAT_OK) status = LAT_MPI(MPI_Type_commit(&gapped));
  if (status == LAT_OK) status = LAT_MPI(MPI_Isend(data, 1, gapped, dest, tag, comm, request));
  if (gapped != MPI_DATATYPE_NULL) MPI_Type_free(&gapped);
  return status;
}

int lat_test_receive(MPI_Request *request, int *done, MPI_Status *status) {
#ifdef MPICH_VERSION
  /* MPICH gives the error to the handler of MPI_COMM_WORLD, whatever the request's communicator. */
  static pthread_mutex_t swapping = PTHREAD_MUTEX_INITIALIZER;
  MPI_Errhandler users = MPI_ERRHANDLER_NULL;
  pthread_mutex_lock(&swapping);
  MPI_Comm_get_errhandler(MPI_COMM_WORLD, &users);
  MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
  int code = MPI_Test(request, done, status);
  MPI_Comm_set_errhandler(MPI_COMM_WORLD, users);
  pthread_mutex_unlock(&swapping);
  MPI_Errhandler_free(&users);
  return code;
#else
  return MPI_Test(request, done, status);
#endif
}

size_t lat_status_bytes(const MPI_Status *status) {
  int count = MPI_UNDEFINED; /* the quicker call serves all but the longest */
  MPI_Get_count(status, MPI_BYTE, &count);
  if (count != MPI_UNDEFINED) return (size_t)count;
  MPI_Count bytes = 0;
  MPI_Get_elements_x((MPI_Status *)status, MPI_BYTE, &bytes); /* not const in SimGrid */
  return (size_t)bytes;
}

lat_status lat_wait_for_mpi(MPI_Request *requests, int count, lat_waiter *waiter) {
  for (int i = 0; i < count; i++) {
    for (int done = 0;; lat_relax_after_progress(waiter)) {
      LAT_TRY(LAT_MPI(MPI_Test(&requests[i], &done, MPI_STATUS_IGNORE)));
      if (done) break;
    }
  }
  return LAT_OK;
}
