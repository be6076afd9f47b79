/* Recording failures. */
#ifndef LAT_ERROR_H
#define LAT_ERROR_H

#include <errno.h>
#include <latcomm/base.h>
#include <string.h>

#define LAT_MESSAGE_BYTES 1024

/** Marks a function that a module (module.h) calls. scripts/cmake/exports.map lists it too. */
#define LAT_FOR_MODULES __attribute__((visibility("default")))

/** Sets this thread's message. */
__attribute__((format(printf, 1, 2), cold)) LAT_FOR_MODULES void lat_set_error(const char *format,
                                                                               ...);

/** Sets the message and gives `status`. A macro, so that analysers see the value. */
#define LAT_FAIL(status, ...) (lat_set_error(__VA_ARGS__), (lat_status)(status))
#define LAT_OUT_OF_MEMORY(what) LAT_FAIL(LAT_ERR_MEMORY, "out of memory for %s", what)

/** Fails with errno's words. */
#define LAT_FAIL_ON_PATH(verb, path)                                                               \
  LAT_FAIL(LAT_ERR_IO, "cannot %s \"%s\": %s", verb, path, strerror(errno))

/** Returns from the calling function if `call` fails. */
#define LAT_TRY(call)                                                                              \
  do {                                                                                             \
    lat_status tried_ = (call);                                                                    \
    if (tried_ != LAT_OK) return tried_;                                                           \
  } while (0)

/** Returns LAT_ERR_ARGUMENT from the calling function, with the message, unless `condition`. */
#define LAT_REQUIRE(condition, ...)                                                                \
  do {                                                                                             \
    if (!(condition)) return LAT_FAIL(LAT_ERR_ARGUMENT, __VA_ARGS__);                              \
  } while (0)
#define LAT_REQUIRE_SET(pointer) LAT_REQUIRE(pointer, "%s is NULL", #pointer)

__attribute__((cold)) LAT_FOR_MODULES void lat_set_mpi_error(int code, const char *call);

static inline lat_status lat_mpi_status(int code, const char *call) {
  if (code == MPI_SUCCESS) return LAT_OK;
  lat_set_mpi_error(code, call);
  return LAT_ERR_MPI;
}

/** The status of an MPI call. */
#define LAT_MPI(call) lat_mpi_status(call, #call)

static inline bool lat_error_is(int code, int error_class) {
  int found = MPI_SUCCESS;
  if (code != MPI_SUCCESS) MPI_Error_class(code, &found);
  return found == error_class;
}

static inline lat_status lat_first_failure(lat_status first, lat_status second) {
  return first != LAT_OK ? first : second;
}

static inline void lat_keep_failure(lat_status *first, lat_status next) {
  *first = lat_first_failure(*first, next);
}

lat_status lat_check_mpi_running(void);

#endif
