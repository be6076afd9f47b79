/* Making and destroying grids. */
#include "lattice/grid/grid.h"

#include "lattice/core/request.h"

#include <inttypes.h>
#include <stdlib.h>

void lat_grid_progress(void *grid) {
  int found = 0;
  MPI_Iprobe(MPI_ANY_SOURCE, LAT_TAG_NEVER_SENT, lat_control(grid), &found, MPI_STATUS_IGNORE);
}

lat_status lat_check_communicator(MPI_Comm comm) {
  LAT_TRY(lat_check_mpi_running());
  int is_inter = 0;
  LAT_REQUIRE(comm != MPI_COMM_NULL, "comm is MPI_COMM_NULL");
  MPI_Comm_test_inter(comm, &is_inter);
  LAT_REQUIRE(!is_inter, "comm is an intercommunicator");
  return LAT_OK;
}

static lat_grid *new_grid(const lat_grid_desc *desc) {
  lat_grid *grid = calloc(1, sizeof *grid);
  if (!grid) return NULL;
  grid->desc = *desc;
  grid->user_comm = grid->node.comm = MPI_COMM_NULL;
  for (int use = 0; use < LAT_COMM_COUNT; use++) grid->comms[use] = MPI_COMM_NULL;
  lat_pace_init(&grid->pace, lat_grid_progress, grid);
  return grid;
}

void lat_grid_release(lat_grid **handle) {
  lat_grid *grid = *handle;
  *handle = NULL;
  lat_observer_close(grid);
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
  for (int use = 0; use < (grid->desc.check == LAT_ON ? LAT_COMM_COUNT : LAT_COMM_CHECKSUMS); use++)
    status = lat_first_failure(status, LAT_MPI(MPI_Comm_dup(grid->user_comm, &grid->comms[use])));
  LAT_TRY(lat_agree(ordered, status));

  MPI_Comm_rank(grid->user_comm, &grid->rank);
  MPI_Comm_size(grid->user_comm, &grid->size);
  grid->setup_channel = (lat_sparse_channel){.comm = lat_control(grid), .tag = LAT_TAG_SETUP};
  return lat_grid_coords_of(grid, grid->rank, grid->coords);
}

/* Nodes are found once, before any renumbering, since LATCOMM_NODE_SIZE goes by rank numbers. */
static lat_status split_off_node(lat_grid *grid, int name) {
  lat_node *node = &grid->node;
  LAT_TRY(LAT_MPI(MPI_Comm_split(lat_control(grid), name, 0, &node->comm)));
  MPI_Comm_rank(node->comm, &node->rank);
  MPI_Comm_size(node->comm, &node->size);
  node->members = calloc((size_t)node->size, sizeof(int));
  return node->members ? LAT_OK : LAT_OUT_OF_MEMORY("the list of a node's ranks");
}

static lat_status join_node(lat_grid *grid, int name) {
  MPI_Comm control = lat_control(grid);
  LAT_TRY(lat_agree(control, split_off_node(grid, name)));
  LAT_TRY(lat_agree(control, LAT_MPI(MPI_Allgather(&grid->rank, 1, MPI_INT, grid->node.members, 1,
                                                   MPI_INT, grid->node.comm))));
  int leads = grid->node.rank == 0;
  LAT_TRY(LAT_MPI_TOGETHER(control,
                           MPI_Allreduce(&leads, &grid->node_count, 1, MPI_INT, MPI_SUM, control)));
  lat_arena_open(&grid->arena, &grid->node, grid->desc.shm == LAT_ON);
  return LAT_OK;
}

static lat_status fill(lat_grid *grid, MPI_Comm ordered, int node) {
  LAT_TRY(make_communicators(grid, ordered));
  LAT_TRY(join_node(grid, node));
  LAT_TRY(lat_teams_open(grid));
  LAT_TRY(lat_mailroom_open(grid));
  return lat_observer_open(grid);
}

/* The user's communicator treats errors as the one that it came from does. */
static void inherit_error_handler(MPI_Comm from, MPI_Comm to) {
  MPI_Errhandler handler = MPI_ERRHANDLER_NULL;
  MPI_Comm_get_errhandler(from, &handler);
  MPI_Comm_set_errhandler(to, handler);
  MPI_Errhandler_free(&handler);
}

lat_status lat_grid_build(MPI_Comm comm, const lat_grid_desc *desc, const lat_place *place,
                          MPI_Comm users, lat_grid **grid) {
  MPI_Comm ordered = MPI_COMM_NULL;
  lat_status status = LAT_MPI(MPI_Comm_split(comm, place->part, place->rank, &ordered));
  *grid = new_grid(desc);
  status = lat_agree(comm, *grid ? status : LAT_OUT_OF_MEMORY("a grid"));
  if (status == LAT_OK) status = fill(*grid, ordered, place->node);
  if (ordered != MPI_COMM_NULL) MPI_Comm_free(&ordered);
  if (status == LAT_OK) inherit_error_handler(users, (*grid)->user_comm);
  if (status != LAT_OK && *grid) lat_grid_release(grid);
  return status;
}

static lat_status create(MPI_Comm private, MPI_Comm users, const lat_grid_desc *given,
                         lat_grid **grid) {
  lat_grid_desc desc;
  LAT_TRY(lat_agree(private, grid ? lat_grid_desc_resolve(given, &desc)
                                  : LAT_FAIL(LAT_ERR_ARGUMENT, "grid is NULL")));
  LAT_TRY(lat_grid_desc_compare(private, &desc));
  lat_place place;
  LAT_TRY(lat_find_place(private, &desc, &place));
  return lat_grid_build(private, &desc, &place, users, grid);
}

lat_status lat_grid_create(MPI_Comm comm, const lat_grid_desc *desc, lat_grid **grid) {
  if (grid) *grid = NULL;
  LAT_TRY(lat_check_communicator(comm));
  MPI_Comm private = MPI_COMM_NULL;
  lat_status status = LAT_MPI_TOGETHER(comm, MPI_Comm_dup(comm, &private));
  if (status == LAT_OK) {
    MPI_Comm_set_errhandler(private, MPI_ERRORS_RETURN);
    status = create(private, comm, desc, grid);
  }
  if (private != MPI_COMM_NULL) MPI_Comm_free(&private);
  return status;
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

/* MPI might hand a message that is left over to whichever communicator it makes next. */
static lat_status check_messages_received(const lat_grid *grid) {
  int64_t left = grid->unreceived_messages;
  LAT_TRY(LAT_MPI_TOGETHER(lat_control(grid), MPI_Allreduce(MPI_IN_PLACE, &left, 1, MPI_INT64_T,
                                                            MPI_SUM, lat_control(grid))));
  if (!left) return LAT_OK;
  return LAT_FAIL(LAT_ERR_STATE, "%" PRId64 " messages were sent but not received", left);
}

lat_status lat_grid_destroy(lat_grid **grid) {
  if (!grid || !*grid) return LAT_OK;
  LAT_TRY(lat_grid_agree(*grid, check_idle(*grid)));
  LAT_TRY(check_messages_received(*grid));
  lat_status status = lat_mailroom_drain(*grid);
  lat_grid_release(grid);
  return status;
}
