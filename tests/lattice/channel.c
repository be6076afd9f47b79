#include "lattice/transport/endpoints.h"
#include "tests/support/harness.h"

#include <stdlib.h>
#include <string.h>

#define MIB ((size_t)1 << 20)
#define ROOM (7 * MIB)

typedef struct {
  lat_grid *grid;
  int left, right;
  char *send[2], *recv[2]; /* private, then shared */
} ring;

static ring open_ring(void) {
  ring r = {.grid = ring_grid(), .send = {calloc(ROOM, 1)}, .recv = {calloc(ROOM, 1)}};
  OK(lat_shifted_ranks(r.grid, 0, 1, &r.left, &r.right));
  OK(lat_alloc(r.grid, ROOM, (void **)&r.send[1]));
  OK(lat_alloc(r.grid, ROOM, (void **)&r.recv[1]));
  return r;
}

static void close_ring(ring *r) {
  OK(lat_free(r->grid, r->send[1]));
  OK(lat_free(r->grid, r->recv[1]));
  free(r->send[0]);
  free(r->recv[0]);
  OK(lat_grid_destroy(&r->grid));
}

static lat_channel *sender(const ring *r, const void *data, lat_channel_desc desc) {
  lat_channel *channel = NULL;
  desc.peer = r->right;
  OK(lat_channel_declare_send(r->grid, data, &desc, &channel));
  return channel;
}

static lat_channel *receiver(const ring *r, void *data, lat_channel_desc desc) {
  lat_channel *channel = NULL;
  desc.peer = r->left;
  OK(lat_channel_declare_recv(r->grid, data, &desc, &channel));
  return channel;
}

/* All ranks take the first step before any takes the second. */
static void start_in_order(lat_channel *first, lat_channel *second) {
  OK(lat_channel_start(first));
  MPI_Barrier(MPI_COMM_WORLD);
  OK(lat_channel_start(second));
}

static void wait_and_free(lat_channel **channel) {
  OK(lat_channel_wait(*channel, NULL));
  OK(lat_channel_free(channel));
}

MPI_TEST(channel, starts_again_and_again_on_any_buffer_whichever_end_is_first, "1 2 3") {
  static const size_t sizes[] = {0, 1, 616, 617, 70000, 300001, 2 * MIB + 1};
  ring r = open_ring();
  for (size_t s = 0; s < sizeof sizes / sizeof *sizes; s++) {
    lat_channel_desc desc = {.tag = 5, .bytes = sizes[s]};
    lat_channel *out = sender(&r, NULL, desc), *in = receiver(&r, NULL, desc);
    for (int turn = 0; turn < 8; turn++) {
      char *send = r.send[turn & 1], *recv = r.recv[turn >> 1 & 1];
      size_t bytes = SIZE_MAX;
      fill_pattern(send, sizes[s], world_rank + 10 * turn);
      OK(lat_channel_set_data(out, send));
      OK(lat_channel_set_data(in, recv));
      start_in_order(turn & 4 ? in : out, turn & 4 ? out : in);
      OK(lat_channel_wait(out, NULL));
      memset(send, 0, sizes[s]);
      for (bool done = false; !done;) OK(lat_channel_test(in, &done, &bytes));
      CHECK(bytes == sizes[s] && has_pattern(recv, bytes, r.left + 10 * turn), "%zu bytes, turn %d",
            sizes[s], turn);
    }
    wait_and_free(&out);
    wait_and_free(&in);
  }
  close_ring(&r);
}

/* Where byte `i` of the message lies, from the first block. */
static ptrdiff_t place(lat_channel_desc desc, size_t i) {
  return desc.stride ? (ptrdiff_t)(i / desc.bytes) * desc.stride + (ptrdiff_t)(i % desc.bytes)
                     : (ptrdiff_t)i;
}

