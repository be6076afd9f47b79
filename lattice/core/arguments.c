/* Comparing the arguments that all ranks must give alike. */
#include "lattice/core/error.h"

#include <assert.h>
#include <inttypes.h>
#include <stdio.h>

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
  LAT_TRY(LAT_MPI_TOGETHER(
      comm, MPI_Allreduce(MPI_IN_PLACE, least, 2 * count, MPI_INT64_T, MPI_MIN, comm)));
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
