/* The ranks that take part in a collective: the whole grid, or one line of it along an axis.
 * Those that share memory use a board, and the first of them, their leader, calls MPI for all. */
#ifndef LAT_TEAM_H
#define LAT_TEAM_H

#include "lattice/collective/signature.h"
#include "lattice/core/sizes.h"
#include "lattice/core/types.h"
#include "shm/sync/board.h"

#include <latcomm/grid.h>
#include <latcomm/request.h>

#define LAT_TEAM_SLOT_BYTES ((size_t)64 << 10)
#define LAT_KNOWN_ROOTS 32

typedef struct {
  lat_grid *grid; /* NULL until the team is opened */
  int axis, rank, size;
  MPI_Comm comm;
  lat_board board; /* of size 1, without members, for a rank that shares with nobody */
  int *members;    /* the team ranks on the board, ascending */
  int leader_count;
  MPI_Comm leaders; /* on leaders, if there are several */

  struct {
    int root, leader;
  } known_roots[LAT_KNOWN_ROOTS]; /* of broadcasts; all zero is true of root 0 */

  /* For all-to-alls of small blocks, made by the first that needs them. */
  size_t bundle_block_bytes;
  char *bundles;
  int *node_table;
} lat_team;

/** Non-blocking sums on a grid of one node. */
#define LAT_PENDING_SUMS (LAT_BOARD_DEPTH / 2)
#define LAT_PENDING_SUM_BYTES ((size_t)2048)
typedef struct {
  lat_board board;
  lat_request *unread[LAT_PENDING_SUMS]; /* by round */
} lat_pending_sums;

/** Collective, and fails together. Close them even then. */
lat_status lat_teams_open(lat_grid *grid);
void lat_teams_close(lat_grid *grid);

/** The team along `axis`, or of LAT_ALL_AXES. */
lat_status lat_find_team(lat_grid *grid, int axis, lat_team **team);

/** This rank's line, for a call along a valid axis that does not span the whole grid; else NULL. */
const lat_team *lat_line_of_call(const lat_grid *grid, lat_signature call);

int lat_grid_rank_of_member(const lat_team *team, int member);

static inline bool lat_team_shares(const lat_team *team) { return team->board.size > 1; }
static inline bool lat_team_spans_nodes(const lat_team *team) { return team->leader_count > 1; }
static inline bool lat_team_is_one_board(const lat_team *team) {
  return team->size > 1 && team->board.size == team->size;
}
static inline bool lat_team_leads(const lat_team *team) { return team->board.me == 0; }

/** A reduction of valid arguments over the whole team, within a call that has begun. */
lat_status lat_team_reduce(lat_team *team, void *values, size_t count, lat_type type, lat_op op);

/* Steps among the members of the board, within a call that has begun. */

/** The board has several members. With a count of 0, a barrier. */
lat_status lat_node_reduce(lat_team *team, void *values, size_t count, size_t size,
                           const lat_combiner *combiner);

/** Waits until all members are in this call. It comes before a step in which all of them call MPI,
 *  where a mismatch would go unnoticed. */
static inline lat_status lat_node_check_in(lat_team *team) {
  return lat_team_shares(team) ? lat_node_reduce(team, NULL, 0, 1, NULL) : LAT_OK;
}

/** Hands the leader's result to the other members or, if its `status` is a failure, that. */
lat_status lat_node_share_result(lat_team *team, void *data, size_t bytes, lat_status status);

/** The failure, if any, that a member has published in this round in place of its result. */
lat_status lat_node_read_status(const lat_team *team, int member);

/** The checks that all reductions share. */
static inline lat_status lat_check_reduction(const void *values, size_t count, lat_type type,
                                             lat_op op, const lat_combiner **combiner) {
  LAT_TRY(lat_find_combiner(type, op, combiner));
  LAT_REQUIRE(values || !count, "values is NULL");
  size_t bytes = 0;
  return lat_multiply_sizes(count, lat_element_bytes(type), "count", &bytes);
}

#endif
