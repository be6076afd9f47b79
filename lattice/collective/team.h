/* A team is the ranks that take part in a collective: the whole grid, or one line of it along an
 * axis. Its ranks on one node are the "members" of a mailbox in shared memory (shm/sync/mailbox.h).
 * The first member is their "leader", and calls MPI for all of them. */
#ifndef LAT_TEAM_H
#define LAT_TEAM_H

#include "lattice/collective/envelope.h"
#include "lattice/collective/intranode/nonblocking.h"
#include "lattice/collective/signature.h"
#include "lattice/context/context.h"
#include "lattice/transport/tuner.h"

#include <latcomm/grid.h>
#include <latcomm/request.h>

#define LAT_TIMED_SIZES 12

typedef struct lat_team lat_team;
typedef struct lat_signed_message lat_signed_message;

/** The message that a rank sends when it stops its collectives; see signed.h. */
typedef struct {
  uint64_t first_missed; /* the first call that its sender will not make; 0 for no alarm */
  char reason[LAT_REASON_BYTES];
} lat_alarm;

/** Ranks of a team that trade a collective's messages through MPI. Zeroed on other ranks. */
typedef struct {
  const lat_team *team;
  MPI_Comm comm;
  int rank, size;
  lat_alarm alarm; /* the earliest that has been heard */
} lat_mpi_group;

struct lat_team {
  lat_grid *grid; /* NULL until the team is opened */
  int axis, rank, size;
  MPI_Comm comm;
  lat_mailbox mailbox; /* of size 1, without members, for a rank that shares with nobody */
  int *members;        /* the team ranks in the mailbox, ascending */
  lat_tree trees[LAT_ORDER_COUNT];
  int leader_count;
  bool nodes_interleave; /* the ranks of some node are not consecutive */

  /* If there are several leaders. */
  lat_mpi_group leaders;
  lat_mpi_group ranks;    /* all ranks, for scans; only in the whole grid's team */
  lat_numbered_call call; /* the latest */

  /* Choose between the mailbox and MPI for all-to-alls on one node, with one tuner for each
   * doubling of the block's size beyond a slot's. They are in the same state on all ranks. */
  lat_tuner tuners[LAT_TIMED_SIZES];

  /* For all-to-alls of small blocks, made by the first that needs them. */
  size_t bundle_block_bytes;
  char *bundles;
  int *node_table;
};

typedef struct {
  char *data;
  size_t bytes;
} lat_scratch;

/** Non-blocking sums on a grid of one node. */
typedef struct {
  lat_mailbox mailboxes[LAT_NONBLOCKING_MAILBOXES];
  lat_request *unread[LAT_MOST_IN_FLIGHT]; /* the unfinished ones, indexed by mailbox round */
} lat_pending_sums;

struct lat_collectives {
  lat_team everyone, lines[LAT_MAX_DIMS];
  lat_pending_sums pending_sums;
  lat_scratch spare_copy; /* for the values of a long non-blocking sum */
  lat_call_order calls;

  /* Used only if the grid has several leaders. */
  lat_signed_message *inbox, *outbox;
  int64_t unreceived; /* the messages of signed.h that were sent from here, less those received */
  lat_envelope_types envelopes;
  size_t extra_gather_room; /* see keep_room_for in gather.c; the same on all ranks */
};

/** Collective, and fails together. Close them even then. */
lat_status lat_teams_open(lat_grid *grid);
void lat_teams_close(lat_grid *grid);

/** The team along `axis`, or of LAT_ALL_AXES. */
lat_status lat_find_team(lat_grid *grid, int axis, lat_team **team);

/** This rank's line, for a call along a valid axis that does not span the whole grid; else NULL. */
const lat_team *lat_line_of_call(const lat_grid *grid, lat_signature call);

int lat_grid_rank_of_member(const lat_team *team, int member);

static inline bool lat_team_shares(const lat_team *team) { return team->mailbox.size > 1; }
static inline bool lat_team_spans_nodes(const lat_team *team) { return team->leader_count > 1; }
static inline bool lat_team_is_one_mailbox(const lat_team *team) {
  return team->size > 1 && team->mailbox.size == team->size;
}
static inline bool lat_team_leads(const lat_team *team) { return team->mailbox.me == 0; }

/* Steps within a call that has begun. */

/** A reduction over the whole team, of one element or more. */
lat_status lat_team_reduce(lat_team *team, void *values, size_t count, const lat_reducer *reducer);

/** Waits until all members are in this call. */
lat_status lat_node_check_in(lat_team *team);

/** The same for the whole team. It comes before a step in which all call MPI, where a mismatch
 * would go unnoticed. */
lat_status lat_team_check_in(lat_team *team);

/** Hands the leader's result to the other members or, if its `status` is a failure, that. */
lat_status lat_node_share_result(lat_team *team, void *data, size_t bytes, lat_status status);

/** Prefixes the last error message with this rank's number, before it is handed to other ranks. */
void lat_sign_failure(const lat_team *team);

/** The checks that all reductions share. */
static inline lat_status lat_check_reduction(const void *values, size_t count, lat_type type,
                                             lat_op op) {
  const lat_combiner *combiner = NULL;
  LAT_TRY(lat_find_combiner(type, op, &combiner));
  LAT_REQUIRE(values || !count, "values is NULL");
  size_t bytes = 0;
  return lat_multiply_sizes(count, lat_element_bytes(type), "count", &bytes);
}

#endif
