/* The library leaves the program's own state alone. */
#include "tests/support/workout.h"

#include <sched.h>
#include <signal.h>

MPI_TEST(guest, a_pending_wildcard_gets_only_the_programs_own_message, "2") {
  lat_grid *grid = NULL;
  int got[2] = {0, 0}, done = 0;
  MPI_Request requests[2];
  MPI_Irecv(&got[0], 1, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_WORLD, &requests[0]);
  grid = torus_grid(0);
  MPI_Comm comms[2] = {MPI_COMM_WORLD, lat_grid_comm(grid)};
  MPI_Irecv(&got[1], 1, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, comms[1], &requests[1]);
  work_out(grid, 2);
  work_out(grid, 300000);
  MPI_Testany(2, requests, &(int){0}, &done, MPI_STATUS_IGNORE);
  cr_assert_not(done);

  MPI_Barrier(MPI_COMM_WORLD);
  for (int i = 0; i < 2; i++) MPI_Send(&(int){7 + i}, 1, MPI_INT, 1 - world_rank, 0, comms[i]);
  MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
  cr_assert(got[0] == 7 && got[1] == 8);
  OK(lat_grid_destroy(&grid));
}

MPI_TEST_ONCE(guest, affinity_signal_handlers_and_error_handlers_stay_as_they_were, "2") {
  cpu_set_t cpus[2];
  struct sigaction actions[2][NSIG] = {0};
  MPI_Errhandler handlers[2];
  lat_grid *grid = NULL;
  for (int after = 0; after < 2; after++) {
    if (after) work_out(grid = torus_grid(0), 20000);
    sched_getaffinity(0, sizeof *cpus, &cpus[after]);
    for (int number = 1; number < NSIG; number++) sigaction(number, NULL, &actions[after][number]);
    MPI_Comm_get_errhandler(MPI_COMM_WORLD, &handlers[after]);
  }
  cr_assert(CPU_EQUAL(&cpus[0], &cpus[1]) && handlers[0] == handlers[1]);
  for (int number = 1; number < NSIG; number++)
    CHECK(actions[0][number].sa_handler == actions[1][number].sa_handler, "signal %d", number);
  for (int i = 0; i < 2; i++) MPI_Errhandler_free(&handlers[i]);
  OK(lat_grid_destroy(&grid));
}
