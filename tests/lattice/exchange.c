#include "tests/support/harness.h"

#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#define MIB ((size_t)1 << 20)

/* Around every change of method: inline, pooled, offered and large. */
static const size_t sizes[] = {0, 1, 40, 41, 616, 617, 5000, 16384, 300001, 2 * MIB, 2 * MIB + 1};
enum { SIZE_COUNT = sizeof sizes / sizeof *sizes };
#define MOST_BYTES (3 * MIB)

typedef struct {
  lat_grid *grid;
  int left, right;
  char *private, *shared, *recv, *shared_recv;
} ring;

static ring open_ring(void) {
  ring r = {.grid = ring_grid(), .private = malloc(MOST_BYTES), .recv = malloc(MOST_BYTES + 1)};
  OK(lat_shifted_ranks(r.grid, 0, 1, &r.left, &r.right));
  OK(lat_alloc(r.grid, MOST_BYTES, (void **)&r.shared));
  OK(lat_alloc(r.grid, MOST_BYTES + 1, (void **)&r.shared_recv));
  return r;
}

static void close_ring(ring *r) {
  OK(lat_free(r->grid, r->shared));
  OK(lat_free(r->grid, r->shared_recv));
  free(r->private);
  free(r->recv);
  OK(lat_grid_destroy(&r->grid));
}

MPI_TEST(exchange, every_size_from_private_and_shared_memory, ALL_RANK_COUNTS) {
  ring r = open_ring();
  for (int turn = 0; turn < 5 * SIZE_COUNT; turn++) {
    size_t bytes = sizes[turn / 5];
    int kinds = turn % 5 < 4 ? turn % 5 : 3 * (world_rank % 2);
    char *send = kinds & 1 ? r.shared : r.private, *recv = kinds & 2 ? r.shared_recv : r.recv;
    fill_pattern(send, bytes, world_rank + 100 * turn);
    recv[bytes] = 'x';
    OK(lat_send_to_recv_from(r.grid, send, r.right, recv, r.left, bytes, 7));
    memset(send, 0, bytes);
    CHECK(has_pattern(recv, bytes, r.left + 100 * turn), "%zu bytes, turn %d", bytes, turn);
    CHECK(recv[bytes] == 'x', "overrun at %zu bytes", bytes);
  }
  close_ring(&r);
}

MPI_TEST(exchange, takes_the_route_that_the_settings_choose, "2 4") {
  ring r = open_ring();
  fill_pattern(r.private, 5000, 1);
  OK(lat_send_to_recv_from(r.grid, r.private, r.right, r.recv, r.left, 5000, 0));
  bool shares = route != ROUTE_MPI_ONLY && lat_grid_on_my_node(r.grid, r.right);
  lat_traffic traffic = lat_grid_traffic(r.grid);
  cr_assert_eq(traffic.shared_bytes, shares ? 5000 : 0);
  cr_assert_eq(traffic.mpi_bytes, shares ? 0 : 5000);
  close_ring(&r);
}

MPI_TEST_ONCE(exchange, shared_memory_is_copied_once, "2") {
  ring r = open_ring();
  lat_request *request = NULL;
  bool sends = world_rank == 0, shares = lat_grid_on_my_node(r.grid, r.right);
  if (!sends) MPI_Barrier(MPI_COMM_WORLD); /* a private receive that came first would ask MPI */
  OK(lat_send_to_recv_from_begin(r.grid, r.shared, sends ? 1 : MPI_PROC_NULL, r.recv,
                                 sends ? MPI_PROC_NULL : 0, MOST_BYTES, 0, &request));
  if (sends) MPI_Barrier(MPI_COMM_WORLD);
  if (!sends) OK(lat_wait(&request, NULL));
  MPI_Barrier(MPI_COMM_WORLD);
  OK(lat_wait(&request, NULL));
  cr_assert_eq(lat_grid_traffic(r.grid).direct_bytes, sends && shares ? MOST_BYTES : 0);
  close_ring(&r);
}

MPI_TEST(exchange, tags_match_out_of_order_and_each_keeps_its_order, "1 2 3") {
  enum { MESSAGES = 300, TAGS = 3 }; /* more than a table or a pool holds */
  ring r = open_ring();
  static lat_request *requests[MESSAGES];
  size_t offsets[MESSAGES + 1] = {0};
  for (int i = 0; i < MESSAGES; i++) offsets[i + 1] = offsets[i] + sizes[i % 8];
  for (int i = 0; i < MESSAGES; i++) {
    char *send = (i % 5 ? r.shared : r.private) + offsets[i];
    fill_pattern(send, sizes[i % 8], i + world_rank);
    OK(lat_send_to_recv_from_begin(r.grid, send, r.right, NULL, MPI_PROC_NULL, sizes[i % 8],
                                   i % TAGS, &requests[i]));
  }
  for (int tag = TAGS - 1; tag >= 0; tag--) {
    for (int i = tag; i < MESSAGES; i += TAGS) {
      OK(lat_send_to_recv_from(r.grid, NULL, MPI_PROC_NULL, r.recv, r.left, sizes[i % 8], tag));
      CHECK(has_pattern(r.recv, sizes[i % 8], i + r.left), "message %d", i);
    }
  }
  OK(lat_send_to_recv_from_complete(requests, MESSAGES));
  for (int i = 0; i < MESSAGES; i++) CHECK(!requests[i], "request %d is not cleared", i);
  close_ring(&r);
}

