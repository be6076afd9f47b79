/* Receives whose messages may be too long, which must not end the job.
 *
 * MPICH gives the error of a request to the handler of MPI_COMM_WORLD, whatever the request's
 * communicator. So a call that tests such receives has errors returned there, from its first test
 * until it ends. Further polls cost nothing. */
#ifndef LAT_TRUNCATION_H
#define LAT_TRUNCATION_H

#include <mpi.h>
#include <stdbool.h>

#ifdef MPICH_VERSION
extern _Thread_local bool lat_catching_errors;
void lat_set_catching_errors(bool catching);

static inline void lat_catch_errors(bool catching) {
  if (catching != lat_catching_errors) lat_set_catching_errors(catching);
}
#else
static inline void lat_catch_errors(bool catching) { (void)catching; }
#endif

/** MPI_Test. Call lat_catch_errors(false) before returning to the user. */
static inline int lat_test_receive(MPI_Request *request, int *done, MPI_Status *status) {
  lat_catch_errors(true);
  return MPI_Test(request, done, status);
}

static inline bool lat_error_is(int code, int error_class) {
  int found = MPI_SUCCESS;
  if (code != MPI_SUCCESS) MPI_Error_class(code, &found);
  return found == error_class;
}

#endif
