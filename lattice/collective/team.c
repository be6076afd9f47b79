/* Opens and closes a grid's teams. All are opened in the same collective steps, so the number of
 * agreements does not grow with the number of axes. */
#include "lattice/collective/team.h"

#include "lattice/collective/signed.h"
#include "lattice/context/context.h"
#include "shm/topology/locality.h"

#include <stdio.h>
#include <stdlib.h>

enum { MOST_TEAMS = 1 + LAT_MAX_DIMS, MOST_MAILBOXES = MOST_TEAMS + LAT_NONBLOCKING_MAILBOXES };

/* What each rank tells its node. */
typedef struct {
  lat_ref mailboxes[MOST_MAILBOXES], log;
  lat_locality locality;
} introduction;

/* The teams of more than one rank, and what they need only while they are opened. */
typedef struct {
  int team_count, mailbox_count;
  lat_team *teams[MOST_TEAMS];
  MPI_Group lines[MOST_TEAMS];
  lat_mailbox *mailboxes[MOST_MAILBOXES]; /* the teams', then perhaps those of the pending sums */
  introduction *introductions;            /* by node rank */
  lat_locality *localities;               /* room for those of one team */
} opening;

static bool is_whole_grid(const lat_grid *grid, int axis) {
  return axis == LAT_ALL_AXES || grid->desc.ranks[axis] == grid->size;
}

/* The difference between the grid ranks of neighbours along the axis. */
static int rank_step(const lat_grid *grid, int axis) {
  int step = 1;
  for (int later = axis + 1; later < grid->desc.ndims; later++) step *= grid->desc.ranks[later];
  return step;
}

static int grid_rank_of(const lat_team *team, int team_rank) {
  if (team->axis == LAT_ALL_AXES) return team_rank;
  return team->grid->rank + (team_rank - team->rank) * rank_step(team->grid, team->axis);
}

/* -1 for a rank on another line. */
static int team_rank_of(const lat_team *team, int grid_rank) {
  if (team->axis == LAT_ALL_AXES) return grid_rank;
  int coord = grid_rank / rank_step(team->grid, team->axis) % team->size;
  return grid_rank_of(team, coord) == grid_rank ? coord : -1;
}

static int members_on_node(const lat_team *team) {
  const lat_node *node = &team->grid->node;
  int count = 1;
  for (int i = 0; i < node->size; i++)
    if (i != node->rank && team_rank_of(team, node->members[i]) >= 0) count++;
  return count;
}

static void describe_member(const lat_waiter *waiter, char *text, size_t size) {
  snprintf(text, size, "rank %d", lat_grid_rank_of_member(waiter->subject, waiter->member));
}

static lat_status add_mailbox(opening *o, const lat_team *team, size_t capacity,
                              lat_mailbox *mailbox) {
  lat_mailbox_member *members = calloc((size_t)members_on_node(team), sizeof *members);
  *mailbox = (lat_mailbox){
      .members = members, .size = 1, .slot_size = lat_slot_size(capacity), .trees = team->trees};
  mailbox->waiter = (lat_waiter){&team->grid->pace, .describe = describe_member, .subject = team};
  o->mailboxes[o->mailbox_count++] = mailbox;
  return members ? LAT_OK : LAT_OUT_OF_MEMORY("a mailbox");
}

static lat_status name_line(const lat_team *team, MPI_Group *line) {
  int range[1][3] = {{grid_rank_of(team, 0), grid_rank_of(team, team->size - 1),
                      rank_step(team->grid, team->axis)}};
  MPI_Group all = MPI_GROUP_NULL;
  LAT_TRY(LAT_MPI(MPI_Comm_group(lat_control(team->grid), &all)));
  lat_status status = LAT_MPI(MPI_Group_range_incl(all, 1, range, line));
  MPI_Group_free(&all);
  return status;
}

static lat_status add_team(opening *o, lat_grid *grid, int axis, lat_team *team) {
  bool all = axis == LAT_ALL_AXES;
  *team = (lat_team){.grid = grid,
                     .axis = axis,
                     .rank = all ? grid->rank : grid->coords[axis],
                     .size = all ? grid->size : grid->desc.ranks[axis],
                     .comm = MPI_COMM_NULL,
                     .mailbox.size = 1,
                     .leader_count = 1,
                     .leaders.comm = MPI_COMM_NULL};
  if (team->size == 1) return LAT_OK;

  MPI_Group *line = &o->lines[o->team_count];
  *line = MPI_GROUP_NULL;
  o->teams[o->team_count++] = team;
  team->members = calloc((size_t)members_on_node(team), sizeof(int));
  if (!team->members) return LAT_OUT_OF_MEMORY("a team");
  team->members[0] = team->rank;
  LAT_TRY(add_mailbox(o, team, LAT_MAILBOX_BYTES, &team->mailbox));
  return all ? LAT_OK : name_line(team, line);
}

