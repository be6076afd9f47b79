/* Making and destroying grids. Only collectives over the whole job cost more as it grows, and a
 * split most, since it gathers from every rank. So steps that do not depend on each other share one
 * agreement, and there is no split where the ranks can be named. */
#include "lattice/grid/grid.h"

#include "lattice/collective/signed.h"
#include "lattice/observe/ending.h"
#include "lattice/observe/observe.h"
#include "lattice/request/request.h"
#include "lattice/transport/endpoints.h"

#include <inttypes.h>
#include <pthread.h>
#include <stdlib.h>

lat_status lat_check_communicator(MPI_Comm comm) {
  LAT_TRY(lat_check_mpi_running());
  int is_inter = 0;
  LAT_REQUIRE(comm != MPI_COMM_NULL, "comm is MPI_COMM_NULL");
  MPI_Comm_test_inter(comm, &is_inter);
  LAT_REQUIRE(!is_inter, "comm is an intercommunicator");
  return LAT_OK;
}

lat_status lat_grid_new(const lat_grid_desc *desc, lat_grid **grid) {
  lat_grid *made = *grid = calloc(1, sizeof *made);
  if (!made) return LAT_OUT_OF_MEMORY("a grid");
  made->desc = *desc;
  made->user_comm = made->node.comm = MPI_COMM_NULL;
  for (int use = 0; use < LAT_COMM_COUNT; use++) made->comms[use] = MPI_COMM_NULL;
  lat_pace_init(&made->pace, lat_grid_progress, made);
  return LAT_OK;
}

