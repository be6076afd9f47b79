/* Broadcast: to the root's own node, among the leaders, then within the other nodes. */
#include "lattice/core/bulk.h"
#include "lattice/core/cache.h"
#include "lattice/grid/grid.h"
#include "lattice/observe/call.h"

#include <latcomm/collective.h>
#include <string.h>

/* Pieces let the readers copy one while the root copies the next. */
static size_t piece_bytes(size_t bytes) {
  size_t least = (size_t)8 << 10, piece = lat_round_up(bytes / LAT_BOARD_DEPTH, LAT_LINE);
  return piece < least ? least : lat_min_size(piece, LAT_TEAM_SLOT_BYTES);
}

void lat_node_broadcast(lat_team *team, void *data, size_t bytes, int root_member) {
  lat_board *board = &team->board;
  lat_waiter waiter = lat_team_waiter(team);
  size_t done = 0, most = piece_bytes(bytes);
  do {
    size_t piece = lat_min_size(most, bytes - done);
    lat_board_advance(board);
    if (board->me == root_member && piece) {
      lat_copy_over(lat_board_outbox(board, piece, &waiter), (char *)data + done, piece);
      team->grid->traffic.shared_bytes += piece;
    }
    lat_board_publish(board);
    if (board->me != root_member) {
      const char *inbox = lat_board_inbox(board, root_member, piece, &waiter);
      if (piece) memcpy((char *)data + done, inbox, piece);
    }
    done += piece;
  } while (done < bytes);
}

/* Asked for and remembered, rather than kept in a table as long as the job. */
static lat_status find_leader_of(lat_team *team, int root, bool root_is_here, int *leader) {
  *leader = root;
  if (team->leader_count == team->size) return LAT_OK;
  int entry = root % LAT_KNOWN_ROOTS;
  if (team->known_roots[entry].root != root) {
    *leader = 0;
    if (root_is_here) MPI_Comm_rank(team->leaders, leader);
    LAT_TRY(LAT_MPI(MPI_Allreduce(MPI_IN_PLACE, leader, 1, MPI_INT, MPI_MAX, team->leaders)));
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
  LAT_GUARD(grid, check(grid, data, bytes, root), "a broadcast", {"bytes", "root"},
            {(int64_t)bytes, root});
  if (!bytes || grid->size == 1) return LAT_OK;

  lat_team *team = &grid->everyone;
  bool shares = team->board.size > 1;
  int root_member = lat_find_rank(team->members, team->board.size, root);
  if (shares && root_member >= 0) lat_node_broadcast(team, data, bytes, root_member);
  if (!lat_team_spans_nodes(team)) return LAT_OK;

  lat_status status = LAT_OK;
  if (lat_team_leads(team))
    status = broadcast_among_leaders(team, data, bytes, root, root_member >= 0);
  if (shares && root_member < 0) lat_node_broadcast(team, data, bytes, 0);
  return status;
}
