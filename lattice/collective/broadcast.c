/* Broadcast: to the root's own node, among the leaders, then within the other nodes. */
#include "lattice/collective/call_order.h"
#include "lattice/core/bulk.h"
#include "lattice/core/cache.h"
#include "lattice/observe/call.h"

#include <latcomm/collective.h>
#include <stdio.h>
#include <string.h>

/* Pieces let the readers copy one while the root copies the next. */
static size_t piece_bytes(size_t bytes) {
  size_t least = (size_t)8 << 10, piece = lat_round_up(bytes / LAT_BOARD_DEPTH, LAT_LINE);
  return piece < least ? least : lat_min_size(piece, LAT_TEAM_SLOT_BYTES);
}

static lat_status write_pieces(lat_team *team, const char *data, size_t bytes) {
  lat_board *board = &team->board;
  size_t done = 0, most = piece_bytes(bytes);
  do {
    size_t piece = lat_min_size(most, bytes - done);
    lat_board_advance(board);
    char *outbox = lat_board_outbox(board, piece);
    if (!outbox) return lat_mismatch(team);
    if (piece) lat_copy_over(outbox, data + done, piece);
    lat_board_publish(board, LAT_OK);
    done += piece;
  } while (done < bytes);
  team->grid->traffic.shared_bytes += bytes;
  return LAT_OK;
}

/* One round, in place of all the pieces: the status, with the message as its payload. */
static lat_status write_failure(lat_team *team, lat_status status) {
  lat_board_advance(&team->board);
  char *outbox = lat_board_outbox(&team->board, LAT_TEAM_SLOT_BYTES);
  if (!outbox) return lat_mismatch(team);
  snprintf(outbox, LAT_TEAM_SLOT_BYTES, "rank %d: %s", team->grid->rank, lat_last_error());
  lat_board_publish(&team->board, (uint8_t)status);
  return status;
}

lat_status lat_node_read_status(const lat_team *team, int member) {
  const lat_board *board = &team->board;
  lat_status status = (lat_status)lat_board_status(board, member);
  if (status == LAT_OK) return LAT_OK;
  lat_slot *slot = lat_board_slot(board, member, board->round);
  return LAT_FAIL(status, "%s", lat_slot_payload(slot, LAT_TEAM_SLOT_BYTES));
}

static lat_status read_pieces(lat_team *team, char *data, size_t bytes, int root_member) {
  lat_board *board = &team->board;
  size_t done = 0, most = piece_bytes(bytes);
  do {
    size_t piece = lat_min_size(most, bytes - done);
    lat_board_advance(board);
    lat_board_pass(board);
    const char *inbox = lat_board_inbox(board, root_member, piece);
    if (!inbox) return lat_mismatch(team);
    LAT_TRY(lat_node_read_status(team, root_member));
    if (piece) memcpy(data + done, inbox, piece);
    done += piece;
  } while (done < bytes);
  return LAT_OK;
}

static lat_status node_broadcast(lat_team *team, void *data, size_t bytes, int root_member) {
  return team->board.me == root_member ? write_pieces(team, data, bytes)
                                       : read_pieces(team, data, bytes, root_member);
}

lat_status lat_node_share_result(lat_team *team, void *data, size_t bytes, lat_status status) {
  if (!lat_team_shares(team)) return status;
  return status == LAT_OK ? node_broadcast(team, data, bytes, 0) : write_failure(team, status);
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
    LAT_TRY(LAT_MPI_TOGETHER(
        team->leaders, MPI_Allreduce(MPI_IN_PLACE, leader, 1, MPI_INT, MPI_MAX, team->leaders)));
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
  lat_team *team = &grid->everyone;
  lat_signature call = {LAT_CALL_BROADCAST, bytes, .root = root};
  LAT_TRY(lat_begin_collective(team, call, check(grid, data, bytes, root)));
  if (!bytes || grid->size == 1) return LAT_OK;

  int root_member = lat_find_rank(team->members, team->board.size, root);
  if (lat_team_shares(team) && root_member >= 0)
    LAT_TRY(node_broadcast(team, data, bytes, root_member));
  if (!lat_team_spans_nodes(team)) return LAT_OK;

  lat_status status = LAT_OK;
  if (lat_team_leads(team))
    status = broadcast_among_leaders(team, data, bytes, root, root_member >= 0);
  return root_member < 0 ? lat_node_share_result(team, data, bytes, status) : status;
}