static lat_channel_desc random_shape(uint64_t *seed, size_t bytes) {
  size_t block = (size_t[]){3, 4, 8, 16, 48, bytes}[random_below(seed, 6)];
  ptrdiff_t stride = (ptrdiff_t)(block + random_below(seed, 3));
  return (lat_channel_desc){.bytes = block,
                            .blocks = (int)(bytes / block),
                            .stride = (ptrdiff_t[]){0, stride, -stride}[random_below(seed, 3)]};
}

static char *first_block(char *memory, lat_channel_desc desc) {
  return desc.stride < 0 ? memory - (desc.blocks - 1) * desc.stride : memory;
}

MPI_TEST(channel, the_ends_may_cut_a_message_differently_and_it_may_be_shorter, "1 2 3") {
  ring r = open_ring();
  uint64_t seed = 11;
  char *expected = malloc(ROOM);
  for (int turn = 0; turn < 120; turn++) {
    size_t room = 48 * (1 + random_below(&seed, turn % 30 ? 1 << turn % 13 : 60000));
    size_t bytes = turn % 2 ? room : 48 * (1 + random_below(&seed, room / 48)), got = 0;
    lat_channel_desc from = random_shape(&seed, bytes), to = random_shape(&seed, room);
    to.accepts_shorter = bytes < room;
    char *send = first_block(r.send[random_below(&seed, 2)], from);
    char *memory = r.recv[random_below(&seed, 2)];
    memset(memory, 'x', 2 * room);
    memset(expected, 'x', 2 * room);
    for (size_t i = 0; i < bytes; i++) {
      send[place(from, i)] = (char)(i % 251 + world_rank);
      first_block(expected, to)[place(to, i)] = (char)(i % 251 + r.left);
    }
    lat_channel *out = sender(&r, send, from), *in = receiver(&r, first_block(memory, to), to);
    start_in_order(turn & 2 ? in : out, turn & 2 ? out : in);
    OK(lat_channel_wait(in, &got));
    CHECK(got == bytes && memcmp(memory, expected, 2 * room) == 0, "turn %d", turn);
    wait_and_free(&out);
    wait_and_free(&in);
  }
  free(expected);
  close_ring(&r);
}

MPI_TEST(channel, a_stride_of_minus_one_reverses_the_bytes, "2") {
  enum { BYTES = 9000 };
  ring r = open_ring();
  lat_channel_desc shapes[] = {{.bytes = BYTES}, {.bytes = 1, .blocks = BYTES, .stride = -1}};
  for (int i = 0; i < BYTES; i++) r.send[0][i] = (char)(i % 127);
  for (int turn = 0; turn < 2; turn++) {
    lat_channel *out = sender(&r, first_block(r.send[0], shapes[turn]), shapes[turn]);
    lat_channel *in = receiver(&r, first_block(r.recv[turn], shapes[!turn]), shapes[!turn]);
    start_in_order(in, out);
    wait_and_free(&out);
    wait_and_free(&in);
    for (int i = 0; i < 2 * BYTES; i++)
      CHECK(r.recv[turn][i] == (i < BYTES ? (BYTES - 1 - i) % 127 : 0), "byte %d", i);
  }
  close_ring(&r);
}

MPI_TEST(channel, a_message_of_the_wrong_size_overruns_nothing_and_the_next_arrives, "1 2") {
  static const size_t sizes[] = {8, 5000, 300000, 3 * MIB};
  allow_messages_that_are_too_long();
  ring r = open_ring();
  for (int turn = 0; turn < 8 * 4; turn++) {
    size_t room = sizes[turn / 8];
    char *send = r.send[turn & 1], *recv = r.recv[turn >> 1 & 1];
    lat_channel *in = receiver(&r, recv, (lat_channel_desc){.bytes = room});
    fill_pattern(recv + room, room, 3);
    for (int i = 0; i < 3; i++) {
      lat_channel *out =
          sender(&r, send, (lat_channel_desc){.bytes = (size_t[]){2 * room, room / 2, room}[i]});
      start_in_order(turn & 4 ? in : out, turn & 4 ? out : in);
      FAILS(lat_channel_wait(in, NULL), i < 2 ? LAT_ERR_MISMATCH : LAT_OK, i < 2 ? " sent " : "");
      wait_and_free(&out);
    }
    CHECK(has_pattern(recv + room, room, 3), "overrun in turn %d", turn);
    OK(lat_channel_free(&in));
  }
  close_ring(&r);
}

