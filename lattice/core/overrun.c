#include "lattice/core/overrun.h"

#include <pthread.h>

lat_status lat_isend_with_gap(const void *data, size_t bytes, char *last, int dest, int tag,
                              MPI_Comm comm, MPI_Request *request) {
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

#ifdef MPICH_VERSION
static pthread_mutex_t catching = PTHREAD_MUTEX_INITIALIZER;
static MPI_Errhandler users_handler;

void lat_catch_errors(void) {
  pthread_mutex_lock(&catching);
  MPI_Comm_get_errhandler(MPI_COMM_WORLD, &users_handler);
  MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
}

void lat_stop_catching_errors(void) {
  MPI_Comm_set_errhandler(MPI_COMM_WORLD, users_handler);
  MPI_Errhandler_free(&users_handler);
  pthread_mutex_unlock(&catching);
}
#endif
