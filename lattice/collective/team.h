/* The ranks that take part in a collective: the whole grid, or one line of it along an axis.
 * Those that share memory use a board, and the first of them, their leader, speaks MPI for all. */
#ifndef LAT_TEAM_H
#define LAT_TEAM_H

#include "lattice/core/types.h"
#include "shm/sync/board.h"

#include <latcomm/grid.h>
#include <latcomm/request.h>

#define LAT_TEAM_SLOT_BYTES ((size_t)64 << 10)
#define LAT_KNOWN_ROOTS 32

typedef struct {
  lat_grid *grid; /* NULL until the team is opened */
  lat_pace *pace;
  int axis, rank, size;
  MPI_Comm comm;
  lat_board board; /* of size 1, without regions, for a rank that shares with nobody */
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

/** For a lat_signature: the lines of a grid need not agree with each other on a size. */
const MPI_Comm *lat_line_along(const lat_grid *grid, int axis);

static inline bool lat_team_spans_nodes(const lat_team *team) { return team->leader_count > 1; }
static inline bool lat_team_is_one_board(const lat_team *team) {
  return team->size > 1 && team->board.size == team->size;
}
static inline bool lat_team_leads(const lat_team *team) { return team->board.me == 0; }

/** For a lat_waiter on the board: names the awaited member by its grid rank. */
void lat_describe_member(const lat_waiter *waiter, char *text, size_t size);

/** For waits on the team's board. */
static inline lat_waiter lat_team_waiter(const lat_team *team) {
  return (lat_waiter){.pace = team->pace, .describe = lat_describe_member, .subject = team};
}

/* Among the members of the board, which has more than one. */

/** With a count of 0, a barrier. */
void lat_node_reduce(lat_team *team, void *values, size_t count, size_t size,
                     const lat_combiner *combiner);
void lat_node_broadcast(lat_team *team, void *data, size_t bytes, int root_member);

/** The checks that all reductions share. */
lat_status lat_check_reduction(const void *values, size_t count, lat_type type, lat_op op,
                               const lat_combiner **combiner);

#endif
