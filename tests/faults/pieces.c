/* What a link gives to MPI when it sends pieces, counted through PMPI. */
#include "lattice/links/links.h"
#include "tests/faults/shim.h"
#include "tests/support/harness.h"

enum { BYTES = 100000, PIECES = 13 };

static lat_grid *open_grid(lat_switch tune) {
  lat_grid *grid = NULL;
  OK(lat_grid_create(MPI_COMM_WORLD, &(lat_grid_desc){1, .shm = LAT_OFF, .tune = tune}, &grid));
  return grid;
}

static lat_links *link_pair(lat_grid *grid, size_t send_bytes, size_t recv_bytes) {
  lat_links *links = NULL;
  lat_link spec = {1 - world_rank, send_bytes, recv_bytes, 0, 0};
  OK(lat_links_create(grid, &(lat_links_desc){.links = &spec, .link_count = 1}, &links));
  return links;
}

MPI_TEST_ONCE(pieces, a_trial_sends_each_way_and_then_the_notices_stop, "2") {
  lat_grid *grid = open_grid(LAT_ON);
  lat_links *links = link_pair(grid, BYTES, BYTES);
  int rounds_with[PIECES + 2] = {0};
  long settled = 0;
  for (int round = 0; round < 64; round++) {
    shim.sends = 0;
    OK(lat_links_begin(links));
    fill_pattern(lat_links_send_buffer(links, 0), BYTES, round + world_rank);
    OK(lat_links_post(links, 0));
    OK(lat_links_complete(links));
    cr_assert(has_pattern(lat_links_recv_buffer(links, 0), BYTES, round + 1 - world_rank));
    cr_assert_leq(shim.sends, PIECES + 1);
    rounds_with[shim.sends]++;
    if (round == LAT_TRIAL_ROUNDS(LAT_MOST_WAYS)) settled = shim.sends;
    if (settled) cr_assert_eq(shim.sends, settled, "round %d", round);
  }
  /* Only a batch's last round has a notice. */
  cr_assert(rounds_with[1] >= 2 && rounds_with[PIECES] >= 2);
  cr_assert(rounds_with[1 + 1] && rounds_with[PIECES + 1]);
  OK(lat_links_destroy(&links));
  OK(lat_grid_destroy(&grid));
}

/* Gives the messages in each of the first 60 rounds of a link between nodes. */
static long early_messages(double latency, size_t pieces) {
  lat_grid *grid = NULL;
  OK(lat_grid_create(MPI_COMM_WORLD, &(lat_grid_desc){1, .node_size = 1}, &grid));
  double measured[2] = {grid->protocols->latency, -grid->protocols->latency};
  MPI_Allreduce(MPI_IN_PLACE, measured, 2, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
  cr_assert(measured[0] > 0 && measured[0] == -measured[1]);
  grid->protocols->latency = latency;
  size_t bytes = pieces * grid->protocols->piece_bytes;
  lat_links *links = link_pair(grid, bytes, bytes);
  long first = 0;
  for (int round = 0; round < 60; round++) {
    shim.sends = round ? 0 : -1; /* the first has a notice */
    OK(lat_links_begin(links));
    OK(lat_links_post(links, 0));
    OK(lat_links_complete(links));
    if (!round) first = shim.sends;
    cr_assert_eq(shim.sends, first, "round %d", round);
  }
  OK(lat_links_destroy(&links));
  OK(lat_grid_destroy(&grid));
  return first;
}

MPI_TEST_ONCE(pieces, a_new_link_starts_with_as_many_as_the_latency_is_worth, "2") {
  cr_assert_eq(early_messages(1e-6, 3), 3);
  cr_assert_eq(early_messages(1e-6, 12), 1);
  cr_assert_eq(early_messages(5e-4, 12), 12);
}

/* Whether a send from rank 0 to rank 1 ends before its receive is posted. */
static bool is_eager(size_t bytes) {
  static char data[1 << 17];
  MPI_Request request = MPI_REQUEST_NULL;
  int done = 0;
  if (world_rank == 0) MPI_Isend(data, (int)bytes, MPI_BYTE, 1, 0, MPI_COMM_WORLD, &request);
  for (int i = 0; i < 20; i++) MPI_Barrier(MPI_COMM_WORLD);
  MPI_Test(&request, &done, MPI_STATUS_IGNORE);
  MPI_Bcast(&done, 1, MPI_INT, 0, MPI_COMM_WORLD);
  if (world_rank == 1)
    MPI_Recv(data, (int)bytes, MPI_BYTE, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
  return done;
}

MPI_TEST_ONCE(pieces, their_size_is_just_under_the_eager_limit_of_this_mpi, "2") {
  lat_grid *grid = NULL;
  OK(lat_grid_create(MPI_COMM_WORLD, &(lat_grid_desc){1, .node_size = 1}, &grid));
  size_t piece = grid->protocols->piece_bytes;
  cr_assert(piece && is_eager(piece), "%zu bytes", piece);
  cr_assert(piece > 60000 || !is_eager(2 * piece + 256), "%zu bytes", piece);
  OK(lat_grid_destroy(&grid));
}

/* Gives how many rounds a sender ends before its receiver has begun any. */
static int rounds_ahead(lat_mpi_way way, size_t bytes) {
  enum { ROUNDS = 40, TESTS = 2000 };
  lat_grid *grid = open_grid(LAT_OFF);
  grid->protocols->first_way = way;
  lat_links *links = link_pair(grid, world_rank ? 0 : bytes, world_rank ? bytes : 0);
  int ahead = ROUNDS;
  if (world_rank) MPI_Barrier(MPI_COMM_WORLD);
  for (int round = 0; round < ROUNDS; round++) {
    lat_request *request = NULL;
    OK(lat_links_begin(links));
    OK(lat_links_post(links, 0));
    OK(lat_links_request(links, &request));
    bool done = world_rank || ahead < ROUNDS;
    for (int i = 0; !done && i < TESTS; i++) OK(lat_test(&request, &done, NULL));
    if (!done) ahead = round;
    if (!world_rank && (!done || (round == ROUNDS - 1 && ahead == ROUNDS)))
      MPI_Barrier(MPI_COMM_WORLD);
    OK(lat_wait(&request, NULL));
  }
  OK(lat_links_destroy(&links));
  OK(lat_grid_destroy(&grid));
  return world_rank ? 0 : ahead;
}

MPI_TEST_ONCE(pieces, a_sender_cannot_run_far_ahead, "2") {
  cr_assert_eq(rounds_ahead(LAT_IN_PIECES, 9000), 0);
  cr_assert_lt(rounds_ahead(LAT_AS_ONE, 8), 32);
}
