#include "tests/support/harness.h"

#include <complex.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static lat_window *make_window(lat_grid *grid, lat_window_desc desc) {
  lat_window *window = NULL;
  OK(lat_window_create(grid, &desc, &window));
  return window;
}

static size_t count_of(int rank) { return 3000 * (size_t)((rank + 1) % 3); }

static void check_views(lat_grid *grid, lat_window *window, bool shared) {
  bool addressable = shared && (route != ROUTE_MPI_ONLY || lat_grid_node_size(grid) == 1);
  cr_assert(lat_window_is_shared(window) == addressable && lat_window_size(window) == world_size);
  void *base = NULL;
  size_t count = 0;
  FAILS(lat_window_view(window, world_rank, 8, &base, &count), LAT_ERR_MISMATCH, "window's is 12");
  for (int rank = 0; rank < world_size; rank++) {
    if (!lat_grid_on_my_node(grid, rank)) {
      FAILS(lat_window_view(window, rank, 12, &base, &count), LAT_ERR_ARGUMENT, "another node");
      continue;
    }
    OK(lat_window_view(window, rank, 12, &base, &count));
    cr_assert(count == count_of(rank) && (base != NULL) == (addressable || rank == world_rank));
    if (base) cr_assert(has_pattern(base, 12 * count, (uint64_t)rank));
  }
}

/* Allocated, shared and exposed, with records of 12 bytes; every third rank has none. */
MPI_TEST(window, puts_and_gets_move_data_within_bounds, "1 2 4") {
  static char exposed[6000 * 12], data[6000 * 12];
  lat_grid *grid = ring_grid();
  int next = (world_rank + 1) % world_size;
  for (int kind = 0; kind < 3; kind++) {
    lat_window *window = make_window(grid, (lat_window_desc){.element_size = 12,
                                                             .count = count_of(world_rank),
                                                             .shared = kind == 1,
                                                             .data = kind == 2 ? exposed : NULL});
    size_t count = count_of(next);
    fill_pattern(data, 12 * count, (uint64_t)next);
    OK(lat_window_lock(window, next, LAT_LOCK_EXCLUSIVE));
    OK(lat_window_put(window, data, count / 2, next, 0));
    OK(lat_window_put(window, data + 6 * count, count / 2, next, count / 2));
    FAILS(lat_window_put(window, data, 1, next, count), LAT_ERR_ARGUMENT, "out of bounds");
    FAILS(lat_window_get(window, data, 2, next, SIZE_MAX), LAT_ERR_ARGUMENT, "out of bounds");
    OK(lat_window_flush(window, LAT_ALL_RANKS));
    OK(lat_window_unlock(window, next));
    OK(lat_barrier(grid));

    OK(lat_window_lock(window, LAT_ALL_RANKS, LAT_LOCK_SHARED));
    OK(lat_window_sync(window));
    check_views(grid, window, kind == 1);
    for (int rank = 0; rank < world_size; rank++) {
      memset(data, 0, sizeof data);
      OK(lat_window_get(window, data, count_of(rank), rank, 0));
      OK(lat_window_flush_local(window, rank % 2 ? rank : LAT_ALL_RANKS));
      cr_assert(has_pattern(data, 12 * count_of(rank), (uint64_t)rank));
    }
    OK(lat_window_unlock(window, LAT_ALL_RANKS));
    OK(lat_window_destroy(&window));
  }
  OK(lat_grid_destroy(&grid));
}

enum { TURNS = 40 };

/* Adds one by a read and a write that nothing but the lock keeps together. */
static void increment(lat_window *window, int locked, uint64_t *state) {
  int64_t value = 0, *counter = NULL;
  size_t count = 0;
  OK(lat_window_lock(window, locked, LAT_LOCK_EXCLUSIVE));
  if (lat_window_view(window, 0, sizeof value, (void **)&counter, &count) != LAT_OK || !counter) {
    OK(lat_window_get(window, &value, 1, 0, 0));
    OK(lat_window_flush(window, 0));
    value++;
    OK(lat_window_put(window, &value, 1, 0, 0));
  } else {
    value = *counter;
    random_stall(state);
    *counter = value + 1;
  }
  OK(lat_window_unlock(window, locked));
}

