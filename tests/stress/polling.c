/* Every call that a program may repeat as it waits keeps the program's own messages moving. */
#include "tests/support/workout.h"

typedef enum { BY_OWN_TEST, BY_TEST, BY_TEST_ALL, BY_TEST_ANY, BY_TEST_SOME, POLL_KINDS } poll_kind;

static bool poll_drill(drill *d, lat_request **request, poll_kind kind) {
  bool done = false;
  size_t index = 0, count = 0;
  switch (kind) {
  case BY_OWN_TEST:
    OK(d->halo       ? lat_halo_test(d->halo, &done)
       : d->transfer ? lat_transfer_test(d->transfer, &done)
                     : lat_channel_test(d->channels[1], &done, NULL));
    break;
  case BY_TEST: OK(lat_test(request, &done, NULL)); break;
  case BY_TEST_ALL: OK(lat_test_all(request, 1, &done, NULL)); break;
  case BY_TEST_ANY: OK(lat_test_any(request, 1, &done, &index, NULL)); break;
  default: OK(lat_test_some(request, 1, &count, &index, NULL));
  }
  return done || count;
}

/* Rank 1 begins only once rank 0's MPI has answered its synchronous send. */
static void poll_past_a_message(drill *d, poll_kind kind) {
  int value = 7;
  if (world_rank == 1) {
    MPI_Recv(NULL, 0, MPI_BYTE, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    MPI_Ssend(&value, 1, MPI_INT, 0, 0, MPI_COMM_WORLD);
    run_drill(d, 1);
    return;
  }
  begin_drill(d);
  lat_request *request = kind == BY_OWN_TEST ? NULL : request_of_drill(d);
  MPI_Request pending = MPI_REQUEST_NULL;
  MPI_Irecv(&value, 1, MPI_INT, 1, 0, MPI_COMM_WORLD, &pending);
  MPI_Send(NULL, 0, MPI_BYTE, 1, 0, MPI_COMM_WORLD);
  for (double end = lat_time() + 60; !poll_drill(d, &request, kind);)
    CHECK(lat_time() < end, "polls of kind %d on drill %d starve the message", kind, d->kind);
  MPI_Wait(&pending, MPI_STATUS_IGNORE);
  finish_drill(d);
}

MPI_TEST(polling, every_test_advances_the_programs_messages, "2") {
  lat_grid *grid = torus_grid(0);
  for (drill_kind kind = 0; kind < DRILL_KINDS; kind++) {
    drill d = open_drill(grid, kind, 8, true, 1);
    bool has_own_test = d.halo || d.transfer || d.channels[1];
    for (poll_kind poll = has_own_test ? BY_OWN_TEST : BY_TEST; poll < POLL_KINDS; poll++)
      poll_past_a_message(&d, poll);
    close_drill(&d);
  }
  OK(lat_grid_destroy(&grid));
}
