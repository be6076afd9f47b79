/* Broadcast: to the root's own node, among the leaders, then within the other nodes. */
#include "lattice/collective/call_order.h"
#include "lattice/core/large_count.h"
#include "lattice/observe/call.h"

#include <latcomm/collective.h>

LAT_INLINE lat_status broadcast_on_node(lat_team *team, void *data, size_t bytes, int root_member,
                                        lat_status status) {
  if (team->board.me == root_member) team->grid->traffic.shared_bytes += bytes;
  if (!lat_intranode_broadcast(&team->board, data, bytes, root_member, &status))
    return lat_mismatch(team);
  return status;
}

void lat_sign_failure(const lat_team *team) {
  lat_set_error("rank %d: %s", team->grid->rank, lat_last_error());
}

lat_status lat_node_share_result(lat_team *team, void *data, size_t bytes, lat_status status) {
  if (!lat_team_shares(team)) return status;
  if (status != LAT_OK) lat_sign_failure(team);
  return broadcast_on_node(team, data, bytes, 0, status);
}

/* Found by a reduction and cached, since a table of all roots would grow with the job. */
static lat_status find_leader_of(lat_team *team, int root, bool root_is_here, int *leader) {
  *leader = root;
  if (team->leader_count == team->size) return LAT_OK;
  int entry = root % LAT_KNOWN_ROOTS;
  if (team->known_roots[entry].root != root) {
    *leader = 0;
    if (root_is_here) MPI_Comm_rank(team->leaders, leader);
    /* Together, or the others would wait in the broadcast, and their caches would differ. */
    LAT_TRY(lat_agree(
        team->leaders,
        LAT_MPI(MPI_Allreduce(MPI_IN_PLACE, leader, 1, MPI_INT, MPI_MAX, team->leaders)), NULL));
    team->known_roots[entry].root = root;
    team->known_roots[entry].leader = *leader;
  }
  *leader = team->known_roots[entry].leader;
  return LAT_OK;
}

static lat_status broadcast_among_leaders(lat_team *team, void *data, size_t bytes, int root,
                                          bool root_is_here) {
  int leader = 0;
  LAT_TRY(find_leader_of(team, root, root_is_here, &leader));
  if (root_is_here) team->grid->traffic.mpi_bytes += bytes;
  return lat_bcast_bytes(data, bytes, leader, team->leaders);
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
  if (!bytes || grid->size == 1) return LAT_OK;
  if (lat_team_is_one_board(team)) return broadcast_on_node(team, data, bytes, root, LAT_OK);

  int root_member = lat_find_rank(team->members, team->board.size, root);
  if (lat_team_shares(team) && root_member >= 0)
    LAT_TRY(broadcast_on_node(team, data, bytes, root_member, LAT_OK));
  lat_status status = LAT_OK;
  if (lat_team_leads(team))
    status = broadcast_among_leaders(team, data, bytes, root, root_member >= 0);
  return root_member < 0 ? lat_node_share_result(team, data, bytes, status) : status;
}
