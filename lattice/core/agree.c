#include "lattice/core/agree.h"

#include <assert.h>
#include <inttypes.h>
#include <stdio.h>

void lat_add_argument(lat_arguments *arguments, const char *name, int index, int64_t value) {
  assert(arguments->count < LAT_MAX_ARGUMENTS);
  arguments->items[arguments->count++] = (lat_argument){name, index, value};
}

lat_arguments *lat_add_object(lat_arguments *arguments, const char *name, int64_t serial) {
  snprintf(arguments->prefix, sizeof arguments->prefix, "%s", name);
  lat_add_argument(arguments, " (the grid's objects are numbered as they are made)", -1, serial);
  return arguments;
}

/* The least complement is the complement of the greatest, so one reduction finds both. */
typedef struct {
  int64_t least, not_most;
} range;

static range range_of(int64_t value) { return (range){value, ~value}; }
static bool differs(range values) { return values.least != ~values.not_most; }

static lat_status find_ranges(MPI_Comm comm, range ranges[], int count) {
  return LAT_MPI(MPI_Allreduce(MPI_IN_PLACE, ranges, 2 * count, MPI_INT64_T, MPI_MIN, comm));
}

static lat_status spread_failure(MPI_Comm comm, lat_status status, int culprit, bool all_failed) {
  struct {
    lat_status status;
    char text[LAT_MESSAGE_BYTES];
  } failure = {status, ""};
  snprintf(failure.text, sizeof failure.text, "%s", lat_last_error());
  LAT_TRY(LAT_MPI(MPI_Bcast(&failure, sizeof failure, MPI_BYTE, culprit, comm)));
  if (all_failed) return LAT_FAIL(failure.status, "%s", failure.text);
  return LAT_FAIL(failure.status, "rank %d: %s", culprit, failure.text);
}

static lat_status name_difference(MPI_Comm comm, const lat_arguments *arguments) {
  range values[LAT_MAX_ARGUMENTS];
  int count = arguments ? arguments->count : 0, i = 0;
  for (int n = 0; n < LAT_MAX_ARGUMENTS; n++)
    values[n] = range_of(n < count ? arguments->items[n].value : 0);
  LAT_TRY(find_ranges(comm, values, LAT_MAX_ARGUMENTS));
  while (i < count && !differs(values[i])) i++;
  if (i == count) return LAT_FAIL(LAT_ERR_MISMATCH, "ranks are in different collective calls");
  char index[16] = "";
  if (arguments->items[i].index >= 0)
    snprintf(index, sizeof index, "[%d]", arguments->items[i].index);
  return LAT_FAIL(
      LAT_ERR_MISMATCH, "ranks disagree on %s%s%s: some give %" PRId64 ", some %" PRId64,
      arguments->prefix, arguments->items[i].name, index, values[i].least, ~values[i].not_most);
}

lat_status lat_reach_agreement(MPI_Comm comm, lat_status status, lat_arguments *arguments) {
  LAT_TRY(lat_check_mpi_running()); /* every destroy starts here, perhaps after MPI_Finalize */
  int rank = 0;
  MPI_Comm_rank(comm, &rank);
  int64_t digest = 0;
  for (int i = 0; arguments && i < arguments->count; i++)
    digest = lat_digest(digest, &arguments->items[i].value, sizeof(int64_t));

  enum { FAILED_RANK, DIGEST, POLLED, COUNT };
  range found[COUNT] = {range_of(status == LAT_OK ? INT64_MAX : rank), range_of(digest),
                        range_of(arguments ? arguments->polled : 0)};
  LAT_TRY(find_ranges(comm, found, COUNT));
  if (arguments) {
    arguments->least = found[POLLED].least;
    arguments->most = ~found[POLLED].not_most;
  }
  if (found[FAILED_RANK].least != INT64_MAX)
    return spread_failure(comm, status, (int)found[FAILED_RANK].least,
                          ~found[FAILED_RANK].not_most != INT64_MAX);
  return differs(found[DIGEST]) ? name_difference(comm, arguments) : LAT_OK;
}

int64_t lat_digest(int64_t seed, const void *data, size_t bytes) {
  uint64_t digest = (uint64_t)seed;
  for (size_t i = 0; i < bytes; i++)
    digest = (digest + ((const unsigned char *)data)[i] + 1) * UINT64_C(0x100000001b3);
  return (int64_t)digest;
}