MPI_TEST(exchange, either_end_finishes_while_the_other_blocks_in_mpi, "2") {
  ring r = open_ring();
  for (int turn = 0; turn < 4 * SIZE_COUNT; turn++) {
    size_t bytes = sizes[turn / 4];
    char *send = turn % 2 ? r.shared : r.private, *recv = turn % 2 ? r.shared_recv : r.recv;
    bool first = world_rank == turn / 2 % 2;
    lat_request *request = NULL;
    fill_pattern(send, bytes, world_rank + turn);
    OK(lat_send_to_recv_from_begin(r.grid, send, r.right, recv, r.left, bytes, 0, &request));
    if (!first) MPI_Recv(NULL, 0, MPI_BYTE, r.left, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    OK(lat_send_to_recv_from_complete(&request, 1));
    memset(send, 0, bytes);
    if (first) MPI_Send(NULL, 0, MPI_BYTE, r.right, 0, MPI_COMM_WORLD);
    CHECK(has_pattern(recv, bytes, r.left + turn), "%zu bytes, turn %d", bytes, turn);
  }
  close_ring(&r);
}

MPI_TEST(exchange, waiting_advances_the_programs_own_messages, "2") {
  ring r = open_ring();
  MPI_Request pending = MPI_REQUEST_NULL;
  fill_pattern(r.private, MIB, 5);
  if (world_rank == 0) MPI_Irecv(r.recv, (int)MIB, MPI_BYTE, 1, 0, MPI_COMM_WORLD, &pending);
  if (world_rank == 1) MPI_Ssend(r.private, (int)MIB, MPI_BYTE, 0, 0, MPI_COMM_WORLD);
  int theirs = -1;
  OK(lat_send_to_recv_from(r.grid, &world_rank, r.right, &theirs, r.left, sizeof theirs, 0));
  MPI_Wait(&pending, MPI_STATUS_IGNORE);
  cr_assert_eq(theirs, r.left);
  cr_assert(world_rank == 1 || has_pattern(r.recv, MIB, 5));
  close_ring(&r);
}

MPI_TEST(exchange, unequal_sizes_are_reported_and_overrun_nothing, "2") {
  static const size_t unequal[] = {8, 300, 5000, 100000, 2 * MIB + 8, MOST_BYTES};
  enum { COUNT = sizeof unequal / sizeof *unequal };
  allow_messages_that_are_too_long();
  ring r = open_ring();
  fill_pattern(r.private, MOST_BYTES, 3);
  for (int turn = 0; turn < 2 * COUNT * COUNT; turn++) {
    size_t sent = unequal[turn / 2 % COUNT], expected = unequal[turn / 2 / COUNT];
    if (sent == expected) continue;
    fill_pattern(r.recv + expected, MOST_BYTES - expected, 9);
    if (world_rank == 0)
      OK(lat_send_to_recv_from(r.grid, turn % 2 ? r.shared : r.private, 1, NULL, MPI_PROC_NULL,
                               sent, 0));
    else
      FAILS(lat_send_to_recv_from(r.grid, NULL, MPI_PROC_NULL, r.recv, 0, expected, 0),
            LAT_ERR_MISMATCH, "but rank 0 sent");
    MPI_Barrier(MPI_COMM_WORLD);
    CHECK(has_pattern(r.recv + expected, MOST_BYTES - expected, 9), "%zu into %zu", sent, expected);
  }
  close_ring(&r);
}

MPI_TEST(exchange, stamped_messages_survive_random_stalls, "2 3 8") {
  ring r = open_ring();
  uint64_t together = 1, alone = world_rank;
  for (int turn = 0; turn < 3000; turn++) {
    size_t bytes = sizes[turn % 20 ? random_below(&together, 8) : 8];
    char *send = random_below(&alone, 4) ? r.shared : r.private;
    char *recv = random_below(&alone, 4) ? r.shared_recv : r.recv;
    fill_pattern(send, bytes, turn + world_rank);
    random_stall(&alone);
    OK(lat_send_to_recv_from(r.grid, send, r.right, recv, r.left, bytes, turn % 3));
    CHECK(has_pattern(recv, bytes, turn + r.left), "turn %d", turn);
  }
  close_ring(&r);
}

/* A send waits for its receive once it finds no room, as MPI_Send does. These few find room. */
MPI_TEST_ONCE(exchange, a_grid_with_unreceived_messages_can_be_destroyed, "2") {
  ring r = open_ring();
  int kinds = lat_grid_on_my_node(r.grid, r.right) ? 8 : 6;
  if (kinds == 8) /* a first large message from private memory is left in a slot */
    OK(lat_send_to_recv_from(r.grid, r.private, r.right, NULL, MPI_PROC_NULL, sizes[8], 0));
  for (int i = 0; i < 30; i++)
    OK(lat_send_to_recv_from(r.grid, r.shared, r.right, NULL, MPI_PROC_NULL, sizes[i % kinds], 0));
  for (int i = 0; i < 70; i++)
    OK(lat_send_to_recv_from(r.grid, r.shared, r.right, NULL, MPI_PROC_NULL, sizes[i % 4], 0));
  close_ring(&r);
  cr_assert_null(r.grid);

  r = open_ring(); /* which must get none of them */
  int theirs = -1;
  OK(lat_send_to_recv_from(r.grid, &world_rank, r.right, &theirs, r.left, sizeof theirs, 0));
  cr_assert_eq(theirs, r.left);
  close_ring(&r);
}

static long resident_kib(void) {
  struct rusage usage;
  getrusage(RUSAGE_SELF, &usage);
  return usage.ru_maxrss;
}

MPI_TEST(exchange, a_sender_that_runs_ahead_keeps_no_copies, "2") {
  ring r = open_ring();
  memset(r.private, 1, MIB);
  long before = resident_kib();
  for (int i = 0; i < 100; i++) {
    if (world_rank == 1) usleep(i ? 200 : 50000);
    OK(lat_send_to_recv_from(r.grid, r.private, world_rank ? MPI_PROC_NULL : 1, r.recv,
                             world_rank ? 0 : MPI_PROC_NULL, MIB, 0));
  }
  cr_assert_lt(resident_kib() - before, 32 << 10);
  close_ring(&r);
}

/* The sender waits on a plain word of shared memory, as if it computed: it drives no MPI. */
MPI_TEST_ONCE(exchange, a_send_that_has_completed_needs_nothing_more_of_its_sender, "2") {
  ring r = open_ring();
  void *senders = NULL;
  if (lat_grid_on_my_node(r.grid, r.right)) OK(lat_peer_memory(r.grid, r.shared, 0, &senders));
  volatile int *received = senders;
  for (int i = 0; received && i < 40; i++) {
    if (world_rank == 1 && i % 20 == 0) usleep(50000);
    OK(lat_send_to_recv_from(r.grid, r.private, world_rank ? MPI_PROC_NULL : 1, r.recv,
                             world_rank ? 0 : MPI_PROC_NULL, MIB, 0));
    if (world_rank == 1) *received = i + 1;
    while (world_rank == 0 && i % 20 == 19 && *received <= i) sched_yield();
  }
  cr_assert(!received || *received == 40);
  close_ring(&r);
}

MPI_TEST_ONCE(exchange, misuse_is_refused, "2") {
  ring r = open_ring();
  char a[8] = "", b[8];
  FAILS(lat_send_to_recv_from(r.grid, a, 2, b, 0, 8, 0), LAT_ERR_ARGUMENT, "dest is 2");
  FAILS(lat_send_to_recv_from(r.grid, a, 0, b, 0, 8, 32768), LAT_ERR_ARGUMENT, "tag is 32768");
  FAILS(lat_send_to_recv_from(r.grid, NULL, 0, b, 0, 8, 0), LAT_ERR_ARGUMENT, "send is NULL");
  FAILS(lat_send_to_recv_from(r.grid, a, 0, a + 2, 0, 4, 0), LAT_ERR_ARGUMENT, "overlap");
  FAILS(lat_send_to_recv_from(r.grid, a, 0, b, 0, SIZE_MAX, 0), LAT_ERR_LIMIT, "bytes");
  FAILS(lat_send_to_recv_from(r.grid, NULL, MPI_PROC_NULL, b, world_rank, 8, 0), LAT_ERR_STATE,
        "never");

  lat_request *request = NULL;
  OK(lat_send_to_recv_from_begin(r.grid, r.shared, r.right, b, r.left, 8, 0, &request));
  FAILS(lat_free(r.grid, r.shared), LAT_ERR_STATE, "in flight");
  FAILS(lat_grid_destroy(&r.grid), LAT_ERR_STATE, "in flight");
  OK(lat_wait(&request, NULL));
  close_ring(&r);
}

/* The last send finds the table full, and goes through MPI. It hangs if its sender is needed. */
MPI_TEST_ONCE(exchange, sends_that_overflow_and_complete_need_nothing_more_of_their_sender, "2") {
  const int none = MPI_PROC_NULL;
  ring r = open_ring();
  void *senders = NULL;
  if (lat_grid_on_my_node(r.grid, r.right)) OK(lat_peer_memory(r.grid, r.shared, 0, &senders));
  volatile int *received = senders;
  lat_request *first = NULL;
  if (received && world_rank == 1)
    OK(lat_send_to_recv_from_begin(r.grid, NULL, none, r.shared_recv, 0, 8, 0, &first));
  MPI_Barrier(MPI_COMM_WORLD);
  if (world_rank == 1) usleep(100000);
  OK(lat_wait(&first, NULL));
  for (int i = world_rank; received && i <= 32; i++)
    OK(lat_send_to_recv_from(r.grid, r.private, world_rank ? none : 1, r.recv,
                             world_rank ? 0 : none, i < 32 ? 8 : 100000, 0));
  if (received && world_rank == 1) *received = 1;
  while (received && !*received) sched_yield();
  close_ring(&r);
}
