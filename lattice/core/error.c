#include "lattice/core/error.h"

#include <assert.h>
#include <inttypes.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MESSAGE_BYTES = 1024 };

static _Thread_local char message[MESSAGE_BYTES];

const char *lat_last_error(void) { return message; }

void lat_set_error(const char *format, ...) {
  char text[MESSAGE_BYTES]; /* apart, since an argument may be the last message */
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(text, sizeof text, format, arguments);
  va_end(arguments);
  memcpy(message, text, sizeof text);
}

void lat_set_mpi_error(int code, const char *call) {
  char text[MPI_MAX_ERROR_STRING] = "";
  int length = 0;
  MPI_Error_string(code, text, &length);
  lat_set_error("%.*s failed: %s", (int)strcspn(call, "("), call, text);
}

void lat_abort(const char *file, int line) {
  fprintf(stderr, "%s:%d: latcomm: %s\n", file, line, message);
  int started = 0, ended = 0;
  MPI_Initialized(&started);
  MPI_Finalized(&ended);
  if (started && !ended) MPI_Abort(MPI_COMM_WORLD, EXIT_FAILURE);
  exit(EXIT_FAILURE);
}

lat_status lat_spread_failure(MPI_Comm comm, lat_status status) {
  int rank = 0;
  MPI_Comm_rank(comm, &rank);
  int lowest[2] = {status == LAT_OK ? INT_MAX : rank, status != LAT_OK};
  LAT_TRY(LAT_MPI(MPI_Allreduce(MPI_IN_PLACE, lowest, 2, MPI_INT, MPI_MIN, comm)));
  int culprit = lowest[0];
  bool all_failed = lowest[1];
  if (culprit == INT_MAX) return LAT_OK;

  struct {
    lat_status status;
    char text[MESSAGE_BYTES];
  } failure = {status, ""};
  memcpy(failure.text, message, sizeof message);
  LAT_TRY(LAT_MPI(MPI_Bcast(&failure, sizeof failure, MPI_BYTE, culprit, comm)));
  if (all_failed) return LAT_FAIL(failure.status, "%s", failure.text);
  return LAT_FAIL(failure.status, "rank %d: %s", culprit, failure.text);
}

void lat_add_argument(lat_arguments *arguments, const char *name, int index, int64_t value) {
  assert(arguments->count < LAT_MAX_ARGUMENTS);
  arguments->items[arguments->count++] = (lat_argument){name, index, value};
}

static lat_status compare(MPI_Comm comm, const char *prefix, const lat_argument *items, int count) {
  /* The least complement is the complement of the greatest: one reduction finds both. */
  int64_t least[LAT_MAX_ARGUMENTS][2];
  for (int i = 0; i < count; i++) {
    least[i][0] = items[i].value;
    least[i][1] = ~items[i].value;
  }
  LAT_TRY(LAT_MPI(MPI_Allreduce(MPI_IN_PLACE, least, 2 * count, MPI_INT64_T, MPI_MIN, comm)));
  for (int i = 0; i < count; i++) {
    if (least[i][0] == ~least[i][1]) continue;
    char index[16] = "";
    if (items[i].index >= 0) snprintf(index, sizeof index, "[%d]", items[i].index);
    return LAT_FAIL(LAT_ERR_MISMATCH,
                    "ranks disagree on %s%s%s: some give %" PRId64 ", some %" PRId64, prefix,
                    items[i].name, index, least[i][0], ~least[i][1]);
  }
  return LAT_OK;
}

lat_status lat_same_arguments(MPI_Comm comm, const lat_arguments *arguments) {
  return compare(comm, arguments->prefix, arguments->items, arguments->count);
}

lat_status lat_same_value(MPI_Comm comm, const char *name, int64_t value) {
  return compare(comm, "", &(lat_argument){name, -1, value}, 1);
}

int64_t lat_digest(int64_t seed, const void *data, size_t bytes) {
  uint64_t digest = (uint64_t)seed;
  for (size_t i = 0; i < bytes; i++)
    digest = (digest + ((const unsigned char *)data)[i] + 1) * UINT64_C(0x100000001b3);
  return (int64_t)digest;
}
