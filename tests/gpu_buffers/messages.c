/* Exchanges and channels on a GPU's buffers. A stray access by the library is a crash. */
#include "tests/support/gpu_mpi.h"
#include "tests/support/harness.h"

#include <stdlib.h>
#include <string.h>

enum { PRIVATE, SHARED, RESERVED, HIGH, KINDS };
enum { ROOM = 3 << 20, NONE = MPI_PROC_NULL, UNTOUCHED = 0x5a };

/* A buffer of each kind to send from, and one to receive into. */
typedef struct {
  lat_grid *grid;
  char *out[KINDS], *in[KINDS];
} ring;

static ring open_ring(void) {
  ring r = {.grid = ring_grid()};
  void *shared = NULL;
  OK(lat_alloc(r.grid, 2UL * ROOM, &shared));
  r.out[PRIVATE] = malloc(2UL * ROOM);
  r.out[SHARED] = shared;
  r.out[RESERVED] = gpu_alloc(2UL * ROOM, GPU_RESERVED);
  r.out[HIGH] = gpu_alloc(2UL * ROOM, GPU_HIGH);
  for (int kind = 0; kind < KINDS; kind++) r.in[kind] = r.out[kind] + ROOM;
  return r;
}

static void close_ring(ring *r) {
  free(r->out[PRIVATE]);
  OK(lat_free(r->grid, r->out[SHARED]));
  gpu_free(r->out[RESERVED]);
  gpu_free(r->out[HIGH]);
  OK(lat_grid_destroy(&r->grid));
}

/* Rank 0 sends to `receiver`, in blocks of 8 bytes; its receive has room for one block more. */
typedef struct {
  int receiver, blocks, from, to;
  ptrdiff_t from_stride, to_stride;
  bool receiver_first, receiver_ends_first;
} message;

static void check_arrival(const char *in, message m, uint64_t seed) {
  for (int i = 0; i <= m.blocks; i++) {
    uint64_t expected[2];
    memset(expected, UNTOUCHED, sizeof expected);
    if (i < m.blocks) expected[0] = seed + (uint64_t)i;
    CHECK(!memcmp(in + i * m.to_stride, expected, (size_t)m.to_stride),
          "block %d of %d, from kind %d (stride %td) to kind %d (stride %td) on rank %d", i,
          m.blocks, m.from, m.from_stride, m.to, m.to_stride, m.receiver);
  }
}

/* Each end starts, and then ends, while the other is blocked in MPI. */
static void pass(const ring *r, message m, uint64_t seed) {
  lat_channel *ends[2] = {NULL, NULL}; /* the send, and the receive */
  char *out = gpu_bytes(r->out[m.from]), *in = gpu_bytes(r->in[m.to]);
  if (world_rank == 0) {
    for (int i = 0; i < m.blocks; i++)
      memcpy(out + i * m.from_stride, &(uint64_t){seed + (uint64_t)i}, 8);
    lat_channel_desc desc = {m.receiver, .bytes = 8, .blocks = m.blocks, .stride = m.from_stride};
    OK(lat_channel_declare_send(r->grid, r->out[m.from], &desc, &ends[0]));
  }
  if (world_rank == m.receiver) {
    memset(in, UNTOUCHED, (size_t)((m.blocks + 1) * m.to_stride));
    lat_channel_desc desc = {
        .bytes = 8, .blocks = m.blocks + 1, .stride = m.to_stride, .accepts_shorter = true};
    OK(lat_channel_declare_recv(r->grid, r->in[m.from], &desc, &ends[1]));
    OK(lat_channel_set_data(ends[1], r->in[m.to]));
  }
  for (int turn = 0; turn < 2; turn++) {
    if (ends[turn ^ m.receiver_first]) OK(lat_channel_start(ends[turn ^ m.receiver_first]));
    MPI_Barrier(MPI_COMM_WORLD);
  }
  size_t bytes[2] = {0, 0};
  for (int turn = 0; turn < 2; turn++) {
    int end = turn ^ m.receiver_ends_first;
    if (ends[end]) OK(lat_channel_wait(ends[end], &bytes[end]));
    OK(lat_channel_free(&ends[end]));
    MPI_Barrier(MPI_COMM_WORLD);
  }
  if (world_rank != m.receiver) return;
  CHECK(bytes[1] == 8 * (size_t)m.blocks, "%zu bytes came in %d blocks", bytes[1], m.blocks);
  check_arrival(in, m, seed);
}

static void pass_in_every_way(const ring *r, int blocks, int ways) {
  static uint64_t seed;
  for (int pair = 0; pair < KINDS * KINDS; pair++)
    for (int way = 0; way < ways; way++) {
      message m = {.blocks = blocks,
                   .from = pair / KINDS,
                   .to = pair % KINDS,
                   .receiver_first = way & 1,
                   .receiver = way & 2 ? 0 : 1,
                   .from_stride = way & 4 ? 16 : 8,
                   .to_stride = way & 8 ? 16 : 8,
                   .receiver_ends_first = way & 16};
      if (m.from < RESERVED && m.to < RESERVED) continue;
      long copies = gpu_local_copies;
      pass(r, m, seed += 1 << 20);
      bool is_direct = m.from >= RESERVED && m.to >= RESERVED && m.receiver;
      CHECK(!is_direct || getenv("LATCOMM_CHECK") || gpu_local_copies == copies,
            "a message between two devices went by way of the host");
    }
}

