#include "lattice/collective/agree.h"

#include <latcomm/collective.h>

lat_status lat_compare_outcomes(lat_grid *grid, lat_status status, const lat_arguments *arguments,
                                lat_value_range *range) {
  LAT_TRY(lat_check_mpi_running()); /* a close may come after MPI_Finalize */
  struct {
    int64_t failed, polled[2], values[LAT_MAX_ARGUMENTS][2];
  } most;
  most.failed = status != LAT_OK;
  most.polled[0] = ~range->least;
  most.polled[1] = range->most;
  size_t count = arguments ? (size_t)arguments->count : 0;
  for (size_t i = 0; i < count; i++) {
    most.values[i][0] = arguments->items[i].value;
    most.values[i][1] = ~arguments->items[i].value;
  }
  lat_traffic users = grid->traffic; /* agreeing is no part of it */
  LAT_TRY(lat_allreduce(grid, &most, 3 + 2 * count, LAT_I64, LAT_MAX));
  grid->traffic = users;
  *range = (lat_value_range){~most.polled[0], most.polled[1]};

  /* The slow comparisons only put a failure into words. */
  if (most.failed) return lat_grid_agree(grid, status);
  for (size_t i = 0; i < count; i++)
    if (most.values[i][0] != ~most.values[i][1])
      return lat_same_arguments(lat_control(grid), arguments);
  return LAT_OK;
}