void lat_grid_release(lat_grid **handle) {
  lat_grid *grid = *handle;
  if (!grid) return;
  *handle = NULL;
  lat_observer_close(grid);
  lat_endpoints_close(grid);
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

lat_status lat_grid_enlist(lat_grid *grid, MPI_Comm comm, const lat_node *node, int part,
                           int rank) {
  lat_status status = LAT_MPI(MPI_Comm_split(comm, part, rank, &grid->comms[LAT_COMM_CONTROL]));
  status = lat_first_failure(status, LAT_MPI(lat_node_divide(node->comm, part, rank, &grid->node)));
  return lat_agree(comm, status, NULL);
}

static lat_status make_communicators(lat_grid *grid) {
  MPI_Comm control = lat_control(grid);
  int periodic[LAT_MAX_DIMS];
  for (int axis = 0; axis < LAT_MAX_DIMS; axis++) periodic[axis] = grid->desc.periodic[axis];
  lat_status status = LAT_MPI(MPI_Cart_create(control, grid->desc.ndims, grid->desc.ranks, periodic,
                                              false, &grid->user_comm));
  int uses = grid->desc.check == LAT_ON ? LAT_COMM_COUNT : LAT_COMM_CHECKSUMS;
  for (int use = LAT_COMM_CONTROL + 1; use < uses; use++)
    status = lat_first_failure(status, LAT_MPI(MPI_Comm_dup(control, &grid->comms[use])));
  return status;
}

/* A grid that was placed has counted them already. */
static lat_status count_nodes(lat_grid *grid) {
  if (grid->node_count) return LAT_OK;
  int leads = grid->node.rank == 0;
  return LAT_MPI(MPI_Allreduce(&leads, &grid->node_count, 1, MPI_INT, MPI_SUM, lat_control(grid)));
}

/* The user's communicator treats errors as the one that it came from does. */
static void inherit_error_handler(MPI_Comm from, MPI_Comm to) {
  MPI_Errhandler handler = MPI_ERRHANDLER_NULL;
  MPI_Comm_get_errhandler(from, &handler);
  MPI_Comm_set_errhandler(to, handler);
  MPI_Errhandler_free(&handler);
}

lat_status lat_grid_open(lat_grid *grid, MPI_Comm users) {
  MPI_Comm control = lat_control(grid);
  MPI_Comm_rank(control, &grid->rank);
  MPI_Comm_size(control, &grid->size);
  LAT_TRY(lat_grid_coords_of(grid, grid->rank, grid->coords));
  lat_status status = make_communicators(grid);
  LAT_TRY(lat_agree(control, lat_first_failure(status, count_nodes(grid)), NULL));
  inherit_error_handler(users, grid->user_comm);

  /* The endpoints ask for most, so the mailboxes then fit in the spare room of their segment. */
  lat_arena_open(&grid->arena, &grid->node, grid->desc.shm == LAT_ON);
  LAT_TRY(lat_endpoints_open(grid));
  LAT_TRY(lat_teams_open(grid));
  return lat_observer_open(grid);
}

/* Open MPI loads its topologies at their first use, and crashes if two threads get there at once.
 */
static lat_status load_topologies(void) {
  static pthread_mutex_t guard = PTHREAD_MUTEX_INITIALIZER;
  static bool loaded;
  int level = MPI_THREAD_SINGLE;
  MPI_Query_thread(&level);
  if (level != MPI_THREAD_MULTIPLE) return LAT_OK;
  MPI_Comm point = MPI_COMM_NULL;
  pthread_mutex_lock(&guard);
  lat_status status =
      loaded ? LAT_OK
             : LAT_MPI(MPI_Cart_create(MPI_COMM_SELF, 1, (int[]){1}, (int[]){0}, false, &point));
  if (point != MPI_COMM_NULL) MPI_Comm_free(&point);
  loaded = status == LAT_OK;
  pthread_mutex_unlock(&guard);
  return status;
}

static lat_status start(const lat_grid_desc *given, lat_grid **grid) {
  LAT_TRY(load_topologies());
  LAT_TRY(lat_hook_finalize());
  LAT_REQUIRE_SET(grid);
  lat_grid_desc desc;
  LAT_TRY(lat_grid_desc_resolve(given, &desc));
  return lat_grid_new(&desc, grid);
}

static lat_status create(MPI_Comm comm, const lat_grid_desc *desc, lat_placement placement,
                         lat_status so_far, lat_grid **grid) {
  /* Not a duplicate, which would take on the user's attributes and hints. */
  MPI_Group all = MPI_GROUP_NULL;
  lat_status status = so_far == LAT_OK ? start(desc, grid) : so_far;
  status = lat_agree(comm, status == LAT_OK ? LAT_MPI(MPI_Comm_group(comm, &all)) : status, NULL);
  if (status == LAT_OK)
    status = lat_agree(comm, LAT_MPI(MPI_Comm_create(comm, all, &(*grid)->comms[LAT_COMM_CONTROL])),
                       NULL);
  if (all != MPI_GROUP_NULL) MPI_Group_free(&all);
  LAT_TRY(status);

  MPI_Comm_set_errhandler(lat_control(*grid), MPI_ERRORS_RETURN);
  LAT_TRY(lat_grid_desc_compare(lat_control(*grid), &(*grid)->desc));
  LAT_TRY(lat_grid_place(*grid, placement));
  return lat_grid_open(*grid, comm);
}

lat_status lat_grid_make(MPI_Comm comm, const lat_grid_desc *desc, lat_placement placement,
                         lat_status so_far, lat_grid **grid) {
  if (grid) *grid = NULL;
  lat_status status = create(comm, desc, placement, so_far, grid);
  if (status != LAT_OK && grid) lat_grid_release(grid);
  return status;
}

lat_status lat_grid_create(MPI_Comm comm, const lat_grid_desc *desc, lat_grid **grid) {
  if (grid) *grid = NULL;
  LAT_TRY(lat_check_communicator(comm));
  return lat_grid_make(comm, desc, LAT_FOR_HALOS, LAT_OK, grid);
}

static lat_status check_idle(const lat_grid *grid) {
  if (grid->live_requests)
    return LAT_FAIL(LAT_ERR_STATE, "the grid has %zu requests in flight or channels not freed",
                    grid->live_requests);
  if (grid->children)
    return LAT_FAIL(LAT_ERR_STATE, "%d objects made from the grid must be destroyed before it",
                    grid->children);
  if (grid->allocations)
    return LAT_FAIL(LAT_ERR_STATE, "memory from lat_alloc must be freed before its grid");
  return LAT_OK;
}

/* MPI might hand a message that is left over to whichever communicator it makes next. */
static lat_status check_messages_received(lat_grid *grid) {
  enum { USERS, COLLECTIVES, KINDS };
  for (lat_status dropped = LAT_OK;; dropped = lat_drop_signed_messages(grid)) {
    int64_t left[KINDS] = {grid->unreceived_messages, grid->collectives->unreceived};
    lat_status status =
        LAT_MPI(MPI_Allreduce(MPI_IN_PLACE, left, KINDS, MPI_INT64_T, MPI_SUM, lat_control(grid)));
    LAT_TRY(lat_agree(lat_control(grid), lat_first_failure(dropped, status), NULL));
    if (left[USERS])
      return LAT_FAIL(LAT_ERR_STATE, "%" PRId64 " messages were sent but not received",
                      left[USERS]);
    if (left[COLLECTIVES] <= 0) return LAT_OK;
  }
}

lat_status lat_grid_destroy(lat_grid **grid) {
  if (!grid || !*grid) return LAT_OK;
  LAT_TRY(lat_grid_agree(*grid, check_idle(*grid), NULL));
  LAT_TRY(check_messages_received(*grid));
  lat_status status = lat_endpoints_drain(*grid);
  lat_grid_release(grid);
  return status;
}