MPI_TEST(channel, a_send_that_fits_takes_no_datatype_against_overruns, "2") {
  ring r = open_ring();
  fill_pattern(r.send[0], 3 * MIB, 5);
  lat_channel *out = sender(&r, r.send[0], (lat_channel_desc){.bytes = 3 * MIB, .fits = true});
  lat_channel *in = receiver(&r, r.recv[0], (lat_channel_desc){.bytes = 3 * MIB});
  start_in_order(out, in);
  wait_and_free(&in);
  wait_and_free(&out);
  cr_assert(has_pattern(r.recv[0], 3 * MIB, 5));
  for (int i = 0; i < LAT_GUARD_BUCKETS; i++) cr_assert_null(r.grid->guards->buckets[i]);
  FAILS(lat_channel_declare_recv(r.grid, r.recv[0], &(lat_channel_desc){.fits = true}, &in),
        LAT_ERR_ARGUMENT, "fits is set for a receive");
  close_ring(&r);
}

MPI_TEST(channel, hundreds_in_flight_keep_their_order_and_meet_exchanges, "2 3") {
  enum { COUNT = 400, TAGS = 7, STEP = 9000 };
  ring r = open_ring();
  static lat_channel *in[COUNT];
  static lat_request *requests[2 * COUNT];
  for (size_t i = 0; i < COUNT; i++) {
    size_t bytes = i * 37 % STEP;
    char *send = r.send[i % 2] + i * STEP;
    fill_pattern(send, bytes, i + world_rank);
    in[i] =
        receiver(&r, r.recv[i % 3 == 0] + i * STEP,
                 (lat_channel_desc){.tag = (int)i % TAGS, .bytes = STEP, .accepts_shorter = true});
    OK(lat_send_to_recv_from_begin(r.grid, send, r.right, NULL, MPI_PROC_NULL, bytes, i % TAGS,
                                   &requests[COUNT + i]));
  }
  for (int tag = TAGS - 1; tag >= 0; tag--)
    for (int i = tag; i < COUNT; i += TAGS) {
      OK(lat_channel_start(in[i]));
      OK(lat_channel_request(in[i], &requests[i]));
    }
  static lat_message_info infos[2 * COUNT];
  OK(lat_wait_all(requests, (size_t)2 * COUNT, infos));
  for (size_t i = 0; i < COUNT; i++) {
    CHECK(infos[i].count == i * 37 % STEP && infos[i].source == r.left &&
              has_pattern(r.recv[i % 3 == 0] + i * STEP, infos[i].count, i + r.left),
          "message %zu", i);
    OK(lat_channel_free(&in[i]));
  }
  close_ring(&r);
}

MPI_TEST_ONCE(channel, a_send_ends_behind_thousands_of_others_while_its_receiver_is_in_mpi, "2") {
  enum { OTHERS = 3000 };
  static lat_request *others[OTHERS];
  ring r = open_ring();
  for (int receiver_first = 0; receiver_first < 2; receiver_first++) {
    int got = 0, value = 7 + receiver_first;
    lat_channel_desc desc = {.tag = 1, .bytes = sizeof value};
    lat_channel *channel = world_rank ? receiver(&r, &got, desc) : sender(&r, &value, desc);
    if (world_rank == 1 && receiver_first) OK(lat_channel_start(channel));
    MPI_Barrier(MPI_COMM_WORLD);
    for (int i = 0; world_rank == 0 && i < OTHERS; i++)
      OK(lat_send_to_recv_from_begin(r.grid, "", 1, NULL, MPI_PROC_NULL, 1, 0, &others[i]));
    if (world_rank == 0) OK(lat_channel_start(channel));
    MPI_Barrier(MPI_COMM_WORLD);
    if (world_rank == 1 && !receiver_first) OK(lat_channel_start(channel));
    if (world_rank == 0) wait_and_free(&channel);
    MPI_Barrier(MPI_COMM_WORLD);
    if (world_rank == 1) wait_and_free(&channel);
    for (int i = 0; world_rank == 1 && i < OTHERS; i++)
      OK(lat_send_to_recv_from(r.grid, NULL, MPI_PROC_NULL, r.recv[0], 0, 1, 0));
    OK(lat_wait_all(others, OTHERS, NULL));
    cr_assert_eq(got, world_rank ? value : 0);
  }
  close_ring(&r);
}

