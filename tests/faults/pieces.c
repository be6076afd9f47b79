/* What a link gives to MPI when it sends pieces, counted through PMPI. */
#include "lattice/links/links.h"
#include "tests/faults/shim.h"
#include "tests/support/harness.h"

enum { BYTES = 100000, SMALL_PIECES = 13, LARGE_PIECES = 2 };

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

MPI_TEST_ONCE(pieces, a_trial_sends_each_size_and_then_the_notices_stop, "2") {
  lat_grid *grid = open_grid(LAT_ON);
  lat_links *links = link_pair(grid, BYTES, BYTES);
  int rounds_with[SMALL_PIECES + 2] = {0};
  long settled = 0;
  for (int round = 0; round < 64; round++) {
    shim.sends = 0;
    OK(lat_links_begin(links));
    fill_pattern(lat_links_send_buffer(links, 0), BYTES, round + world_rank);
    OK(lat_links_post(links, 0));
    OK(lat_links_complete(links));
    cr_assert(has_pattern(lat_links_recv_buffer(links, 0), BYTES, round + 1 - world_rank));
    cr_assert_leq(shim.sends, SMALL_PIECES + 1);
    rounds_with[shim.sends]++;
    if (round == LAT_TRIAL_ROUNDS(LAT_MOST_WAYS)) settled = shim.sends;
    if (settled) cr_assert_eq(shim.sends, settled, "round %d", round);
  }
  /* Only a batch's last round has a notice. */
  cr_assert(rounds_with[1] >= 2 && rounds_with[SMALL_PIECES] >= 2);
  cr_assert(rounds_with[LARGE_PIECES + 1] && rounds_with[SMALL_PIECES + 1]);
  OK(lat_links_destroy(&links));
  OK(lat_grid_destroy(&grid));
}

MPI_TEST_ONCE(pieces, a_sender_gets_no_more_than_a_round_ahead, "2") {
  enum { SHORT = 9000, TESTS = 2000 };
  lat_grid *grid = open_grid(LAT_OFF);
  grid->protocols->first_way = LAT_IN_SMALL_PIECES;
  lat_links *links = link_pair(grid, world_rank ? 0 : SHORT, world_rank ? SHORT : 0);
  if (world_rank) MPI_Barrier(MPI_COMM_WORLD);
  shim.sends = 0;
  lat_request *round = NULL;
  OK(lat_links_begin(links));
  OK(lat_links_post(links, 0));
  OK(lat_links_request(links, &round));
  cr_assert_eq(shim.sends, world_rank ? 1 : 2, "two pieces, and a notice back");
  bool done = false;
  for (int i = 0; !world_rank && !done && i < TESTS; i++) OK(lat_test(&round, &done, NULL));
  cr_assert(!done, "the receiver has not begun");
  if (!world_rank) MPI_Barrier(MPI_COMM_WORLD);
  OK(lat_wait(&round, NULL));
  OK(lat_links_destroy(&links));
  OK(lat_grid_destroy(&grid));
}
