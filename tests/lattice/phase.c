#include "lattice/sparse/outbox.h"
#include "tests/support/harness.h"

#include <string.h>

enum { MOST_BYTES = 9000 };

static uint64_t seed_of(int turn, int from, int to) {
  return (uint64_t)turn * 400 + from * 20L + to;
}

/* Negative if there is no message. */
static long size_of(int turn, int from, int to) {
  uint64_t state = seed_of(turn, from, to), kind = random_below(&state, 6);
  return kind < 3 || turn % 10 == 9 ? -1 : kind == 3 ? 0 : (long)random_below(&state, MOST_BYTES);
}

static void run_phase(lat_phase *phase, int turn, bool ordered, uint64_t *state) {
  static char data[MOST_BYTES];
  int expected = 0;
  OK(lat_phase_begin(phase));
  for (int peer = 0; peer < world_size; peer++) {
    expected |= (size_of(turn, peer, world_rank) >= 0) << peer;
    if (size_of(turn, world_rank, peer) < 0) continue;
    size_t bytes = (size_t)size_of(turn, world_rank, peer), packed = 0;
    fill_pattern(data, bytes, seed_of(turn, world_rank, peer));
    OK(lat_phase_pack(phase, peer, data, bytes / 3));
    OK(lat_phase_pack(phase, peer, data + bytes / 3, bytes - bytes / 3));
    OK(lat_phase_packed(phase, peer, &packed));
    CHECK(packed == bytes, "packed");
  }
  OK(lat_phase_send(phase));
  for (bool received = false;; random_stall(state)) {
    OK(lat_phase_receive(phase, &received));
    if (!received) break;
    int from = lat_phase_sender(phase);
    size_t bytes = lat_phase_size(phase);
    CHECK(expected >> from & 1 && (long)bytes == size_of(turn, from, world_rank), "turn %d", turn);
    CHECK(!ordered || expected % (1 << from) == 0, "a lower sender was passed over");
    expected ^= 1 << from;
    OK(lat_phase_unpack(phase, data, bytes));
    CHECK(has_pattern(data, bytes, seed_of(turn, from, world_rank)), "turn %d", turn);
  }
  CHECK(!expected, "turn %d lost a message", turn);
}

MPI_TEST(phase, random_messages_arrive_in_their_own_phase, "1 2 5") {
  lat_grid *grid = ring_grid();
  uint64_t state = (uint64_t)world_rank;
  for (lat_delivery delivery = LAT_SENDER_ORDER; delivery <= LAT_ARRIVAL_ORDER; delivery++) {
    lat_phase *phase = NULL;
    OK(lat_phase_create(grid, &(lat_phase_desc){delivery}, &phase));
    for (int turn = 0; turn < 60; turn++) run_phase(phase, turn, !delivery, &state);
    OK(lat_phase_destroy(&phase));
  }
  OK(lat_grid_destroy(&grid));
}

static void check_views_and_misuse(lat_phase *phase, int peer) {
  bool received = false;
  char letter = 0;
  const void *views[2];
  size_t bytes = 0;
  FAILS(lat_phase_pack(phase, peer, "x", 1), LAT_ERR_STATE, "no phase");
  OK(lat_phase_begin(phase));
  FAILS(lat_phase_begin(phase), LAT_ERR_STATE, "has begun");
  FAILS(lat_phase_receive(phase, &received), LAT_ERR_STATE, "not been sent");
  FAILS(lat_phase_pack(phase, world_size, "x", 1), LAT_ERR_ARGUMENT, "dest");
  FAILS(lat_phase_pack(phase, peer, "x", SIZE_MAX), LAT_ERR_LIMIT, "bytes");
  OK(lat_phase_pack(phase, MPI_PROC_NULL, "x", 1));
  OK(lat_phase_pack(phase, peer, "x", 1));
  OK(lat_phase_pack(phase, peer, (double[]){1.5, 2.5}, 2 * sizeof(double)));
  OK(lat_phase_send(phase));
  FAILS(lat_phase_pack(phase, peer, "x", 1), LAT_ERR_STATE, "has been sent");
  FAILS(lat_phase_unpack(phase, &letter, 1), LAT_ERR_STATE, "no message");
  FAILS(lat_phase_destroy(&phase), LAT_ERR_STATE, "not ended");

  FAILS(lat_phase_read_frame(phase, views, &bytes), LAT_ERR_MISMATCH, "no frame");
  OK(lat_phase_unpack(phase, &letter, 1));
  FAILS(lat_phase_view(phase, 17, views), LAT_ERR_ARGUMENT, "past the end");
  for (int i = 0; i < 2; i++) OK(lat_phase_view(phase, sizeof(double), &views[i]));
  for (int i = 0; i < 2; i++)
    cr_assert((uintptr_t)views[i] % sizeof(double) == 0 && *(const double *)views[i] == 1.5 + i);
  FAILS(lat_phase_unpack(phase, &letter, 1), LAT_ERR_ARGUMENT, "past the end");
  OK(lat_phase_receive(phase, &received));
  cr_assert(letter == 'x' && !received && lat_phase_sender(phase) == MPI_PROC_NULL);
}

