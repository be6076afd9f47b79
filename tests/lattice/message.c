#include "tests/support/harness.h"

#include <stdlib.h>
#include <string.h>

MPI_TEST(message, wildcards_and_probes_find_every_sender, "1 4") {
  lat_grid *grid = ring_grid();
  static double sent[5000], got[5000];
  size_t count = (size_t)world_rank * 1500;
  fill_pattern(sent, count * sizeof(double), (uint64_t)world_rank);
  lat_request *request = NULL;
  OK(lat_send_begin(grid, sent, count, LAT_F64, 0, LAT_MAX_TAG - world_rank, &request));
  int seen = 0;
  for (int turn = 0; !world_rank && turn < world_size; turn++) {
    lat_message_info probed, info;
    OK(lat_probe(grid, LAT_F32, LAT_ANY_SOURCE, LAT_ANY_TAG, &probed));
    OK(lat_recv(grid, got, 5000, LAT_F64, LAT_ANY_SOURCE, probed.tag, &info));
    cr_assert(info.source == probed.source && info.tag == LAT_MAX_TAG - info.source);
    cr_assert(info.count == (size_t)info.source * 1500 && probed.count == 2 * info.count);
    cr_assert(has_pattern(got, info.count * sizeof(double), (uint64_t)info.source));
    seen |= 1 << info.source;
  }
  cr_assert(world_rank || seen == (1 << world_size) - 1);
  OK(lat_wait(&request, NULL));
  bool found = true;
  OK(lat_try_probe(grid, LAT_BYTE, LAT_ANY_SOURCE, LAT_ANY_TAG, &found, NULL));
  cr_assert_not(found);
  OK(lat_grid_destroy(&grid));
}

static void check_too_long(lat_grid *grid, int dest, int source, size_t bytes) {
  char *sent = calloc(bytes, 1), *got = malloc(bytes);
  fill_pattern(got + bytes / 2, bytes / 2, 1);
  lat_request *request = NULL;
  OK(lat_send_begin(grid, sent, bytes, LAT_BYTE, dest, 3, &request));
  FAILS(lat_recv(grid, got, bytes / 2, LAT_BYTE, source, 3, NULL), LAT_ERR_MISMATCH, "longer");
  OK(lat_wait(&request, NULL));
  cr_assert(has_pattern(got + bytes / 2, bytes / 2, 1), "%zu bytes overran", bytes);
  free(sent);
  free(got);
}

MPI_TEST_ONCE(message, misuse_is_reported_and_overruns_nothing, "1 2") {
  allow_messages_that_are_too_long();
  lat_grid *grid = ring_grid();
  int peer = world_size - 1 - world_rank, value = 0;
  static const size_t sizes[] = {2, 768, 770, 2048, 3072, 3074, 4096, 40000, 1 << 21};
  for (size_t i = 0; i < sizeof sizes / sizeof *sizes; i++)
    check_too_long(grid, peer, peer, sizes[i]);
  FAILS(lat_send(grid, &value, 1, 0, peer, 0), LAT_ERR_ARGUMENT, "type");
  FAILS(lat_send(grid, &value, 1, LAT_I32, world_size, 0), LAT_ERR_ARGUMENT, "dest");
  FAILS(lat_send(grid, &value, 1, LAT_I32, peer, LAT_ANY_TAG), LAT_ERR_ARGUMENT, "tag");
  FAILS(lat_send(grid, &value, SIZE_MAX, LAT_I32, peer, 0), LAT_ERR_LIMIT, "count");
  FAILS(lat_recv(grid, NULL, 1, LAT_I32, peer, 0, NULL), LAT_ERR_ARGUMENT, "NULL");

  lat_message_info info;
  OK(lat_send(grid, NULL, 1, LAT_I32, MPI_PROC_NULL, 0));
  OK(lat_recv(grid, NULL, 1, LAT_I32, MPI_PROC_NULL, 0, &info));
  cr_assert(info.source == MPI_PROC_NULL && info.count == 0);

  lat_request *sending = NULL;
  OK(lat_send_begin(grid, "abc", 3, LAT_BYTE, peer, 0, &sending));
  if (peer != world_rank) { /* MPICH ends a send to oneself only once it is received */
    OK(lat_wait(&sending, NULL));
    FAILS(lat_grid_destroy(&grid), LAT_ERR_STATE, "sent but not received");
  }
  FAILS(lat_probe(grid, LAT_I32, peer, 0, NULL), LAT_ERR_MISMATCH, "3 bytes");
  FAILS(lat_recv(grid, &value, 1, LAT_I32, peer, 0, NULL), LAT_ERR_MISMATCH, "3 bytes");
  OK(lat_wait(&sending, NULL));
  OK(lat_grid_destroy(&grid));
}

/* Rank 0 holds one request of each kind, none of which can end until rank 1 is told to answer. */
enum { MESSAGE, NOTHING, EXCHANGE, SUM, KINDS, GO_TAG = 9 };

typedef struct {
  lat_grid *grid;
  lat_request *requests[KINDS];
  int values[KINDS];
} mix;