MPI_TEST(window, exclusive_locks_and_tickets_lose_no_update, "1 4") {
  lat_grid *grid = ring_grid();
  lat_window *window =
      make_window(grid, (lat_window_desc){.type = LAT_I64, .count = 2, .shared = true});
  uint64_t state = (uint64_t)world_rank;
  for (int turn = 0; turn < TURNS; turn++) increment(window, turn % 4 ? 0 : LAT_ALL_RANKS, &state);
  OK(lat_barrier(grid));

  int64_t tickets = 0, total = 0, all = (int64_t)TURNS * world_size;
  OK(lat_window_lock(window, 0, LAT_LOCK_SHARED));
  OK(lat_window_get(window, &total, 1, 0, 0));
  for (int turn = 0; turn < TURNS; turn++) {
    int64_t ticket = 1;
    OK(lat_window_fetch_and_op(window, &ticket, &ticket, LAT_SUM, 0, 1));
    tickets += ticket;
  }
  OK(lat_window_unlock(window, 0));
  OK(lat_sum_one(grid, &tickets));
  cr_assert(total == all && tickets == all * (all - 1) / 2);
  OK(lat_window_destroy(&window));
  OK(lat_grid_destroy(&grid));
}

/* A writer makes the two elements differ for a while. The memory is lat_alloc's, or on the last
 * rank the library's own. */
MPI_TEST(window, shared_locks_keep_out_exclusive_ones, "4") {
  lat_grid *grid = ring_grid();
  void *memory = NULL;
  OK(lat_alloc(grid, 2 * sizeof(int64_t), &memory));
  lat_window_desc desc = {.type = LAT_I64};
  if (world_rank < world_size - 1) desc.count = 2, desc.data = memory;
  lat_window *window = make_window(grid, desc);
  uint64_t state = (uint64_t)world_rank;
  for (int turn = 0; turn < TURNS; turn++) {
    bool writes = (turn + world_rank) % 3 == 0;
    int64_t pair[2] = {0}, value = turn * world_size + world_rank + 1;
    OK(lat_window_lock(window, 0, writes ? LAT_LOCK_EXCLUSIVE : LAT_LOCK_SHARED));
    for (size_t i = 0; i < 2; i++) {
      OK(writes ? lat_window_put(window, &value, 1, 0, i)
                : lat_window_get(window, &pair[i], 1, 0, i));
      OK(lat_window_flush(window, 0));
      random_stall(&state);
    }
    OK(lat_window_unlock(window, 0));
    CHECK(pair[0] == pair[1], "turn %d", turn);
  }
  OK(lat_window_destroy(&window));
  OK(lat_free(grid, memory));
  OK(lat_grid_destroy(&grid));
}

/* Rank 0 asks for a lock that rank 1 holds, and may return only once that has begun to unlock. */
static void check_lock_is_held(void) {
  lat_grid *grid = ring_grid();
  int exposed = 0;
  lat_window *window = make_window(grid, (lat_window_desc){LAT_I32, .count = 1, .data = &exposed});
  if (world_rank == 1) OK(lat_window_lock(window, 2, LAT_LOCK_EXCLUSIVE));
  OK(lat_barrier(grid));
  if (world_rank == 0) OK(lat_window_lock(window, 2, LAT_LOCK_SHARED));
  if (world_rank == 1) usleep(100000);
  double mine = lat_time(), unlocked = mine;
  if (world_rank < 2) OK(lat_window_unlock(window, 2));
  OK(lat_broadcast(grid, &unlocked, sizeof unlocked, 1));
  cr_assert(world_rank > 0 || mine >= unlocked);
  OK(lat_window_destroy(&window));
  OK(lat_grid_destroy(&grid));
}

