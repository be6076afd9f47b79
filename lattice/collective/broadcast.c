/* Broadcast: to the root's own node, among the leaders, then within the other nodes. */
#include "lattice/collective/call_order.h"
#include "lattice/collective/internode.h"
#include "lattice/core/large_count.h"
#include "lattice/observe/call.h"

#include <latcomm/collective.h>

LAT_INLINE lat_status broadcast_on_node(lat_team *team, void *data, size_t bytes, int root_member,
                                        lat_status status) {
  if (team->mailbox.me == root_member) team->grid->traffic.shared_bytes += bytes;
  if (!lat_intranode_broadcast(&team->mailbox, data, bytes, root_member, &status))
    return lat_mismatch(team);
  return status;
}

void lat_sign_failure(const lat_team *team) {
  lat_set_error("rank %d: %s", team->grid->rank, lat_last_error());
}

lat_status lat_node_share_result(lat_team *team, void *data, size_t bytes, lat_status status) {
  /* After a mismatch the leader has stopped, which stops those who wait for it. */
  if (!lat_team_shares(team) || status == LAT_ERR_MISMATCH) return status;
  if (status != LAT_OK) lat_sign_failure(team);
  return broadcast_on_node(team, data, bytes, 0, status);
}

static lat_status check(const lat_grid *grid, const void *data, size_t bytes, int root) {
  LAT_TRY(lat_check_rank(grid, "root", root));
  LAT_REQUIRE(data || !bytes, "data is NULL");
  return lat_multiply_sizes(1, bytes, "bytes", &bytes);
}

lat_status lat_broadcast(lat_grid *grid, void *data, size_t bytes, int root) {
  LAT_CALL(grid);
  LAT_REQUIRE_SET(grid);
  lat_team *team = &grid->collectives->everyone;
  lat_signature call = {LAT_CALL_BROADCAST, bytes, .root = root};
  LAT_TRY(lat_begin_collective(team, call, check(grid, data, bytes, root)));
  if (!bytes || grid->size == 1) return lat_end_empty_call(team);
  if (lat_team_is_one_mailbox(team)) return broadcast_on_node(team, data, bytes, root, LAT_OK);

  /* A long broadcast uses MPI's own, which hangs if a leader drops out. So each leader makes sure
   * beforehand that all ranks of its node are in this call. */
  if (bytes > lat_most_signed_bytes(team->grid)) LAT_TRY(lat_node_check_in(team));
  int root_member = lat_find_rank(team->members, team->mailbox.size, root);
  if (lat_team_shares(team) && root_member >= 0)
    LAT_TRY(broadcast_on_node(team, data, bytes, root_member, LAT_OK));
  lat_status status = LAT_OK;
  if (lat_team_leads(team)) {
    if (root_member >= 0) grid->traffic.mpi_bytes += bytes;
    status = lat_internode_broadcast(&team->leaders, data, bytes, root_member >= 0, root == 0);
  }
  return root_member < 0 ? lat_node_share_result(team, data, bytes, status) : status;
}