static bool mpi_buffers_nothing;
static int strided_sends; /* by a vector datatype */

int MPI_Isend(const void *data, int count, MPI_Datatype type, int dest, int tag, MPI_Comm comm,
              MPI_Request *request) {
  int unused = 0, combiner = 0;
  MPI_Type_get_envelope(type, &unused, &unused, &unused, &combiner);
  strided_sends += combiner == MPI_COMBINER_HVECTOR;
  return (mpi_buffers_nothing ? PMPI_Issend : PMPI_Isend)(data, count, type, dest, tag, comm,
                                                          request);
}

MPI_TEST(channel, a_strided_message_arrives_whoever_packs_it, "2") {
  enum { BLOCK = 24, STRIDE = 32 };
  static const int counts[] = {40, 3001, 100000}; /* of blocks; the last is past a slot */
  ring r = open_ring();
  for (size_t c = 0; c < sizeof counts / sizeof *counts; c++) {
    lat_channel_desc from = {.bytes = BLOCK, .blocks = counts[c], .stride = STRIDE}, to = from;
    to.blocks++;
    to.accepts_shorter = true;
    size_t span = (size_t)to.blocks * STRIDE, got = 0;
    lat_channel *out = sender(&r, r.send[0], from), *in = receiver(&r, r.recv[0], to);
    int typed_rounds = 0;
    for (int turn = 0; turn < LAT_TRIAL_ROUNDS(2); turn++) {
      fill_pattern(r.send[0], span, turn + world_rank);
      fill_pattern(r.send[1], span, turn + r.left);
      memset(r.recv[0], 'x', span);
      strided_sends = 0;
      start_in_order(turn & 1 ? in : out, turn & 1 ? out : in);
      OK(lat_channel_wait(out, NULL));
      OK(lat_channel_wait(in, &got));
      typed_rounds += strided_sends;
      cr_assert_eq(got, (size_t)from.blocks * BLOCK);
      for (size_t i = 0; i < span; i++)
        CHECK(r.recv[0][i] == (i % STRIDE < BLOCK && i < span - STRIDE ? r.send[1][i] : 'x'),
              "byte %zu of %d blocks, turn %d", i, from.blocks, turn);
    }
    if (got > LAT_MOST_SLOT_BYTES)
      cr_assert(typed_rounds > 0 && typed_rounds < LAT_TRIAL_ROUNDS(2), "%d", typed_rounds);
    wait_and_free(&out);
    wait_and_free(&in);
  }
  close_ring(&r);
}