MPI_TEST(gpu_buffers, either_end_of_a_channel_may_be_on_a_device_and_finish_alone, "2") {
  ring r = open_ring();
  pass_in_every_way(&r, 2, 32);     /* fits in a cell */
  pass_in_every_way(&r, 600, 32);   /* needs a slot, and Open MPI's guard against overruns */
  pass_in_every_way(&r, 9000, 16);  /* is offered, if it is shared */
  pass_in_every_way(&r, 280000, 4); /* is larger than any slot */
  close_ring(&r);

  setenv("LATCOMM_CHECK", "on", true); /* each checksum is taken from a copy on the host */
  r = open_ring();
  pass_in_every_way(&r, 100, 16);
  unsetenv("LATCOMM_CHECK");
  close_ring(&r);
}

/* The longest burst is more than the table of a pair of ranks holds. */
MPI_TEST(gpu_buffers, exchanges_of_mixed_kinds_under_one_tag_keep_their_order, "1 3") {
  enum { BURSTS = 60, LONGEST = 40, PLACE = 70000 };
  static const size_t sizes[] = {8, 600, 4000, PLACE};
  ring r = open_ring();
  int next = (world_rank + 1) % world_size, previous = (world_rank + world_size - 1) % world_size;
  uint64_t common = 5, own = 7 + (uint64_t)world_rank;
  for (uint64_t burst = 0; burst < BURSTS; burst++) {
    size_t count = burst % 10 ? 1 + burst % 4 : LONGEST, bytes[LONGEST];
    lat_request *requests[LONGEST] = {0};
    char *in[LONGEST];
    for (size_t i = 0; i < count; i++) {
      bytes[i] = sizes[random_below(&common, 4)];
      char *out = r.out[random_below(&own, KINDS)] + i * PLACE;
      in[i] = r.in[random_below(&own, KINDS)] + i * PLACE;
      fill_pattern(gpu_bytes(out), bytes[i], (burst * LONGEST + i) * 3 + (uint64_t)world_rank);
      random_stall(&own);
      if (count < LONGEST && random_below(&own, 2))
        OK(lat_send_to_recv_from(r.grid, out, next, in[i], previous, bytes[i], 0));
      else
        OK(lat_send_to_recv_from_begin(r.grid, out, next, in[i], previous, bytes[i], 0,
                                       &requests[i]));
    }
    OK(lat_wait_all(requests, count, NULL));
    for (size_t i = 0; i < count; i++)
      CHECK(has_pattern(gpu_bytes(in[i]), bytes[i], (burst * LONGEST + i) * 3 + (uint64_t)previous),
            "burst %d, message %zu", (int)burst, i);
  }

  /* A send to this rank itself ends before its receive starts, and the buffer is then reused. */
  fill_pattern(gpu_bytes(r.out[HIGH]), PLACE, 1);
  OK(lat_send_to_recv_from(r.grid, r.out[HIGH], world_rank, NULL, NONE, PLACE, 0));
  fill_pattern(gpu_bytes(r.out[HIGH]), PLACE, 2);
  OK(lat_send_to_recv_from(r.grid, NULL, NONE, r.in[RESERVED], world_rank, PLACE, 0));
  cr_assert(has_pattern(gpu_bytes(r.in[RESERVED]), PLACE, 1));

  lat_request *typed = NULL;
  OK(lat_recv_begin(r.grid, r.in[RESERVED], PLACE / 8, LAT_F64, previous, 0, &typed));
  OK(lat_send(r.grid, r.out[HIGH], PLACE / 8, LAT_F64, next, 0));
  OK(lat_wait(&typed, NULL));
  cr_assert(has_pattern(gpu_bytes(r.in[RESERVED]), PLACE, 2));
  close_ring(&r);
}

/* Rank 0 sends to rank 1, and rank `first` starts first. If `refused`, MPI then refuses the other's
 * device buffer. Gives what this rank's wait returns. */
static lat_status try_message(const ring *r, int from, int to, size_t sent, size_t room, int first,
                              bool refused) {
  lat_request *request = NULL;
  for (int turn = 0; turn < 2; turn++) {
    gpu_mpi_refuses = refused && turn;
    if (world_rank == 0 && turn == first)
      OK(lat_send_to_recv_from_begin(r->grid, r->out[from], 1, NULL, NONE, sent, 0, &request));
    if (world_rank == 1 && turn != first)
      OK(lat_send_to_recv_from_begin(r->grid, NULL, NONE, r->in[to], 0, room, 0, &request));
    MPI_Barrier(MPI_COMM_WORLD);
  }
  lat_status status = lat_wait(&request, NULL);
  gpu_mpi_refuses = false;
  return status;
}

MPI_TEST_ONCE(gpu_buffers, a_message_on_a_node_that_is_too_long_or_not_copied_is_an_error, "2") {
  ring r = open_ring();
  lat_status mismatch = world_rank ? LAT_ERR_MISMATCH : LAT_OK;
  lat_status lost = world_rank ? LAT_ERR_MEMORY : LAT_OK;
  for (size_t room = 16; room < 1000000; room *= 80) {
    for (int way = 0; way < 2 * KINDS * KINDS; way++) {
      int from = way / 2 / KINDS, to = way / 2 % KINDS;
      gpu_bytes(r.in[to])[room] = UNTOUCHED;
      memset(gpu_bytes(r.out[from]), 0, 2 * room);
      FAILS(try_message(&r, from, to, 2 * room, room, way % 2, false), mismatch,
            world_rank ? "but rank 0 sent" : "");
      CHECK(gpu_bytes(r.in[to])[room] == UNTOUCHED, "way %d overran %zu bytes", way, room);
    }
    if (room > 65536) continue; /* the host's end might choose MPI, and nothing would be copied */
    const char *words = world_rank ? "MPI failed to copy a device's buffer" : "";
    for (int host = PRIVATE; host <= SHARED; host++) {
      FAILS(try_message(&r, RESERVED, host, room, room, 1, true), lost, words);
      FAILS(try_message(&r, host, RESERVED, room, room, 0, true), lost, words);
    }
  }
  close_ring(&r);
}