MPI_TEST_ONCE(window, a_lock_is_held_on_return, "3") { check_lock_is_held(); }

enum { LENGTH = 2100 };

/* Small whole numbers, so that order cannot matter; with both signs, zeros, and a NaN. */
static void fill_operands(void *values, lat_type type, uint64_t *state) {
  fill_pattern(values, LENGTH * lat_type_size(type), random_below(state, 1000));
  for (size_t i = 0; i < LENGTH; i++) {
    double value = (double)random_below(state, 9) - 4;
    if (type == LAT_F64) ((double *)values)[i] = i == 7 && world_rank == 1 ? NAN : value + 0.5;
    if (type == LAT_F32) ((float *)values)[i] = (float)(value + 0.5);
    if (type == LAT_COMPLEX_F64) ((double complex *)values)[i] = value + 0.5 + 0.125 * I;
    if (type == LAT_COMPLEX_F32)
      ((float complex *)values)[i] = (float complex)(value + 0.5 + 0.125 * I);
    if (type > LAT_COMPLEX_F32 && value == 0)
      memset((char *)values + i * lat_type_size(type), 0, lat_type_size(type));
  }
}

static void check_accumulate(lat_grid *grid, lat_window *window, lat_type type, lat_op op,
                             uint64_t *state) {
  static double complex mine[LENGTH], expected[LENGTH], got[LENGTH];
  size_t size = lat_type_size(type);
  fill_operands(mine, type, state);
  memcpy(expected, mine, sizeof mine);
  if (lat_allreduce(grid, expected, LENGTH, type, op) != LAT_OK) {
    FAILS(lat_window_accumulate(window, mine, 1, op, 0, 0), LAT_ERR_ARGUMENT, "no meaning");
    return;
  }
  if (!world_rank) OK(lat_window_put(window, mine, LENGTH, 0, 0));
  OK(lat_window_flush(window, 0));
  OK(lat_barrier(grid));
  if (world_rank) {
    OK(lat_window_fetch_and_op(window, mine, got, op, 0, 0));
    OK(lat_window_accumulate(window, (char *)mine + size, LENGTH - 1, op, 0, 1));
  }
  OK(lat_window_flush(window, 0));
  OK(lat_barrier(grid));
  OK(lat_window_get(window, got, LENGTH, 0, 0));
  OK(lat_window_flush(window, 0));
  CHECK(!memcmp((char *)got, (char *)expected, LENGTH * size), "type %d, op %d", type, op);
}

MPI_TEST(window, accumulates_agree_with_allreduce, "3") {
  lat_grid *grid = ring_grid();
  uint64_t state = (uint64_t)world_rank;
  for (lat_type type = LAT_F64; type <= LAT_BYTE; type++) {
    lat_window *window = make_window(grid, (lat_window_desc){.type = type, .count = LENGTH});
    OK(lat_window_lock(window, 0, LAT_LOCK_SHARED));
    for (lat_op op = LAT_SUM; op <= LAT_LOGICAL_OR; op++)
      check_accumulate(grid, window, type, op, &state);
    OK(lat_window_unlock(window, 0));
    OK(lat_window_destroy(&window));
  }
  OK(lat_grid_destroy(&grid));
}

