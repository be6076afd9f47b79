#include "tests/support/harness.h"

enum { DOWN, UP };

static size_t bytes_from(int rank, int direction) {
  static const size_t sizes[] = {40, 100000, 0, 49, 4096};
  return sizes[(2 * rank + direction) % 5];
}

/* Each rank's links to the ranks below and above it on a line. */
static lat_links *link_neighbours(lat_grid *grid, lat_link_policy policy, int peers[2]) {
  OK(lat_shifted_ranks(grid, 0, 1, &peers[DOWN], &peers[UP]));
  lat_link specs[2];
  for (int d = DOWN; d <= UP; d++)
    specs[d] = (lat_link){peers[d], bytes_from(world_rank, d),
                          peers[d] < 0 ? 0 : bytes_from(peers[d], !d), d, !d};
  lat_links *links = NULL;
  OK(lat_links_create(grid, &(lat_links_desc){specs, 2, .policy = policy}, &links));
  return links;
}

static void run_rounds(lat_links *links, const int peers[2]) {
  uint64_t state = world_rank;
  for (int round = 0; round < 200; round++) {
    const void *data[2] = {NULL, NULL}, *any = NULL;
    OK(lat_links_begin(links));
    for (int d = DOWN; d <= UP; d++) {
      void *buffer = lat_links_send_buffer(links, d);
      CHECK((uintptr_t)buffer % (bytes_from(world_rank, d) > 48 ? 64 : 16) == 0, "misaligned");
      fill_pattern(buffer, bytes_from(world_rank, d), 100 * round + 2 * world_rank + d);
      random_stall(&state);
      OK(lat_links_post(links, d));
    }
    if (round % 2) OK(lat_links_wait(links, UP, &data[UP]));
    for (int link = 0; OK(lat_links_wait_any(links, &link, &any)), link >= 0;) {
      CHECK(!data[link], "link %d was given twice", link);
      data[link] = any;
    }
    OK(lat_links_complete(links));
    random_stall(&state); /* the peer runs ahead, and must not touch what is read here */
    for (int d = DOWN; d <= UP; d++)
      CHECK(peers[d] == MPI_PROC_NULL ? !data[d]
                                      : data[d] && has_pattern(data[d], bytes_from(peers[d], !d),
                                                               100 * round + 2 * peers[d] + !d),
            "round %d, link %d", round, d);
  }
}

MPI_TEST(links, carry_each_round_in_place, ALL_RANK_COUNTS) {
  for (int periodic = 0; periodic < 2; periodic++) {
    lat_grid *grid = NULL;
    int peers[2];
    OK(lat_grid_create(MPI_COMM_WORLD, &(lat_grid_desc){1, .periodic = {periodic}}, &grid));
    lat_links *links = link_neighbours(grid, periodic ? LAT_SEQUENTIAL : LAT_CONCURRENT, peers);
    run_rounds(links, peers);

    size_t on_node = 0, off_node = 0;
    for (int d = DOWN; d <= UP; d++)
      if (peers[d] != MPI_PROC_NULL && peers[d] != world_rank)
        *(lat_grid_on_my_node(grid, peers[d]) ? &on_node : &off_node) += bytes_from(world_rank, d);
    cr_assert_eq(lat_links_off_node_bytes(links), off_node);
    cr_assert_eq(lat_grid_traffic(grid).shared_bytes, route == ROUTE_MPI_ONLY ? 0 : 200 * on_node);
    OK(lat_links_destroy(&links));
    OK(lat_grid_destroy(&grid));
  }
}

MPI_TEST(links, that_do_not_pair_are_refused_on_every_rank, "3") {
  lat_grid *grid = ring_grid();
  lat_links *links = NULL;
  lat_link link = {.peer = 1 - world_rank, .send_bytes = 8, .recv_bytes = 8};
  lat_links_desc desc = {&link, .link_count = world_rank == 0};
  FAILS(lat_links_create(grid, &desc, &links), LAT_ERR_MISMATCH, "links[0] of rank 0");
  desc.link_count = world_rank < 2;
  link.send_tag = 5;
  FAILS(lat_links_create(grid, &desc, &links), LAT_ERR_MISMATCH, "no partner");
  link.recv_tag = 5;
  link.recv_bytes += world_rank;
  FAILS(lat_links_create(grid, &desc, &links), LAT_ERR_MISMATCH, "recv_bytes 9");
  link.send_bytes = SIZE_MAX;
  FAILS(lat_links_create(grid, &desc, &links), LAT_ERR_LIMIT, "send_bytes");
  link.peer = 3;
  FAILS(lat_links_create(grid, &desc, &links), LAT_ERR_ARGUMENT, "peer is 3");
  cr_assert_null(links);
  OK(lat_grid_destroy(&grid));
}

MPI_TEST(links, misuse_is_reported_and_harms_nothing, "1 2") {
  lat_grid *grid = ring_grid();
  int peers[2];
  lat_links *links = link_neighbours(grid, LAT_CONCURRENT, peers);
  const void *data = NULL;
  cr_assert_null(lat_links_send_buffer(links, UP));
  FAILS(lat_links_post(links, UP), LAT_ERR_STATE, "not in flight");
  OK(lat_links_begin(links));
  FAILS(lat_links_begin(links), LAT_ERR_STATE, "already in flight");
  FAILS(lat_links_post(links, 2), LAT_ERR_ARGUMENT, "link is 2");
  OK(lat_links_post(links, UP));
  FAILS(lat_links_post(links, UP), LAT_ERR_STATE, "already posted");
  if (world_size == 1) FAILS(lat_links_wait(links, UP, &data), LAT_ERR_STATE, "not posted");
  FAILS(lat_links_complete(links), LAT_ERR_STATE, "link 0 is not posted");
  FAILS(lat_links_destroy(&links), LAT_ERR_STATE, "in flight");
  OK(lat_links_post(links, DOWN));
  OK(lat_links_complete(links));
  run_rounds(links, peers);
  OK(lat_links_destroy(&links));
  OK(lat_grid_destroy(&grid));
}