static void check_frames(lat_phase *phase) {
  char text[40];
  fill_pattern(text, sizeof text, (uint64_t)world_rank);
  OK(lat_phase_begin(phase));
  for (int i = 0; i < 40 * world_size; i++)
    OK(lat_phase_write_frame(phase, i % world_size, text, (size_t)(i / world_size)));
  OK(lat_phase_send(phase));
  const void *data = NULL;
  size_t bytes = 0;
  for (int i = 0; i < 40 * world_size; i++) {
    OK(lat_phase_read_frame(phase, &data, &bytes));
    CHECK(data && (uintptr_t)data % _Alignof(max_align_t) == 0 && bytes == (size_t)i % 40, "%d", i);
    CHECK(lat_phase_sender(phase) == i / 40 && has_pattern(data, bytes, (uint64_t)i / 40), "%d", i);
  }
  OK(lat_phase_read_frame(phase, &data, &bytes));
  cr_assert_null(data);
}

MPI_TEST_ONCE(phase, views_and_frames_are_aligned_and_misuse_is_harmless, "2") {
  lat_grid *grid = ring_grid();
  lat_phase *phase = NULL;
  FAILS(lat_phase_create(grid, &(lat_phase_desc){(lat_delivery)world_rank}, &phase),
        LAT_ERR_MISMATCH, "delivery");
  FAILS(lat_phase_create(grid, &(lat_phase_desc){(lat_delivery)(2 * world_rank)}, &phase),
        LAT_ERR_ARGUMENT, "is 2");
  OK(lat_phase_create(grid, &(lat_phase_desc){0}, &phase));
  FAILS(lat_grid_destroy(&grid), LAT_ERR_STATE, "objects");
  check_views_and_misuse(phase, 1 - world_rank);
  check_frames(phase);
  lat_phase *other = NULL;
  OK(lat_phase_create(grid, &(lat_phase_desc){0}, &other));
  FAILS(lat_phase_destroy(world_rank ? &phase : &other), LAT_ERR_MISMATCH, "phase");
  OK(lat_phase_destroy(&other));
  OK(lat_phase_destroy(&phase));
  OK(lat_grid_destroy(&grid));
}

Test(phase, outbox_grows_with_the_peers_and_not_their_numbers) {
  enum { PEERS = 2000, APART = 1 << 20 };
  lat_outbox outbox = {0};
  for (int i = 0; i < 50 * PEERS; i++) {
    char *room = NULL;
    OK(lat_outbox_extend(&outbox, i % PEERS * APART, sizeof i, &room));
    memcpy(room, &i, sizeof i);
  }
  cr_assert(outbox.parcels.count == PEERS && outbox.slot_count <= (size_t)4 * PEERS);
  for (int i = 0; i < 50 * PEERS; i++)
    CHECK(((int *)outbox.parcels.items[i % PEERS].data)[i / PEERS] == i, "item %d", i);
  cr_assert(lat_outbox_bytes(&outbox, APART) == 50 * sizeof(int) && !lat_outbox_bytes(&outbox, 1));
  lat_outbox_release(&outbox);
}
