/* Lists of more requests than one MPI call is asked about. */
#include "tests/support/harness.h"

enum { MESSAGES = 150, REQUESTS = 2 * MESSAGES, TOO_LONG = 77 };

typedef enum { BY_WAIT_ALL, BY_TEST_ALL, BY_WAIT_ANY, BY_TEST_SOME, ENDINGS } ending;

/* Gives how many calls failed. */
static int end_requests(lat_request **requests, ending way, lat_message_info infos[]) {
  int failures = 0;
  for (size_t ended = 0, count = 0; ended < REQUESTS; ended += count) {
    size_t indices[REQUESTS];
    lat_message_info found[REQUESTS];
    bool done = true;
    count = 1;
    lat_status status = way == BY_WAIT_ALL   ? lat_wait_all(requests, REQUESTS, infos)
                        : way == BY_TEST_ALL ? lat_test_all(requests, REQUESTS, &done, infos)
                        : way == BY_WAIT_ANY
                            ? lat_wait_any(requests, REQUESTS, indices, found)
                            : lat_test_some(requests, REQUESTS, &count, indices, found);
    if (way <= BY_TEST_ALL) count = done ? REQUESTS : 0;
    for (size_t i = 0; way > BY_TEST_ALL && i < count; i++) infos[indices[i]] = found[i];
    if (status == LAT_OK) continue;
    FAILS(status, LAT_ERR_MISMATCH, "with tag 77 is longer");
    failures++;
  }
  return failures;
}

MPI_TEST_ONCE(request, one_message_too_long_spoils_no_other_in_a_long_list, "1 2") {
  allow_messages_that_are_too_long();
  lat_grid *grid = ring_grid();
  int peer = world_size - 1 - world_rank;
  for (ending way = BY_WAIT_ALL; way < ENDINGS; way++) {
    int sent[MESSAGES + 1] = {0}, got[MESSAGES] = {0};
    lat_request *requests[REQUESTS];
    lat_message_info infos[REQUESTS];
    for (int m = 0; m < MESSAGES; m++) {
      sent[m] = 1000 * (int)way + m + 1;
      OK(lat_recv_begin(grid, &got[m], 1, LAT_I32, peer, m, &requests[m]));
    }
    for (int m = MESSAGES - 1; m >= 0; m--)
      OK(lat_send_begin(grid, &sent[m], 1 + (m == TOO_LONG), LAT_I32, peer, m,
                        &requests[MESSAGES + m]));
    int failures = end_requests(requests, way, infos);
    CHECK(failures == 1, "way %d: %d calls failed", way, failures);
    for (int m = 0; m < MESSAGES; m++) {
      CHECK(!requests[m] && !requests[MESSAGES + m], "request %d is left", m);
      CHECK(infos[m].source == peer && infos[m].tag == m && infos[m].count == (m != TOO_LONG) &&
                infos[MESSAGES + m].source == MPI_PROC_NULL,
            "way %d, info %d", way, m);
      CHECK(m == TOO_LONG || got[m] == sent[m], "way %d, message %d", way, m);
    }
  }
  OK(lat_grid_destroy(&grid));
}

MPI_TEST_ONCE(request, a_receive_from_self_that_nothing_matches_ends_with_an_error, "2") {
  const char *words = "has sent itself nothing with tag 3";
  lat_grid *grid = ring_grid();
  lat_request *requests[2] = {NULL, NULL};
  lat_channel *channel = NULL;
  int got = 0, other = 0, peer = 1 - world_rank;
  size_t index = 0;
  OK(lat_send_to_recv_from_begin(grid, NULL, MPI_PROC_NULL, &got, world_rank, 4, 3, requests));
  FAILS(lat_wait(requests, NULL), LAT_ERR_STATE, words);
  FAILS(lat_recv(grid, &got, 1, LAT_I32, world_rank, 3, NULL), LAT_ERR_STATE, words);

  OK(lat_channel_declare_recv(
      grid, &got, &(lat_channel_desc){.peer = world_rank, .tag = 3, .bytes = 4}, &channel));
  OK(lat_channel_start(channel));
  OK(lat_channel_request(channel, &requests[0]));
  OK(lat_send_to_recv_from_begin(grid, &peer, peer, &other, peer, 4, 0, &requests[1]));
  OK(lat_wait_any(requests, 2, &index, NULL)); /* the program may still send to itself after this */
  cr_assert(index == 1 && requests[0]);
  FAILS(lat_wait_all(requests, 2, NULL), LAT_ERR_STATE, words);
  OK(lat_channel_free(&channel));
  OK(lat_grid_destroy(&grid));
}