MPI_TEST(channel, a_message_past_a_slot_arrives_whoever_copies_it, "2") {
  for (int kinds = 0; kinds < 4; kinds++) {
    ring r = open_ring();
    char *send = r.send[kinds & 1], *recv = r.recv[kinds >> 1];
    lat_channel_desc desc = {.bytes = LAT_MOST_SLOT_BYTES + 1};
    lat_channel *out = sender(&r, send, desc), *in = receiver(&r, recv, desc);
    for (int turn = 0; turn < LAT_TRIAL_ROUNDS(2); turn++) {
      fill_pattern(send, desc.bytes, turn + world_rank);
      start_in_order(turn & 1 ? in : out, turn & 1 ? out : in);
      OK(lat_channel_wait(world_rank ? in : out, NULL));
      OK(lat_channel_wait(world_rank ? out : in, NULL));
      CHECK(has_pattern(recv, desc.bytes, turn + r.left), "kinds %d, turn %d", kinds, turn);
    }
    const lat_endpoints *all = r.grid->endpoints;
    lat_tuned_choice choice = kinds >> 1 ? LAT_SHARED_COPIER : LAT_MPI_COPIES;
    if (all->regions && lat_grid_on_my_node(r.grid, r.left) &&
        (kinds >> 1 || (!kinds && all->guards.is_ob1)))
      cr_assert_gt(all->tuners[choice][lat_size_class(desc.bytes)].tuner.times[1].count, 0);
    wait_and_free(&out);
    wait_and_free(&in);
    close_ring(&r);
  }
}

MPI_TEST(channel, a_send_that_is_far_too_long_ends_while_its_receiver_is_in_mpi, "2") {
  enum { SMALL = 64 };
  allow_messages_that_are_too_long();
  ring r = open_ring();
  for (int turn = 0; turn < 16; turn++) {
    bool receiver_first = turn & 1, overflowed = turn & 2;
    lat_channel_desc desc = {.tag = turn, .bytes = SMALL}, other = {.tag = turn + LAT_CELLS};
    if (world_rank == 0) desc.bytes = turn & 4 ? 3 * MIB : 5000;
    lat_channel *channel =
        world_rank ? receiver(&r, r.recv[0], desc) : sender(&r, r.send[turn >> 3], desc);
    lat_channel *blocker = world_rank ? receiver(&r, NULL, other) : sender(&r, NULL, other);
    fill_pattern(r.recv[0] + SMALL, 3 * MIB, turn);
    if (world_rank == 0 && overflowed) OK(lat_channel_start(blocker)); /* it takes the same cell */
    for (int step = 0; step < 2; step++) {
      if (world_rank == (step ^ receiver_first)) OK(lat_channel_start(channel));
      MPI_Barrier(MPI_COMM_WORLD);
    }
    if (world_rank == 0) OK(lat_channel_wait(channel, NULL));
    MPI_Barrier(MPI_COMM_WORLD);
    if (world_rank == 1) FAILS(lat_channel_wait(channel, NULL), LAT_ERR_MISMATCH, " sent ");
    CHECK(has_pattern(r.recv[0] + SMALL, 3 * MIB, turn), "overrun in turn %d", turn);
    if (world_rank == 1 && overflowed) OK(lat_channel_start(blocker));
    wait_and_free(&blocker);
    OK(lat_channel_free(&channel));
  }
  close_ring(&r);
}

MPI_TEST_ONCE(channel, a_small_overflowed_send_ends_even_if_mpi_buffers_nothing, "2") {
  ring r = open_ring();
  mpi_buffers_nothing = true;
  for (int turn = 0; turn < 3; turn++) {
    lat_channel *channels[2]; /* their tags share a cell, so the second overflows */
    for (size_t i = 0; i < 2; i++) {
      lat_channel_desc desc = {.tag = turn + (int)i * LAT_CELLS, .bytes = 600};
      channels[i] = world_rank ? receiver(&r, r.recv[i], desc) : sender(&r, r.send[i], desc);
      fill_pattern(r.send[i], 600, desc.tag);
      if (world_rank == 0) OK(lat_channel_start(channels[i]));
    }
    if (world_rank == 1) OK(lat_channel_start(channels[1]));
    if (world_rank == 0) wait_and_free(&channels[1]);
    memset(r.send[1], 0, 600);
    MPI_Barrier(MPI_COMM_WORLD);
    if (world_rank == 1) OK(lat_channel_start(channels[0]));
    for (int i = 0; i <= world_rank; i++) wait_and_free(&channels[i]);
    CHECK(world_rank == 0 || has_pattern(r.recv[1], 600, turn + LAT_CELLS), "turn %d", turn);
  }
  mpi_buffers_nothing = false;
  close_ring(&r);
}