/* Local. */
static lat_status prepare(opening *o, lat_grid *grid) {
  grid->collectives = calloc(1, sizeof *grid->collectives);
  if (!grid->collectives) return LAT_OUT_OF_MEMORY("the collectives");
  LAT_TRY(add_team(o, grid, LAT_ALL_AXES, &grid->collectives->everyone));
  for (int axis = 0; axis < grid->desc.ndims; axis++)
    if (!is_whole_grid(grid, axis))
      LAT_TRY(add_team(o, grid, axis, &grid->collectives->lines[axis]));
  int sum_mailboxes = grid->node_count > 1 || grid->size == 1 ? 0
                      : grid->size <= LAT_TREE_RADIX          ? 1
                                                              : LAT_NONBLOCKING_MAILBOXES;
  for (int i = 0; i < sum_mailboxes; i++)
    LAT_TRY(add_mailbox(o, &grid->collectives->everyone, lat_nonblocking_bytes(grid->size),
                        &grid->collectives->pending_sums.mailboxes[i]));
  o->introductions = calloc((size_t)grid->node.size, sizeof *o->introductions);
  o->localities = calloc((size_t)grid->node.size, sizeof *o->localities);
  return o->introductions && o->localities ? LAT_OK : LAT_OUT_OF_MEMORY("a mailbox");
}

static lat_team *team_of_mailbox(const opening *o, int mailbox) {
  return o->teams[mailbox < o->team_count ? mailbox : 0];
}

static lat_status list_members(const opening *o, int index) {
  lat_team *team = team_of_mailbox(o, index);
  const lat_grid *grid = team->grid;
  lat_mailbox *mailbox = o->mailboxes[index];
  mailbox->size = 0;
  for (int i = 0; i < grid->node.size; i++) {
    int rank = team_rank_of(team, grid->node.members[i]);
    if (rank < 0) continue;
    if (i == grid->node.rank) mailbox->me = mailbox->size;
    team->members[mailbox->size] = rank;
    const introduction *theirs = &o->introductions[i];
    o->localities[mailbox->size] = theirs->locality;
    mailbox->members[mailbox->size++] =
        (lat_mailbox_member){lat_arena_at(&grid->arena, theirs->mailboxes[index]),
                             .log = (lat_call_log *)lat_arena_at(&grid->arena, theirs->log)};
  }
  for (lat_tree_order order = 0; order < LAT_ORDER_COUNT && mailbox == &team->mailbox; order++)
    if (!lat_tree_make(&team->trees[order], order, o->localities, mailbox->size, mailbox->me))
      return LAT_OUT_OF_MEMORY("a mailbox");
  return LAT_OK;
}

/* Collective over the node. Without shared memory each mailbox is left with this rank alone. */
static lat_status share_mailboxes(const opening *o, lat_grid *grid) {
  size_t starts[MOST_MAILBOXES + 1] = {0};
  for (int i = 0; i < o->mailbox_count; i++) {
    bool has_company = members_on_node(team_of_mailbox(o, i)) > 1;
    starts[i + 1] = starts[i] + (has_company ? LAT_MAILBOX_DEPTH * o->mailboxes[i]->slot_size : 0);
  }
  size_t log_start = starts[o->mailbox_count];
  size_t bytes = log_start ? log_start + lat_round_up(sizeof(lat_call_log), LAT_LINE_PAIR) : 0;
  char *memory = lat_arena_alloc_sparse(&grid->arena, bytes, bytes);
  if (!memory) return LAT_OK;

  introduction mine = {.log = lat_arena_ref(&grid->arena, memory + log_start, 1)};
  if (grid->node.size > LAT_TREE_RADIX) mine.locality = lat_locality_of_thread();
  if (bytes) grid->collectives->calls.log = (lat_call_log *)(memory + log_start);
  for (int i = 0; i < o->mailbox_count; i++)
    if (starts[i + 1] > starts[i])
      mine.mailboxes[i] = lat_arena_ref(&grid->arena, memory + starts[i], 1);
  LAT_TRY(LAT_MPI(MPI_Allgather(&mine, sizeof mine, MPI_BYTE, o->introductions, sizeof mine,
                                MPI_BYTE, grid->node.comm)));
  for (int i = 0; i < o->mailbox_count; i++)
    if (mine.mailboxes[i]) LAT_TRY(list_members(o, i));
  return LAT_OK;
}

static lat_status make_communicator(lat_team *team, MPI_Group line) {
  MPI_Comm control = lat_control(team->grid);
  if (team->axis == LAT_ALL_AXES) return LAT_MPI(MPI_Comm_dup(control, &team->comm));
  LAT_TRY(LAT_MPI(MPI_Comm_create(control, line, &team->comm)));
  /* MPICH passes the handler on to a duplicate or a split, but not to this. */
  return LAT_MPI(MPI_Comm_set_errhandler(team->comm, MPI_ERRORS_RETURN));
}

