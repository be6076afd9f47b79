/* Compares all ranks' arguments before a collective call, if LATCOMM_CHECK or a stall time is
 * set. */
#include "lattice/collective/call_order.h"
#include "lattice/context/context.h"
#include "lattice/core/large_count.h"

#include <inttypes.h>

/* `least` holds the least value, and the complement of the greatest. */
static bool differs(const int64_t least[2]) { return least[0] != ~least[1]; }

static lat_status disagree(const lat_named_arguments *named, int index, const int64_t least[2]) {
  return LAT_FAIL(LAT_ERR_MISMATCH,
                  "ranks disagree on %s in %s: some give %" PRId64 ", some %" PRId64,
                  named->names[index], named->kind, least[0], ~least[1]);
}

/* Some calls skip the comparison: node barriers, and non-blocking sums unless LATCOMM_CHECK is on.
 * MPI would wait for ever for a rank that is in one of those, so the node's ranks first meet in the
 * mailbox, where that is detected. */
static lat_status check_in(lat_grid *grid) {
  lat_team *team = &grid->collectives->everyone;
  LAT_TRY(
      lat_enter_call(grid, &team->mailbox, (lat_signature){.kind = LAT_CALL_COMPARISON}, LAT_OK));
  return lat_node_check_in(team);
}

lat_status lat_compare_calls(lat_grid *grid, const lat_signature *call, lat_status checked) {
  if (call->kind != LAT_CALL_AGREEMENT)
    LAT_TRY(check_in(grid));
  else if (!grid->collectives->calls.stopped)
    check_in(grid); /* an agreement goes on after a mismatch, so that the grid can be destroyed */

  enum { KIND, COUNT, FAILED = COUNT + LAT_SIGNATURE_ARGUMENTS, LENGTH };
  lat_named_arguments named = lat_name_arguments(*call);
  int64_t least[LENGTH][2] = {[KIND] = {call->kind}, [FAILED] = {checked != LAT_OK}};
  for (int i = COUNT; i < FAILED; i++) least[i][0] = named.values[i - COUNT];
  for (int i = 0; i < LENGTH; i++) least[i][1] = ~least[i][0];
  MPI_Request request = MPI_REQUEST_NULL;
  LAT_TRY(LAT_MPI(MPI_Iallreduce(MPI_IN_PLACE, least, 2 * LENGTH, MPI_INT64_T, MPI_MIN,
                                 lat_control(grid), &request)));
  LAT_TRY(lat_wait_for_mpi(&request, 1, &(lat_waiter){.pace = &grid->pace}));

  if (differs(least[KIND]))
    return LAT_FAIL(LAT_ERR_MISMATCH, "ranks are in different collective calls: rank %d is in %s",
                    grid->rank, named.kind);
  for (int i = COUNT + 1; i < FAILED; i++)
    if (differs(least[i])) return disagree(&named, i - COUNT, least[i]);
  /* Along an axis, only the ranks of each line need agree on the count. */
  const lat_team *line = lat_line_of_call(grid, *call);
  if (differs(least[COUNT]) && !line) return disagree(&named, 0, least[COUNT]);
  if (~least[FAILED][1]) return lat_agree(lat_control(grid), checked, NULL);
  if (!differs(least[COUNT])) return LAT_OK;
  return lat_agree(lat_control(grid),
                   line->size == 1
                       ? LAT_OK
                       : lat_agree(line->comm, LAT_OK, LAT_VALUE(named.names[0], named.values[0])),
                   NULL);
}