static void begin_kind(mix *m, int kind) {
  int *value = &m->values[kind];
  lat_request **request = &m->requests[kind];
  *value = world_rank ? 10 + kind : 0;
  if (kind == SUM) OK(lat_allreduce_begin(m->grid, value, 1, LAT_I32, LAT_SUM, request));
  if (kind == EXCHANGE)
    OK(lat_send_to_recv_from_begin(m->grid, value, world_rank ? 0 : MPI_PROC_NULL, value,
                                   world_rank ? MPI_PROC_NULL : 1, sizeof(int), 5, request));
  if (kind == MESSAGE)
    OK(world_rank
           ? lat_send_begin(m->grid, value, 1, LAT_I32, 0, 5, request)
           : lat_recv_begin(m->grid, value, 1, LAT_I32, LAT_ANY_SOURCE, LAT_ANY_TAG, request));
}

static void answer_until_dismissed(mix *m) {
  for (int kind = 0;;) {
    OK(lat_recv(m->grid, &kind, 1, LAT_I32, 0, GO_TAG, NULL));
    if (kind == NOTHING) return;
    begin_kind(m, kind);
    OK(lat_wait(&m->requests[kind], NULL));
  }
}

static void begin_all(mix *m) {
  for (int kind = 0; kind < KINDS; kind++) begin_kind(m, kind);
}

static void release(mix *m, int kind) { OK(lat_send(m->grid, &kind, 1, LAT_I32, 1, GO_TAG)); }

static void check_ended(const mix *m, size_t kind, const lat_message_info *info) {
  cr_assert(!m->requests[kind] && (kind == NOTHING || m->values[kind] == 10 + (int)kind));
  if (kind == NOTHING || kind == SUM)
    cr_assert(info->source == MPI_PROC_NULL && info->count == 0);
  else
    cr_assert(info->source == 1 && info->tag == 5 && info->count == (kind == MESSAGE ? 1 : 4));
}

static void check_any(mix *m) {
  bool done = true;
  size_t index = 0;
  lat_message_info info;
  begin_all(m);
  OK(lat_test_any(m->requests, KINDS, &done, &index, &info));
  cr_assert(!done && index == LAT_NO_INDEX);
  release(m, SUM);
  OK(lat_wait_any(m->requests, KINDS, &index, &info));
  cr_assert_eq(index, SUM);
  check_ended(m, SUM, &info);
  release(m, EXCHANGE);
  while (!done) OK(lat_test_any(m->requests, KINDS, &done, &index, &info));
  cr_assert_eq(index, EXCHANGE);
  check_ended(m, EXCHANGE, &info);
  OK(lat_test(&m->requests[MESSAGE], &done, &info));
  cr_assert_not(done);
  release(m, MESSAGE);
  while (!done) OK(lat_test(&m->requests[MESSAGE], &done, &info));
  check_ended(m, MESSAGE, &info);
}

static void check_all(mix *m, bool by_tests) {
  bool done = false;
  lat_message_info infos[KINDS] = {[EXCHANGE].tag = -7};
  begin_all(m);
  release(m, EXCHANGE);
  release(m, SUM);
  for (int polls = 0; polls < 200 || m->values[SUM] != 10 + SUM; polls++) {
    OK(lat_test_all(m->requests, KINDS, &done, infos));
    CHECK(!done && m->requests[EXCHANGE] && m->requests[SUM] && infos[EXCHANGE].tag == -7,
          "a false test changed something");
  }
  release(m, MESSAGE);
  while (by_tests && !done) OK(lat_test_all(m->requests, KINDS, &done, infos));
  if (!by_tests) OK(lat_wait_all(m->requests, KINDS, infos));
  for (size_t kind = 0; kind < KINDS; kind++) check_ended(m, kind, &infos[kind]);
}

static void check_some(mix *m) {
  size_t completed = 1, indices[KINDS];
  lat_message_info infos[KINDS];
  begin_all(m);
  OK(lat_test_some(m->requests, KINDS, &completed, indices, infos));
  cr_assert_eq(completed, 0);
  release(m, SUM);
  release(m, EXCHANGE);
  for (size_t total = 0; total < 2; total += completed) {
    OK(lat_test_some(m->requests, KINDS, &completed, indices, infos));
    for (size_t i = 0; i < completed; i++) check_ended(m, indices[i], &infos[i]);
  }
  cr_assert(m->requests[MESSAGE] && !m->requests[SUM] && !m->requests[EXCHANGE]);
  release(m, MESSAGE);
  OK(lat_wait(&m->requests[MESSAGE], infos));
  check_ended(m, MESSAGE, infos);
}

static void check_null_rules(size_t count) {
  lat_request *nulls[2] = {NULL, NULL};
  bool done[2] = {false, false};
  size_t results[3] = {0}, indices[2];
  OK(lat_wait_all(nulls, count, NULL));
  OK(lat_test_all(nulls, count, &done[0], NULL));
  OK(lat_test_any(nulls, count, &done[1], &results[0], NULL));
  OK(lat_wait_any(nulls, count, &results[1], NULL));
  OK(lat_test_some(nulls, count, &results[2], indices, NULL));
  cr_assert(done[0] && done[1]);
  for (int i = 0; i < 3; i++) cr_assert_eq(results[i], LAT_NO_INDEX);
}

MPI_TEST(request, waits_and_tests_mix_kinds_and_keep_the_null_rules, "2") {
  mix m = {.grid = ring_grid()};
  if (world_rank) {
    answer_until_dismissed(&m);
  } else {
    check_any(&m);
    check_all(&m, true);
    check_all(&m, false);
    check_some(&m);
    release(&m, NOTHING);
  }
  check_null_rules(0);
  check_null_rules(2);
  OK(lat_grid_destroy(&m.grid));
}
