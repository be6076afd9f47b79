#include "lattice/core/truncation.h"

#ifdef MPICH_VERSION
#include <pthread.h>

_Thread_local bool lat_catching_errors;

void lat_set_catching_errors(bool catching) {
  static pthread_mutex_t guard = PTHREAD_MUTEX_INITIALIZER; /* of the two below */
  static int catching_threads;
  static MPI_Errhandler users_handler;
  lat_catching_errors = catching;
  pthread_mutex_lock(&guard);
  if (catching && catching_threads++ == 0) {
    MPI_Comm_get_errhandler(MPI_COMM_WORLD, &users_handler);
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
  } else if (!catching && --catching_threads == 0) {
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, users_handler);
    MPI_Errhandler_free(&users_handler);
  }
  pthread_mutex_unlock(&guard);
}
#endif
