/* Making and destroying grids. */
#include "lattice/grid/grid.h"

#include "lattice/core/request.h"

#include <stdlib.h>

void lat_grid_progress(void *grid) {
  int found = 0;
  MPI_Iprobe(MPI_ANY_SOURCE, LAT_TAG_NEVER_SENT, lat_control(grid), &found, MPI_STATUS_IGNORE);
}

static lat_status check_communicator(MPI_Comm comm) {
  int started = 0, ended = 0, is_inter = 0;
  MPI_Initialized(&started);
  MPI_Finalized(&ended);
  if (!started || ended) return LAT_FAIL(LAT_ERR_STATE, "MPI is not running: call MPI_Init first");
  LAT_REQUIRE(comm != MPI_COMM_NULL, "comm is MPI_COMM_NULL");
  MPI_Comm_test_inter(comm, &is_inter);
  LAT_REQUIRE(!is_inter, "comm is an intercommunicator");
  return LAT_OK;
}

static lat_grid *new_grid(void) {
  lat_grid *grid = calloc(1, sizeof *grid);
  if (!grid) return NULL;
  grid->user_comm = grid->node.comm = MPI_COMM_NULL;
  for (int use = 0; use < LAT_COMM_COUNT; use++) grid->comms[use] = MPI_COMM_NULL;
  lat_pace_init(&grid->pace, lat_grid_progress, grid);
  return grid;
}

/* Collective, also for a grid that is half made. */
static void release(lat_grid *grid) {
  lat_mailroom_close(grid);
  lat_teams_close(grid);
  lat_arena_close(&grid->arena);
  lat_node_release(&grid->node);
  lat_requests_release(grid);
  lat_mpi_ops_release(&grid->mpi_ops);
  for (int use = 0; use < LAT_COMM_COUNT; use++)
    if (grid->comms[use] != MPI_COMM_NULL) MPI_Comm_free(&grid->comms[use]);
  if (grid->user_comm != MPI_COMM_NULL) MPI_Comm_free(&grid->user_comm);
  free(grid);
}

static lat_status make_communicators(lat_grid *grid, MPI_Comm ordered) {
  int periodic[LAT_MAX_DIMS];
  for (int axis = 0; axis < LAT_MAX_DIMS; axis++) periodic[axis] = grid->desc.periodic[axis];
  LAT_TRY(lat_agree(ordered, LAT_MPI(MPI_Cart_create(ordered, grid->desc.ndims, grid->desc.ranks,
                                                     periodic, false, &grid->user_comm))));
  lat_status status = LAT_OK;
  for (int use = 0; use < LAT_COMM_COUNT; use++)
    status = lat_first_failure(status, LAT_MPI(MPI_Comm_dup(grid->user_comm, &grid->comms[use])));
  LAT_TRY(lat_agree(ordered, status));

  MPI_Comm_rank(grid->user_comm, &grid->rank);
  grid->setup_channel = (lat_sparse_channel){.comm = lat_control(grid), .tag = LAT_TAG_SETUP};
  return lat_grid_coords_of(grid, grid->rank, grid->coords);
}

static lat_status join_node(lat_grid *grid) {
  MPI_Comm control = lat_control(grid);
  LAT_TRY(
      lat_agree(control, LAT_MPI(lat_node_discover(control, grid->desc.node_size, &grid->node))));
  int leads = grid->node.rank == 0;
  LAT_TRY(LAT_MPI(MPI_Allreduce(&leads, &grid->node_count, 1, MPI_INT, MPI_SUM, control)));
  lat_arena_open(&grid->arena, &grid->node, grid->desc.shm == LAT_SHM_ON);
  return LAT_OK;
}

static lat_status build(lat_grid *grid, MPI_Comm comm) {
  MPI_Comm_size(comm, &grid->size);
  LAT_TRY(lat_grid_desc_compare(comm, &grid->desc));
  LAT_TRY(lat_choose_ranks(&grid->desc, grid->size));
  LAT_TRY(make_communicators(grid, comm));
  LAT_TRY(join_node(grid));
  LAT_TRY(lat_teams_open(grid));
  return lat_mailroom_open(grid);
}

/* The user's communicator treats errors as the one that it came from does. */
static void inherit_error_handler(MPI_Comm from, MPI_Comm to) {
  MPI_Errhandler handler = MPI_ERRHANDLER_NULL;
  MPI_Comm_get_errhandler(from, &handler);
  MPI_Comm_set_errhandler(to, handler);
  MPI_Errhandler_free(&handler);
}

static lat_status start(const lat_grid_desc *desc, lat_grid **grid, lat_grid **made) {
  LAT_REQUIRE_SET(grid);
  *made = new_grid();
  if (!*made) return LAT_OUT_OF_MEMORY("a grid");
  return lat_grid_desc_resolve(desc, &(*made)->desc);
}

lat_status lat_grid_create(MPI_Comm comm, const lat_grid_desc *desc, lat_grid **grid) {
  if (grid) *grid = NULL;
  LAT_TRY(check_communicator(comm));
  MPI_Comm private = MPI_COMM_NULL;
  lat_status status = LAT_MPI(MPI_Comm_dup(comm, &private));
  if (private == MPI_COMM_NULL) return status;
  MPI_Comm_set_errhandler(private, MPI_ERRORS_RETURN);

  lat_grid *made = NULL;
  status = lat_agree(private, status == LAT_OK ? start(desc, grid, &made) : status);
  if (status == LAT_OK) status = build(made, private);
  MPI_Comm_free(&private);
  if (status != LAT_OK) {
    if (made) release(made);
    return status;
  }
  inherit_error_handler(comm, made->user_comm);
  *grid = made;
  return LAT_OK;
}

static lat_status check_idle(const lat_grid *grid) {
  if (grid->live_requests)
    return LAT_FAIL(LAT_ERR_STATE, "the grid has %zu requests in flight", grid->live_requests);
  if (grid->children)
    return LAT_FAIL(LAT_ERR_STATE, "%d objects made from the grid must be destroyed before it",
                    grid->children);
  if (grid->allocations)
    return LAT_FAIL(LAT_ERR_STATE, "memory from lat_alloc must be freed before its grid");
  return LAT_OK;
}

lat_status lat_grid_destroy(lat_grid **grid) {
  if (!grid || !*grid) return LAT_OK;
  LAT_TRY(lat_grid_agree(*grid, check_idle(*grid)));
  lat_status status = lat_mailroom_drain(*grid);
  release(*grid);
  *grid = NULL;
  return status;
}
