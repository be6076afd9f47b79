/* Starting and ending the watch on a grid, and the two things that it prints or refuses. */
#include "lattice/core/bulk.h"
#include "lattice/grid/grid.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#define USUAL_STALL_SECONDS 300

/* MPI calls this when the grid is destroyed or, failing that, as MPI_Finalize begins. */
static int end_run(MPI_Comm self, int key, void *value, void *extra) {
  (void)self, (void)key, (void)extra;
  lat_grid *grid = value;
  grid->observer.hooked = false;
  lat_status status = grid->desc.report == LAT_ON ? lat_grid_report(grid, stderr) : LAT_OK;
  status = lat_first_failure(status, lat_trace_close(grid));
  if (status != LAT_OK && grid->rank == LAT_BOSS)
    fprintf(stderr, "latcomm: %s\n", lat_last_error());
  return MPI_SUCCESS;
}

static lat_status hook_the_end(lat_grid *grid) {
  lat_observer *observer = &grid->observer;
  LAT_TRY(LAT_MPI(MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, end_run, &observer->hook, NULL)));
  observer->hooked = true;
  return LAT_MPI(MPI_Comm_set_attr(MPI_COMM_SELF, observer->hook, grid));
}

lat_status lat_observer_open(lat_grid *grid) {
  lat_observer *observer = &grid->observer;
  const lat_grid_desc *desc = &grid->desc;
  observer->checking = desc->check == LAT_ON;
  observer->guards_collectives = observer->checking || lat_stall_is_set(desc);
  grid->pace.stall_seconds = desc->stall_seconds > 0 ? desc->stall_seconds : USUAL_STALL_SECONDS;
  grid->pace.stalled = lat_report_stall;
  if (desc->trace_folder) {
    grid->desc.trace_folder = observer->trace_folder = strdup(desc->trace_folder);
    LAT_TRY(lat_grid_agree(grid, observer->trace_folder ? LAT_OK : LAT_OUT_OF_MEMORY("a path")));
    LAT_TRY(lat_trace_open(grid));
  }
  return observer->trace || desc->report == LAT_ON ? hook_the_end(grid) : LAT_OK;
}

void lat_observer_close(lat_grid *grid) {
  lat_observer *observer = &grid->observer;
  if (observer->hooked) {
    MPI_Comm_delete_attr(MPI_COMM_SELF, observer->hook);
    MPI_Comm_free_keyval(&observer->hook);
  }
  while (observer->tallies) lat_tally_drop(grid, observer->tallies, false);
  free(observer->trace_folder);
}

void lat_report_stall(void *grid, const lat_waiter *waiter, double seconds) {
  const lat_grid *g = grid;
  char awaited[512] = "the other ranks";
  if (waiter->describe) waiter->describe(waiter, awaited, sizeof awaited);
  fprintf(stderr, "latcomm: rank %d has waited %.3g s in %s for %s; still waiting\n", g->rank,
          seconds, g->observer.call ? g->observer.call : "a collective call", awaited);
}

static char side_of(int up, int ranks, bool periodic) {
  if (up == 0) return '0';
  if (periodic && abs(up) == ranks - abs(up)) return '*';
  bool nearer_round_the_back = periodic && abs(up) > ranks - abs(up);
  return (up > 0) != nearer_round_the_back ? '+' : '-';
}

void lat_direction_of(const lat_grid *grid, int peer, char direction[LAT_MAX_DIMS + 1]) {
  int coords[LAT_MAX_DIMS];
  memset(direction, 0, LAT_MAX_DIMS + 1);
  if (peer == MPI_PROC_NULL || lat_grid_coords_of(grid, peer, coords) != LAT_OK) return;
  for (int axis = 0; axis < grid->desc.ndims; axis++)
    direction[axis] = side_of(coords[axis] - grid->coords[axis], grid->desc.ranks[axis],
                              grid->desc.periodic[axis]);
}

/* `least` holds the least value, and the complement of the greatest. */
static lat_status disagree(const lat_signature *signature, int value, const int64_t least[2]) {
  return LAT_FAIL(LAT_ERR_MISMATCH,
                  "ranks disagree on %s in %s: some give %" PRId64 ", some %" PRId64,
                  signature->names[value], signature->kind, least[0], ~least[1]);
}

lat_status lat_meet(lat_grid *grid, const lat_signature *signature) {
  enum { KIND, FIRST_VALUE, FAILED = FIRST_VALUE + 4, COUNT };
  LAT_TRY(lat_check_mpi_running()); /* a destroy may come after MPI_Finalize */
  int64_t least[COUNT][2] = {[KIND] = {lat_digest(0, signature->kind, strlen(signature->kind))},
                             [FAILED] = {signature->status != LAT_OK}};
  for (int i = FIRST_VALUE; i < FAILED; i++) least[i][0] = signature->values[i - FIRST_VALUE];
  for (int i = 0; i < COUNT; i++) least[i][1] = ~least[i][0];
  MPI_Request request = MPI_REQUEST_NULL;
  LAT_TRY(LAT_MPI(MPI_Iallreduce(MPI_IN_PLACE, least, 2 * COUNT, MPI_INT64_T, MPI_MIN,
                                 lat_control(grid), &request)));
  LAT_TRY(lat_wait_for_mpi(&request, 1, &(lat_waiter){.pace = &grid->pace}));

  if (least[KIND][0] != ~least[KIND][1])
    return LAT_FAIL(LAT_ERR_MISMATCH, "ranks are in different collective calls: rank %d is in %s",
                    grid->rank, signature->kind);
  for (int i = FIRST_VALUE + 1; i < FAILED; i++)
    if (least[i][0] != ~least[i][1]) return disagree(signature, i - FIRST_VALUE, least[i]);
  bool differs = least[FIRST_VALUE][0] != ~least[FIRST_VALUE][1];
  if (differs && !signature->line) return disagree(signature, 0, least[FIRST_VALUE]);
  if (~least[FAILED][1]) return lat_agree(lat_control(grid), signature->status);
  if (!differs) return LAT_OK;
  return lat_agree(lat_control(grid), *signature->line == MPI_COMM_NULL
                                          ? LAT_OK
                                          : lat_same_value(*signature->line, signature->names[0],
                                                           signature->values[0]));
}
