/* All-to-all. Blocks for the same node go by the mailbox. Between nodes, large blocks go straight
 * to their ranks, and small ones are bundled by the leaders into a message for each pair of nodes.
 */
#include "lattice/collective/bundle.h"
#include "lattice/collective/call_order.h"
#include "lattice/collective/internode.h"
#include "lattice/core/large_count.h"
#include "lattice/observe/call.h"

#include <latcomm/collective.h>
#include <string.h>

enum { PEERS_AT_ONCE = 32 };

static lat_status exchange_in_mailbox(lat_team *team, const char *in, char *out, size_t block) {
  if (!lat_team_shares(team)) {
    memcpy(out + (size_t)team->rank * block, in + (size_t)team->rank * block, block);
    return LAT_OK;
  }
  team->grid->traffic.shared_bytes += (size_t)(team->mailbox.size - 1) * block;
  return lat_mailbox_outcome(
      team, lat_intranode_all_to_all(&team->mailbox, team->members, in, out, block));
}

static bool is_outside_mailbox(const lat_team *team, int rank) {
  return lat_find_rank(team->members, team->mailbox.size, rank) < 0;
}

/* It goes on after a failure, since peers wait for this rank's other blocks, and MPI may still be
 * using the buffers. */
static lat_status exchange_directly(lat_team *team, const char *in, char *out, size_t block) {
  lat_waiter waiter = {.pace = &team->grid->pace};
  lat_status status = LAT_OK;
  for (int nearest = 1; nearest < team->size; nearest += PEERS_AT_ONCE) {
    MPI_Request requests[2 * PEERS_AT_ONCE];
    int count = 0;
    for (int away = nearest; away < nearest + PEERS_AT_ONCE && away < team->size; away++) {
      int source = (team->rank - away + team->size) % team->size;
      int dest = (team->rank + away) % team->size;
      requests[count] = requests[count + 1] = MPI_REQUEST_NULL;
      if (is_outside_mailbox(team, source))
        lat_keep_failure(&status, lat_irecv_bytes(out + (size_t)source * block, block, source, 0,
                                                  team->comm, &requests[count++]));
      if (is_outside_mailbox(team, dest))
        lat_keep_failure(&status, lat_isend_bytes(in + (size_t)dest * block, block, dest, 0,
                                                  team->comm, &requests[count++]));
    }
    if (nearest == 1) lat_keep_failure(&status, exchange_in_mailbox(team, in, out, block));
    lat_keep_failure(&status, lat_wait_for_mpi(requests, count, &waiter));
  }
  return status;
}

enum { BY_MAILBOX, BY_MPI };

static lat_status exchange_by(int route, lat_team *team, const void *in, void *out, size_t block) {
  if (route == BY_MAILBOX) return exchange_in_mailbox(team, in, out, block);
  team->grid->traffic.mpi_bytes += (size_t)(team->size - 1) * block;
  return lat_all_to_all_by_mpi(team->comm, in, out, block);
}

/* MPI can copy a large block once, through the kernel, where the mailbox copies it twice. Which is
 * faster depends on the processor, so a few of the program's own calls are timed by each route. */
static lat_status exchange_by_faster_route(lat_team *team, const void *in, void *out,
                                           size_t block) {
  int size_class = 0;
  while (size_class < LAT_TIMED_SIZES - 1 && block >> (size_class + 1) > LAT_MAILBOX_BYTES)
    size_class++;
  lat_tuner *tuner = &team->tuners[size_class];
  tuner->way_count = 2;
  tuner->ways = LAT_TWO_WAYS;
  LAT_TRY(lat_node_check_in(team));
  int route = lat_tuner_start_round(tuner);
  double start = lat_now();
  lat_status status = exchange_by(route, team, in, out, block);
  if (!tuner->is_timed || status == LAT_ERR_MISMATCH) return status;
  double slowest = (lat_now() - start) / (double)block;
  lat_reducer maximum = lat_reducer_of(LAT_F64, LAT_MAX);
  if (!lat_intranode_reduce(&team->mailbox, &slowest, 1, &maximum, LAT_TO_ALL))
    return lat_mismatch(team);
  lat_tuner_record(tuner, slowest);
  return status;
}

static lat_status check(const lat_team *team, const void *in, const void *out, size_t block_bytes) {
  size_t bytes = 0;
  LAT_TRY(lat_multiply_sizes((size_t)team->size, block_bytes, "block_bytes", &bytes));
  LAT_REQUIRE((in && out) || !bytes, "in or out is NULL");
  LAT_REQUIRE(!lat_ranges_overlap(in, bytes, out, bytes), "in and out overlap");
  return LAT_OK;
}

lat_status lat_all_to_all(lat_grid *grid, int axis, const void *in, void *out, size_t block_bytes) {
  LAT_CALL(grid);
  LAT_REQUIRE_SET(grid);
  lat_team *team = &grid->collectives->everyone;
  lat_status checked = lat_find_team(grid, axis, &team);
  if (checked == LAT_OK) checked = check(team, in, out, block_bytes);
  lat_signature call = {LAT_CALL_ALL_TO_ALL, block_bytes, .axis = axis};
  LAT_TRY(lat_begin_collective(team, call, checked));
  if (!block_bytes) return lat_end_empty_call(team);

  if (lat_team_is_one_mailbox(team) && block_bytes > LAT_MAILBOX_BYTES && grid->desc.tune == LAT_ON)
    return exchange_by_faster_route(team, in, out, block_bytes);
  if (!lat_team_spans_nodes(team)) return exchange_in_mailbox(team, in, out, block_bytes);
  grid->traffic.mpi_bytes += (size_t)(team->size - team->mailbox.size) * block_bytes;
  if (team->leader_count == team->size)
    return lat_internode_all_to_all(&team->leaders, in, out, block_bytes, NULL, NULL);
  if (lat_bundles_suit(team, block_bytes)) return lat_exchange_bundles(team, in, out, block_bytes);
  LAT_RETURN_UNLESS_MISMATCHED(lat_team_check_in(team),
                               exchange_directly(team, in, out, block_bytes));
}
