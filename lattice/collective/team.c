#include "lattice/collective/team.h"

#include "lattice/grid/grid.h"

#include <stdlib.h>

/* The rank of a grid rank in my team along `axis`, or -1 if it is on another line. */
static int team_rank_of(const lat_grid *grid, int axis, int rank) {
  if (axis == LAT_ALL_AXES) return rank;
  int step = 1;
  for (int later = axis + 1; later < grid->desc.ndims; later++) step *= grid->desc.ranks[later];
  int coord = rank / step % grid->desc.ranks[axis];
  return rank - coord * step == grid->rank - grid->coords[axis] * step ? coord : -1;
}

/* Collective over the node. Without shared memory the board is left with this rank alone. */
static lat_status share_board(lat_grid *grid, int axis, lat_ref *refs, lat_board *board,
                              int *members) {
  int neighbours = 0;
  for (int i = 0; i < grid->node.size; i++)
    neighbours += team_rank_of(grid, axis, grid->node.members[i]) >= 0;
  size_t bytes = neighbours > 1 ? lat_board_region_size(board->capacity) : 0;
  void *region = lat_arena_alloc(&grid->arena, bytes, bytes);
  if (!region) return LAT_OK;

  lat_ref mine = lat_arena_ref(&grid->arena, region, 1);
  LAT_TRY(LAT_MPI(MPI_Allgather(&mine, 1, MPI_UINT64_T, refs, 1, MPI_UINT64_T, grid->node.comm)));
  board->size = 0;
  for (int i = 0; i < grid->node.size; i++) {
    int rank = team_rank_of(grid, axis, grid->node.members[i]);
    if (rank < 0) continue;
    if (i == grid->node.rank) board->me = board->size;
    if (members) members[board->size] = rank;
    board->regions[board->size++] = lat_arena_at(&grid->arena, refs[i]);
  }
  return LAT_OK;
}

static lat_status open_board(lat_grid *grid, int axis, size_t capacity, lat_board *board,
                             int **members) {
  size_t most = (size_t)grid->node.size;
  *board = (lat_board){.regions = calloc(most, sizeof(char *)), .size = 1, .capacity = capacity};
  if (members) *members = calloc(most, sizeof(int));
  lat_ref *refs = calloc(most, sizeof *refs);
  bool allocated = board->regions && refs && (!members || *members);
  lat_status status = lat_grid_agree(grid, allocated ? LAT_OK : LAT_OUT_OF_MEMORY("a board"));
  if (status == LAT_OK) {
    if (members) **members = team_rank_of(grid, axis, grid->rank);
    status = lat_grid_agree(grid, share_board(grid, axis, refs, board, members ? *members : NULL));
  }
  free(refs);
  return status;
}

static lat_status find_leaders(lat_team *team) {
  int leads = lat_team_leads(team);
  lat_status status =
      LAT_MPI(MPI_Allreduce(&leads, &team->leader_count, 1, MPI_INT, MPI_SUM, team->comm));
  LAT_TRY(lat_agree(team->comm, status));
  if (!lat_team_spans_nodes(team)) return LAT_OK;
  return LAT_MPI(MPI_Comm_split(team->comm, leads ? 0 : MPI_UNDEFINED, 0, &team->leaders));
}

/* A duplicate where it will do: MPI gathers from every rank for each split. */
static lat_status make_communicator(const lat_grid *grid, int axis, MPI_Comm *comm) {
  if (axis == LAT_ALL_AXES) return LAT_MPI(MPI_Comm_dup(lat_control(grid), comm));
  int keep[LAT_MAX_DIMS] = {0};
  keep[axis] = true;
  return LAT_MPI(MPI_Cart_sub(lat_control(grid), keep, comm));
}

static lat_status open_team(lat_grid *grid, int axis, lat_team *team) {
  *team = (lat_team){.grid = grid,
                     .pace = &grid->pace,
                     .axis = axis,
                     .rank = team_rank_of(grid, axis, grid->rank),
                     .size = axis == LAT_ALL_AXES ? grid->size : grid->desc.ranks[axis],
                     .comm = MPI_COMM_NULL,
                     .board.size = 1,
                     .leader_count = 1,
                     .leaders = MPI_COMM_NULL};
  if (team->size == 1) return LAT_OK;

  LAT_TRY(lat_grid_agree(grid, make_communicator(grid, axis, &team->comm)));
  LAT_TRY(open_board(grid, axis, LAT_TEAM_SLOT_BYTES, &team->board, &team->members));
  return lat_grid_agree(grid, find_leaders(team));
}

static bool is_whole_grid(const lat_grid *grid, int axis) {
  return axis == LAT_ALL_AXES || grid->desc.ranks[axis] == grid->size;
}

lat_status lat_teams_open(lat_grid *grid) {
  LAT_TRY(open_team(grid, LAT_ALL_AXES, &grid->everyone));
  for (int axis = 0; axis < grid->desc.ndims; axis++)
    if (!is_whole_grid(grid, axis)) LAT_TRY(open_team(grid, axis, &grid->lines[axis]));
  if (grid->everyone.board.size < grid->size || grid->size == 1) return LAT_OK;
  return open_board(grid, LAT_ALL_AXES, LAT_PENDING_SUM_BYTES, &grid->pending_sums.board, NULL);
}

/* The boards' regions go with the arena. */
static void close_team(lat_team *team) {
  if (!team->grid) return;
  if (team->leaders != MPI_COMM_NULL) MPI_Comm_free(&team->leaders);
  if (team->comm != MPI_COMM_NULL) MPI_Comm_free(&team->comm);
  free(team->board.regions);
  free(team->members);
  free(team->bundles);
  free(team->node_table);
}

void lat_teams_close(lat_grid *grid) {
  close_team(&grid->everyone);
  for (int axis = 0; axis < LAT_MAX_DIMS; axis++) close_team(&grid->lines[axis]);
  free(grid->pending_sums.board.regions);
}

void lat_describe_member(const lat_waiter *waiter, char *text, size_t size) {
  const lat_team *team = waiter->subject;
  int rank = team->members[waiter->member], source = 0;
  if (team->axis != LAT_ALL_AXES &&
      lat_shifted_ranks(team->grid, team->axis, rank - team->rank, &source, &rank) != LAT_OK)
    return;
  snprintf(text, size, "rank %d", rank);
}

const MPI_Comm *lat_line_along(const lat_grid *grid, int axis) {
  bool is_line = axis >= 0 && axis < grid->desc.ndims && !is_whole_grid(grid, axis);
  return is_line ? &grid->lines[axis].comm : NULL;
}

lat_status lat_find_team(lat_grid *grid, int axis, lat_team **team) {
  LAT_REQUIRE_SET(grid);
  if (axis != LAT_ALL_AXES) LAT_TRY(lat_check_axis(grid, axis));
  *team = is_whole_grid(grid, axis) ? &grid->everyone : &grid->lines[axis];
  return LAT_OK;
}