/* Rank 0 sends one message to rank 1. Gives the protocol that carried it. */
static lat_protocol send_one(const ring *r, size_t bytes, int from, int to, bool receiver_first) {
  lat_protocols before = *r->grid->protocols;
  lat_channel_desc desc = {.bytes = bytes};
  lat_channel *channel =
      world_rank ? receiver(r, r->recv[to], desc) : sender(r, r->send[from], desc);
  fill_pattern(r->send[from], bytes, bytes + to);
  for (int turn = 0; turn < 2; turn++) {
    if (world_rank == (turn ^ receiver_first)) OK(lat_channel_start(channel));
    MPI_Barrier(MPI_COMM_WORLD);
  }
  /* An offer to private memory stands until its receiver pulls it. */
  if (world_rank == 1) wait_and_free(&channel);
  MPI_Barrier(MPI_COMM_WORLD);
  if (world_rank == 0) wait_and_free(&channel);
  CHECK(world_rank == 0 || has_pattern(r->recv[to], bytes, bytes + to), "%zu bytes", bytes);
  int used = 0;
  while (used < LAT_PROTOCOL_COUNT && r->grid->protocols->sent[used] == before.sent[used]) used++;
  MPI_Bcast(&used, 1, MPI_INT, 0, MPI_COMM_WORLD);
  return lat_grid_on_my_node(r->grid, r->right) || used != LAT_BY_MPI ? used : LAT_PROTOCOL_COUNT;
}

#define TAKES(protocol, call)                                                                      \
  do {                                                                                             \
    lat_protocol used = (call);                                                                    \
    cr_assert(used == (protocol) || used == LAT_PROTOCOL_COUNT, "took protocol %d", used);         \
  } while (0)

MPI_TEST_ONCE(channel, each_protocol_serves_its_kind_of_message, "2") {
  enum { PRIVATE, SHARED };
  ring r = open_ring();
  for (int receiver_first = 0; receiver_first < 2; receiver_first++) {
    TAKES(LAT_EAGER, send_one(&r, 100, SHARED, SHARED, receiver_first));
    TAKES(LAT_EAGER, send_one(&r, 20000, PRIVATE, PRIVATE, receiver_first));
    TAKES(LAT_RENDEZVOUS, send_one(&r, 5 * MIB, SHARED, SHARED, receiver_first));
    TAKES(LAT_BY_MPI, send_one(&r, 5 * MIB, PRIVATE, PRIVATE, receiver_first));
    TAKES(receiver_first ? LAT_BY_MPI : LAT_RENDEZVOUS,
          send_one(&r, 5 * MIB, SHARED, PRIVATE, receiver_first));
  }
  TAKES(LAT_RENDEZVOUS, send_one(&r, 5 * MIB, PRIVATE, SHARED, true));
  close_ring(&r);
}

MPI_TEST_ONCE(channel, the_private_switch_forces_a_protocol, "2") {
  static const char *const names[] = {
      [LAT_EAGER] = "eager", [LAT_RENDEZVOUS] = "rendezvous", [LAT_BY_MPI] = "mpi"};
  for (lat_protocol forced = 0; forced < LAT_PROTOCOL_COUNT; forced++) {
    if (!names[forced]) continue;
    setenv("LATCOMM_PROTOCOL", names[forced], true);
    ring r = open_ring();
    for (int turn = 0; turn < 4; turn++)
      TAKES(forced, send_one(&r, turn & 1 ? 1000 : MIB, 1, 1, turn & 2));
    close_ring(&r);
  }
}