static void check_epochs(lat_window *window, int last) {
  int value = 0;
  FAILS(lat_window_put(window, &value, 1, 0, 0), LAT_ERR_STATE, "rank 0 is not locked");
  FAILS(lat_window_flush(window, LAT_ALL_RANKS), LAT_ERR_STATE, "no rank");
  FAILS(lat_window_sync(window), LAT_ERR_STATE, "no rank");
  FAILS(lat_window_unlock(window, 0), LAT_ERR_STATE, "in force");
  FAILS(lat_window_lock(window, MPI_PROC_NULL, LAT_LOCK_SHARED), LAT_ERR_ARGUMENT, "rank");
  if (!world_rank) {
    OK(lat_window_lock(window, 0, LAT_LOCK_SHARED));
    FAILS(lat_window_lock(window, 0, LAT_LOCK_SHARED), LAT_ERR_STATE, "already");
    FAILS(lat_window_lock(window, LAT_ALL_RANKS, LAT_LOCK_SHARED), LAT_ERR_STATE, "already");
    FAILS(lat_window_unlock(window, LAT_ALL_RANKS), LAT_ERR_STATE, "in force");
    if (last) FAILS(lat_window_get(window, &value, 1, last, 0), LAT_ERR_STATE, "not locked");
  }
  FAILS(lat_window_destroy(&window), LAT_ERR_STATE, "still locked");
  if (!world_rank) OK(lat_window_unlock(window, 0));
}

MPI_TEST_ONCE(window, misuse_is_reported, "1 2") {
  lat_grid *grid = ring_grid();
  lat_window *window = NULL;
  void *memory = NULL;
  OK(lat_alloc(grid, 4, &memory));
  lat_window_desc desc = {.count = 1, .data = memory, .shared = true};
  FAILS(lat_window_create(grid, &desc, &window), LAT_ERR_ARGUMENT, "type");
  desc.type = world_rank ? LAT_F32 : LAT_I32;
  FAILS(lat_window_create(grid, &desc, &window), LAT_ERR_ARGUMENT, "must be NULL");
  desc.shared = false;
  if (world_size > 1) FAILS(lat_window_create(grid, &desc, &window), LAT_ERR_MISMATCH, "type");
  desc.type = LAT_I32;
  window = make_window(grid, desc);
  FAILS(lat_free(grid, memory), LAT_ERR_STATE, "window");
  FAILS(lat_grid_destroy(&grid), LAT_ERR_STATE, "objects");
  check_epochs(window, world_size - 1);
  lat_window *other = make_window(grid, desc);
  if (world_size > 1)
    FAILS(lat_window_destroy(world_rank ? &window : &other), LAT_ERR_MISMATCH, "window");
  OK(lat_window_destroy(&other));
  OK(lat_window_destroy(&window));
  OK(lat_free(grid, memory));
  OK(lat_grid_destroy(&grid));
}

/* Only the end of the window is ever touched. */
MPI_TEST_ONCE(window, long_accesses_reach_past_2_gib, "1 2") {
  const size_t offset = (size_t)1 << 31, bytes = ((size_t)64 << 20) + 5;
  lat_grid *grid = ring_grid();
  char *exposed = calloc(offset + bytes, 1), *data = malloc(bytes);
  lat_window *window = make_window(
      grid, (lat_window_desc){.type = LAT_BYTE, .count = offset + bytes, .data = exposed});
  int peer = world_size - 1 - world_rank;
  fill_pattern(data, bytes, (uint64_t)peer);
  OK(lat_window_lock(window, peer, LAT_LOCK_EXCLUSIVE));
  OK(lat_window_put(window, data, bytes, peer, offset));
  OK(lat_window_unlock(window, peer));
  OK(lat_window_destroy(&window));
  cr_assert(has_pattern(exposed + offset, bytes, (uint64_t)world_rank));
  free(exposed);
  free(data);
  OK(lat_grid_destroy(&grid));
}

MPI_TEST_ONCE(window, halves_make_windows_at_the_same_time, "4") {
  lat_grid *grid = ring_grid(), *half = NULL;
  OK(lat_grid_split(grid, (int[]){2}, &half, NULL));
  for (int turn = 0; turn < 100; turn++) {
    int exposed = world_rank, got = -1, peer = 1 - lat_grid_rank(half);
    OK(lat_barrier(grid));
    lat_window *window =
        make_window(half, (lat_window_desc){.type = LAT_I32, .count = 1, .data = &exposed});
    OK(lat_window_lock(window, peer, LAT_LOCK_EXCLUSIVE));
    OK(lat_window_get(window, &got, 1, peer, 0));
    OK(lat_window_unlock(window, peer));
    CHECK(got == (world_rank ^ 1), "turn %d", turn);
    OK(lat_window_destroy(&window));
  }
  OK(lat_grid_destroy(&half));
  OK(lat_grid_destroy(&grid));
}