static lat_status connect_teams(const opening *o, lat_grid *grid) {
  lat_status status = share_mailboxes(o, grid);
  for (int i = 0; i < o->team_count; i++)
    status = lat_first_failure(status, make_communicator(o->teams[i], o->lines[i]));
  return status;
}

static void form_group(lat_mpi_group *group, const lat_team *team, MPI_Comm comm) {
  *group = (lat_mpi_group){.team = team, .comm = comm};
  if (comm == MPI_COMM_NULL) return;
  MPI_Comm_rank(comm, &group->rank);
  MPI_Comm_size(comm, &group->size);
}

static void release_envelopes(lat_grid *grid) {
  lat_envelope_types_release(&grid->collectives->envelopes);
}

static lat_status prepare_messages(lat_grid *grid) {
  lat_team *everyone = &grid->collectives->everyone;
  if (!lat_team_spans_nodes(everyone)) return LAT_OK;
  form_group(&everyone->ranks, everyone, everyone->comm);
  grid->questioned = lat_answer_questions;
  grid->finalizing = release_envelopes;
  LAT_TRY(lat_signed_open(grid));
  return lat_envelope_types_make(&grid->collectives->envelopes);
}

static lat_status find_leaders(const opening *o, lat_grid *grid) {
  lat_status status = LAT_OK;
  for (int i = 0; i < o->team_count; i++) {
    lat_team *team = o->teams[i];
    if (lat_team_is_one_mailbox(team)) continue;
    int leads = lat_team_leads(team), members = team->mailbox.size;
    int counts[2] = {leads, team->members[members - 1] - team->members[0] >= members};
    lat_keep_failure(&status,
                     LAT_MPI(MPI_Allreduce(MPI_IN_PLACE, counts, 2, MPI_INT, MPI_SUM, team->comm)));
    team->leader_count = counts[0];
    team->nodes_interleave = counts[1] > 0;
    MPI_Comm leaders = MPI_COMM_NULL;
    lat_keep_failure(&status,
                     LAT_MPI(MPI_Comm_split(team->comm, leads ? 0 : MPI_UNDEFINED, 0, &leaders)));
    form_group(&team->leaders, team, leaders);
  }
  return status == LAT_OK ? prepare_messages(grid) : status;
}

lat_status lat_teams_open(lat_grid *grid) {
  opening o = {0};
  lat_status status = lat_grid_agree(grid, prepare(&o, grid), NULL);
  if (status == LAT_OK) status = lat_grid_agree(grid, connect_teams(&o, grid), NULL);
  if (status == LAT_OK) status = lat_grid_agree(grid, find_leaders(&o, grid), NULL);
  for (int i = 0; i < o.team_count; i++)
    if (o.lines[i] != MPI_GROUP_NULL) MPI_Group_free(&o.lines[i]);
  free(o.introductions);
  free(o.localities);
  if (status == LAT_OK) grid->before_agreement = lat_begin_agreement;
  return status;
}

/* The mailboxes' regions go with the arena. */
static void close_team(lat_team *team) {
  if (!team->grid) return;
  if (team->leaders.comm != MPI_COMM_NULL) MPI_Comm_free(&team->leaders.comm);
  if (team->comm != MPI_COMM_NULL) MPI_Comm_free(&team->comm);
  free(team->mailbox.members);
  for (int order = 0; order < LAT_ORDER_COUNT; order++) lat_tree_free(&team->trees[order]);
  free(team->members);
  free(team->bundles);
  free(team->node_table);
}

void lat_teams_close(lat_grid *grid) {
  if (!grid->collectives) return;
  close_team(&grid->collectives->everyone);
  for (int axis = 0; axis < LAT_MAX_DIMS; axis++) close_team(&grid->collectives->lines[axis]);
  for (int i = 0; i < LAT_NONBLOCKING_MAILBOXES; i++)
    free(grid->collectives->pending_sums.mailboxes[i].members);
  free(grid->collectives->spare_copy.data);
  free(grid->collectives->inbox);
  free(grid->collectives->outbox);
  release_envelopes(grid);
  free(grid->collectives);
}

int lat_grid_rank_of_member(const lat_team *team, int member) {
  return grid_rank_of(team, team->members[member]);
}

const lat_team *lat_line_of_call(const lat_grid *grid, lat_signature call) {
  bool has_axis = call.kind == LAT_CALL_REDUCTION || call.kind == LAT_CALL_ALL_TO_ALL;
  bool is_line =
      has_axis && call.axis >= 0 && call.axis < grid->desc.ndims && !is_whole_grid(grid, call.axis);
  return is_line ? &grid->collectives->lines[call.axis] : NULL;
}

lat_status lat_find_team(lat_grid *grid, int axis, lat_team **team) {
  LAT_REQUIRE_SET(grid);
  if (axis != LAT_ALL_AXES) LAT_TRY(lat_check_axis(grid, axis));
  *team =
      is_whole_grid(grid, axis) ? &grid->collectives->everyone : &grid->collectives->lines[axis];
  return LAT_OK;
}