MPI_TEST_ONCE(channel, any_two_ranks_of_a_node_share_memory, "8") {
  ring r = open_ring();
  uint64_t on_node = 0;
  for (int step = 1; step < world_size; step++) {
    r.right = (world_rank + step) % world_size;
    r.left = (world_rank + world_size - step) % world_size;
    lat_channel_desc desc = {.bytes = 1000};
    lat_channel *out = sender(&r, r.send[0], desc), *in = receiver(&r, r.recv[0], desc);
    start_in_order(out, in);
    wait_and_free(&out);
    wait_and_free(&in);
    on_node += lat_grid_on_my_node(r.grid, r.right);
  }
  cr_assert_eq(lat_grid_traffic(r.grid).shared_bytes, 1000 * on_node);
  close_ring(&r);
}

MPI_TEST_ONCE(channel, the_checking_mode_sees_a_strided_send_change_in_flight, "2") {
  setenv("LATCOMM_CHECK", "on", true);
  ring r = open_ring();
  lat_channel *out =
      sender(&r, r.send[0], (lat_channel_desc){.bytes = 8, .blocks = 4, .stride = 16});
  lat_channel *in =
      receiver(&r, r.recv[0], (lat_channel_desc){.bytes = 64, .accepts_shorter = true});
  for (int changed = 8; changed <= 16; changed += 8) { /* in a gap, then in a block */
    start_in_order(in, out);
    OK(lat_channel_wait(in, NULL));
    r.send[0][changed]++;
    FAILS(lat_channel_wait(out, NULL), changed == 8 ? LAT_OK : LAT_ERR_CHECK,
          changed == 8 ? "" : "changed in flight");
  }
  OK(lat_channel_free(&out));
  OK(lat_channel_free(&in));
  close_ring(&r);
}

MPI_TEST_ONCE(channel, misuse_is_refused, "1") {
  ring r = open_ring();
  lat_channel *channel = NULL;
#define REFUSED(status, words, ...)                                                                \
  FAILS(lat_channel_declare_send(r.grid, "", &(lat_channel_desc){__VA_ARGS__}, &channel), status,  \
        words)
  REFUSED(LAT_ERR_ARGUMENT, "peer is 1", .peer = 1);
  REFUSED(LAT_ERR_ARGUMENT, "tag is -1", .tag = -1);
  REFUSED(LAT_ERR_ARGUMENT, "blocks is -1", .blocks = -1);
  REFUSED(LAT_ERR_ARGUMENT, "overlap", .bytes = 8, .blocks = 2, .stride = -4);
  REFUSED(LAT_ERR_ARGUMENT, "accepts_shorter", .accepts_shorter = true);
  REFUSED(LAT_ERR_LIMIT, "bytes", .bytes = SIZE_MAX);
  cr_assert_null(channel);

  lat_request *request = NULL;
  channel = receiver(&r, NULL, (lat_channel_desc){.bytes = 8});
  FAILS(lat_channel_start(channel), LAT_ERR_ARGUMENT, "data is NULL");
  FAILS(lat_channel_request(channel, &request), LAT_ERR_STATE, "not in flight");
  OK(lat_channel_set_data(channel, r.recv[1]));
  OK(lat_channel_start(channel));
  FAILS(lat_channel_start(channel), LAT_ERR_STATE, "in flight");
  FAILS(lat_channel_set_data(channel, r.recv[0]), LAT_ERR_STATE, "in flight");
  FAILS(lat_channel_free(&channel), LAT_ERR_STATE, "in flight");
  FAILS(lat_free(r.grid, r.recv[1]), LAT_ERR_STATE, "in flight");
  FAILS(lat_channel_wait(channel, NULL), LAT_ERR_STATE, "never");
  OK(lat_channel_request(channel, &request));
  FAILS(lat_channel_wait(channel, NULL), LAT_ERR_STATE, "a request was made");
  OK(lat_send_to_recv_from(r.grid, r.send[0], 0, NULL, MPI_PROC_NULL, 8, 0));
  OK(lat_wait(&request, NULL));
  FAILS(lat_grid_destroy(&r.grid), LAT_ERR_STATE, "channels not freed");
  OK(lat_channel_free(&channel));
  close_ring(&r);
}
