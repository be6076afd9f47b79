/* The statistics of exchanges and channels. */
#include "lattice/observe/observe.h"
#include "tests/support/harness.h"

#include <string.h>

static lat_grid *timed_ring(lat_switch stats) {
  lat_grid *grid = NULL;
  OK(lat_grid_create(MPI_COMM_WORLD, &(lat_grid_desc){1, .periodic = {true}, .stats = stats},
                     &grid));
  return grid;
}

static void expect_in_report(lat_grid *grid, const char *words) {
  char text[8192] = "";
  FILE *stream = fmemopen(text, sizeof text - 1, "w");
  OK(lat_grid_report(grid, stream));
  fclose(stream);
  CHECK(world_rank || strstr(text, words), "expected \"%s\" in\n%s", words, text);
}

static void expect_peer(lat_grid *grid, int rank, int peer, int messages, int bytes) {
  bool shares = route == ROUTE_SHARED || (route == ROUTE_SPLIT_NODE && rank / 2 == peer / 2);
  const char *by = peer == rank ? "self" : shares ? "shared" : "MPI";
  char row[80];
  snprintf(row, sizeof row, "%7d %7d %-6s %12d %14d ", rank, peer, by, messages, bytes);
  expect_in_report(grid, row);
}

/* The last rank sends nothing, and the first receives nothing. */
static void shift_up(lat_grid *grid) {
  char sent[12] = "", received[12];
  OK(lat_send_to_recv_from(grid, sent, world_rank + 1 < world_size ? world_rank + 1 : MPI_PROC_NULL,
                           received, world_rank ? world_rank - 1 : MPI_PROC_NULL, sizeof sent, 0));
}

MPI_TEST(report, gives_exchanges_by_peer_and_route, "4") {
  lat_grid *grid = timed_ring(LAT_ON);
  expect_in_report(grid, " nodes: none\n");
  for (int round = 0; round < 5; round++) shift_up(grid);
  OK(lat_send_to_recv_from(grid, &world_size, world_rank, &(int){0}, world_rank, sizeof(int), 1));
  expect_in_report(grid, "exchanges and channels\n  0         self        4 least            1");
  for (int rank = 0; rank < 3; rank++) {
    expect_peer(grid, rank, rank + 1, 5, 60);
    expect_peer(grid, rank + 1, rank, 0, 0);
    expect_peer(grid, rank, rank, 1, sizeof(int));
  }
  const lat_statistics *kept = grid->observer.exchanges;
  cr_assert_eq(kept->count, world_rank % 3 ? 3 : 2);
  for (int i = 0; i < kept->count; i++) cr_assert_gt(kept->peers[i].wait_seconds, 0);
  OK(lat_grid_destroy(&grid));
}

MPI_TEST(report, has_channels_that_are_gone_and_some_ranks_with_none, "3") {
  lat_grid *grid = timed_ring(LAT_ON);
  char data[100] = "";
  lat_channel *channel = NULL;
  lat_channel_desc desc = {.peer = 3 - world_rank, .bytes = sizeof data};
  if (world_rank == 1) OK(lat_channel_declare_send(grid, data, &desc, &channel));
  if (world_rank == 2) OK(lat_channel_declare_recv(grid, data, &desc, &channel));
  for (int round = 0; channel && round < 3; round++) {
    OK(lat_channel_start(channel));
    OK(lat_channel_wait(channel, NULL));
  }
  OK(lat_channel_free(&channel));
  expect_peer(grid, 1, 2, 3, 300);
  OK(lat_grid_destroy(&grid));
}

MPI_TEST_ONCE(report, keeps_nothing_of_exchanges_without_stats, "2") {
  lat_grid *grid = timed_ring(LAT_OFF);
  shift_up(grid);
  cr_assert_null(grid->observer.exchanges);
  OK(lat_grid_destroy(&grid));
}
