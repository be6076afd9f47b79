/* The meeting before a collective call, at which the ranks compare what they are about to do. */
#include "lattice/core/bulk.h"
#include "lattice/grid/grid.h"

#include <inttypes.h>
#include <string.h>

/* `least` holds the least value, and the complement of the greatest. */
static lat_status disagree(const lat_signature *signature, int value, const int64_t least[2]) {
  return LAT_FAIL(LAT_ERR_MISMATCH,
                  "ranks disagree on %s in %s: some give %" PRId64 ", some %" PRId64,
                  signature->names[value], signature->kind, least[0], ~least[1]);
}

lat_status lat_meet(lat_grid *grid, const lat_signature *signature) {
  enum { KIND, FIRST_VALUE, FAILED = FIRST_VALUE + LAT_SIGNATURE_VALUES, COUNT };
  LAT_TRY(lat_check_mpi_running()); /* a destroy may come after MPI_Finalize */
  int64_t least[COUNT][2] = {[KIND] = {lat_digest(0, signature->kind, strlen(signature->kind))},
                             [FAILED] = {signature->status != LAT_OK}};
  for (int i = FIRST_VALUE; i < FAILED; i++) least[i][0] = signature->values[i - FIRST_VALUE];
  for (int i = 0; i < COUNT; i++) least[i][1] = ~least[i][0];
  MPI_Request request = MPI_REQUEST_NULL;
  LAT_TRY(LAT_MPI(MPI_Iallreduce(MPI_IN_PLACE, least, 2 * COUNT, MPI_INT64_T, MPI_MIN,
                                 lat_control(grid), &request)));
  LAT_TRY(lat_wait_for_mpi(&request, 1, &(lat_waiter){.pace = &grid->pace}));

  if (least[KIND][0] != ~least[KIND][1])
    return LAT_FAIL(LAT_ERR_MISMATCH, "ranks are in different collective calls: rank %d is in %s",
                    grid->rank, signature->kind);
  for (int i = FIRST_VALUE + 1; i < FAILED; i++)
    if (least[i][0] != ~least[i][1]) return disagree(signature, i - FIRST_VALUE, least[i]);
  bool differs = least[FIRST_VALUE][0] != ~least[FIRST_VALUE][1];
  if (differs && !signature->line) return disagree(signature, 0, least[FIRST_VALUE]);
  if (~least[FAILED][1]) return lat_agree(lat_control(grid), signature->status);
  if (!differs) return LAT_OK;
  return lat_agree(lat_control(grid), *signature->line == MPI_COMM_NULL
                                          ? LAT_OK
                                          : lat_same_value(*signature->line, signature->names[0],
                                                           signature->values[0]));
}
