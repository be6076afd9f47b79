/* All-to-all. Blocks for the same node go by the board. Between nodes, large blocks go straight to
 * their ranks, and small ones are bundled by the leaders into a message for each pair of nodes. */
#include "lattice/collective/bundle.h"
#include "lattice/core/bulk.h"
#include "lattice/core/cache.h"
#include "lattice/grid/grid.h"
#include "lattice/observe/call.h"

#include <latcomm/collective.h>
#include <string.h>

enum { PEERS_AT_ONCE = 32 };

/* The member so many places on, round the board. */
static int member_at(const lat_board *board, int away) {
  return board->me + away - (board->me + away < board->size ? 0 : board->size);
}

/* One round, for the `peers` members from `nearest` places away on: a piece of the block for each
 * goes into this rank's slot, and one comes from each that is as far the other way. */
typedef struct {
  int nearest, peers;
  size_t offset, piece; /* in a block */
} round_of_pieces;

static void show_pieces(lat_team *team, const char *in, size_t block, round_of_pieces round,
                        lat_waiter *waiter) {
  lat_board *board = &team->board;
  lat_board_advance(board);
  char *outbox = lat_board_outbox(board, (size_t)round.peers * round.piece, waiter);
  for (int i = 0; i < round.peers; i++) {
    size_t reader = (size_t)team->members[member_at(board, round.nearest + i)];
    lat_copy_over(outbox + (size_t)i * round.piece, in + reader * block + round.offset,
                  round.piece);
  }
  lat_board_publish(board);
}

static void take_pieces(lat_team *team, char *out, size_t block, round_of_pieces round,
                        lat_waiter *waiter) {
  lat_board *board = &team->board;
  lat_settle();
  for (int i = 0; i < round.peers; i++) {
    int writer = member_at(board, board->size - round.nearest - i);
    const char *inbox = lat_board_inbox(board, writer, (size_t)round.peers * round.piece, waiter);
    memcpy(out + (size_t)team->members[writer] * block + round.offset,
           inbox + (size_t)i * round.piece, round.piece);
  }
  if (round.peers == board->size - 1) lat_board_all_arrived(board);
}

/* A round serves as many peers as whole blocks fit a slot, so that copies are long. */
static void exchange_on_board(lat_team *team, const char *in, char *out, size_t block) {
  lat_waiter waiter = lat_team_waiter(team);
  size_t others = (size_t)team->board.size - 1, own = (size_t)team->rank * block;
  if (!others) {
    memcpy(out + own, in + own, block);
    return;
  }
  size_t at_once = others * block <= LAT_TEAM_SLOT_BYTES ? others
                   : block < LAT_TEAM_SLOT_BYTES         ? LAT_TEAM_SLOT_BYTES / block
                                                         : 1;
  for (size_t served = 0; served < others; served += at_once)
    for (size_t offset = 0; offset < block; offset += LAT_TEAM_SLOT_BYTES) {
      round_of_pieces round = {(int)served + 1, (int)lat_min_size(at_once, others - served), offset,
                               lat_min_size(LAT_TEAM_SLOT_BYTES, block - offset)};
      show_pieces(team, in, block, round, &waiter);
      if (!served) memcpy(out + own + offset, in + own + offset, round.piece);
      take_pieces(team, out, block, round, &waiter);
    }
  team->grid->traffic.shared_bytes += others * block;
}

static bool is_off_board(const lat_team *team, int rank) {
  return lat_find_rank(team->members, team->board.size, rank) < 0;
}

static lat_status exchange_directly(lat_team *team, const char *in, char *out, size_t block) {
  lat_waiter waiter = {.pace = &team->grid->pace};
  for (int nearest = 1; nearest < team->size; nearest += PEERS_AT_ONCE) {
    MPI_Request requests[2 * PEERS_AT_ONCE];
    int count = 0;
    for (int away = nearest; away < nearest + PEERS_AT_ONCE && away < team->size; away++) {
      int source = (team->rank - away + team->size) % team->size;
      int dest = (team->rank + away) % team->size;
      if (is_off_board(team, source))
        LAT_TRY(lat_irecv_bytes(out + (size_t)source * block, block, source, 0, team->comm,
                                &requests[count++]));
      if (is_off_board(team, dest))
        LAT_TRY(lat_isend_bytes(in + (size_t)dest * block, block, dest, 0, team->comm,
                                &requests[count++]));
    }
    if (nearest == 1) exchange_on_board(team, in, out, block);
    LAT_TRY(lat_wait_for_mpi(requests, count, &waiter));
  }
  return LAT_OK;
}

static lat_status exchange_by_mpi(lat_team *team, const void *in, void *out, size_t block) {
  lat_bulk bulk;
  LAT_TRY(lat_bulk_make(block, &bulk));
  lat_status status =
      LAT_MPI(MPI_Alltoall(in, bulk.count, bulk.type, out, bulk.count, bulk.type, team->comm));
  lat_bulk_release(&bulk);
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
  lat_team *team = NULL;
  lat_status checked = lat_find_team(grid, axis, &team);
  if (checked == LAT_OK) checked = check(team, in, out, block_bytes);
  LAT_GUARD(grid, checked, "an all-to-all", {"block_bytes", "axis"}, {(int64_t)block_bytes, axis},
            lat_line_along(grid, axis));
  if (!block_bytes) return LAT_OK;

  if (!lat_team_spans_nodes(team)) {
    exchange_on_board(team, in, out, block_bytes);
    return LAT_OK;
  }
  grid->traffic.mpi_bytes += (size_t)(team->size - team->board.size) * block_bytes;
  if (team->leader_count == team->size) return exchange_by_mpi(team, in, out, block_bytes);
  if (lat_bundles_suit(team, block_bytes)) return lat_exchange_bundles(team, in, out, block_bytes);
  return exchange_directly(team, in, out, block_bytes);
}
