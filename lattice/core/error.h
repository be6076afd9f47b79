/* Recording failures, and making all ranks of a collective call fail together. */
#ifndef LAT_ERROR_H
#define LAT_ERROR_H

#include <errno.h>
#include <latcomm/base.h>
#include <string.h>

/** Sets this thread's message. */
__attribute__((format(printf, 1, 2), cold)) void lat_set_error(const char *format, ...);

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

__attribute__((cold)) void lat_set_mpi_error(int code, const char *call);

static inline lat_status lat_mpi_status(int code, const char *call) {
  if (code == MPI_SUCCESS) return LAT_OK;
  lat_set_mpi_error(code, call);
  return LAT_ERR_MPI;
}

/** The status of an MPI call. */
#define LAT_MPI(call) lat_mpi_status(call, #call)

static inline lat_status lat_first_failure(lat_status first, lat_status second) {
  return first != LAT_OK ? first : second;
}

static inline void lat_keep_failure(lat_status *first, lat_status next) {
  *first = lat_first_failure(*first, next);
}

lat_status lat_check_mpi_running(void);
lat_status lat_spread_failure(MPI_Comm comm, lat_status status);

/** Collective. If any rank passes a failure, all return the lowest such rank's, and its words. */
static inline lat_status lat_agree(MPI_Comm comm, lat_status status) {
  return lat_first_failure(lat_spread_failure(comm, status), status);
}

/** The status of an MPI call, agreed over `comm`: a collective can fail on some ranks only. */
#define LAT_MPI_TOGETHER(comm, call) lat_agree(comm, lat_mpi_status(call, #call))

/** An argument that all ranks must give alike. */
typedef struct {
  const char *name;
  int index; /* into the array called `name`; -1 if it is none */
  int64_t value;
} lat_argument;

#define LAT_MAX_ARGUMENTS 160

typedef struct {
  char prefix[32]; /* goes before each name in the message */
  int count;
  lat_argument items[LAT_MAX_ARGUMENTS];
} lat_arguments;

void lat_add_argument(lat_arguments *arguments, const char *name, int index, int64_t value);

/** Collective; all ranks list the same names. LAT_ERR_MISMATCH names the first that differs. */
lat_status lat_same_arguments(MPI_Comm comm, const lat_arguments *arguments);
lat_status lat_same_value(MPI_Comm comm, const char *name, int64_t value);

/** Stands for a list or a text in a comparison. Start with a `seed` of 0. */
int64_t lat_digest(int64_t seed, const void *data, size_t bytes);

#endif