typedef enum { BY_FETCH, BY_FLUSH, BY_LOCAL_FLUSH, BY_LOCK, BY_SYNC, POLL_KINDS } poll_kind;

/* Each kind repeats as few calls as it can. The caller holds its own lock. */
static int64_t poll_own_flag(lat_window *window, poll_kind kind) {
  int64_t flag = 0;
  void *own = NULL;
  OK(lat_window_view(window, 0, sizeof flag, &own, &(size_t){0}));
  switch (kind) {
  case BY_FETCH: OK(lat_window_fetch_and_op(window, &flag, &flag, LAT_SUM, 0, 0)); return flag;
  case BY_FLUSH:
  case BY_LOCAL_FLUSH:
    OK(lat_window_get(window, &flag, 1, 0, 0));
    OK(kind == BY_FLUSH ? lat_window_flush(window, 0) : lat_window_flush_local(window, 0));
    return flag;
  case BY_LOCK:
    OK(lat_window_unlock(window, 0));
    OK(lat_window_lock(window, 0, LAT_LOCK_SHARED));
    break;
  default: OK(lat_window_sync(window));
  }
  return *(volatile int64_t *)own;
}

/* Rank 1 raises the flag only once rank 0's MPI has answered its synchronous send. */
MPI_TEST(window, polling_advances_the_programs_messages, "2") {
  lat_grid *grid = ring_grid();
  for (poll_kind kind = 0; kind < POLL_KINDS; kind++) {
    lat_window *window = make_window(grid, (lat_window_desc){LAT_I64, .count = 1});
    int64_t one = 1, received = 0;
    OK(lat_window_lock(window, 0, LAT_LOCK_SHARED));
    if (world_rank == 0) {
      MPI_Request request = MPI_REQUEST_NULL;
      MPI_Irecv(&received, 1, MPI_INT64_T, 1, 0, MPI_COMM_WORLD, &request);
      MPI_Send(NULL, 0, MPI_BYTE, 1, 0, MPI_COMM_WORLD);
      for (double end = lat_time() + 60; !poll_own_flag(window, kind);)
        CHECK(lat_time() < end, "polls of kind %d starve the message", kind);
      MPI_Wait(&request, MPI_STATUS_IGNORE);
      cr_assert_eq(received, 1);
    } else {
      MPI_Recv(NULL, 0, MPI_BYTE, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
      MPI_Ssend(&one, 1, MPI_INT64_T, 0, 0, MPI_COMM_WORLD);
      OK(lat_window_accumulate(window, &one, 1, LAT_SUM, 0, 0));
    }
    OK(lat_window_unlock(window, 0));
    OK(lat_window_destroy(&window));
  }
  OK(lat_grid_destroy(&grid));
}

#ifdef OPEN_MPI
#if OMPI_MAJOR_VERSION < 5
Test(window, a_lock_is_held_on_return_by_messages_too, .description = "3") {
  setenv("OMPI_MCA_osc", "sm,pt2pt", true);
  run_under_mpi(check_lock_is_held, false);
}
#endif

static void check_advice(void) {
  double exposed = 0;
  lat_grid *grid = ring_grid();
  lat_window *window = NULL;
  FAILS(lat_window_create(grid, &(lat_window_desc){.type = LAT_F64, .count = 1, .data = &exposed},
                          &window),
        LAT_ERR_MPI, "--mca osc sm,pt2pt");
  OK(lat_grid_destroy(&grid));
}

Test(window, an_mpi_without_a_transport_gives_advice, .description = "2") {
  setenv("OMPI_MCA_osc", "sm", true);
  run_under_mpi(check_advice, false);
}
#endif
