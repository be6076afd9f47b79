/* Promise 10: one rank makes a different collective call from the others. */
#include "tests/support/harness.h"

#include <string.h>

enum { LONG = 70000, MOST_RANKS = 16 }; /* LONG words take more rounds than a mailbox has slots */

typedef enum { SUM, BEGIN, EXACT, SCAN, BROADCAST, ALL_TO_ALL, GATHER, BARRIER } call_kind;

typedef struct {
  call_kind kind;
  size_t count;
  int axis_or_root;
  bool needs_all; /* on every rank */
  bool refused, as_unsigned, as_xor;
} call;

static const call calls[] = {{SUM, 3, LAT_ALL_AXES, .needs_all = true},
                             {SUM, 2, LAT_ALL_AXES, .needs_all = true},
                             {SUM, 3, LAT_ALL_AXES, .needs_all = true, .as_unsigned = true},
                             {SUM, 3, LAT_ALL_AXES, .needs_all = true, .as_xor = true},
                             {SUM, 3, LAT_ALL_AXES, .refused = true},
                             {SUM, 0, LAT_ALL_AXES, .needs_all = false},
                             {SUM, LONG, LAT_ALL_AXES, .needs_all = true},
                             {SUM, 3, 0, .needs_all = false},
                             {SUM, 3, 1, .needs_all = false},
                             {BEGIN, 3, .needs_all = true},
                             {BEGIN, 2, .needs_all = true},
                             {BEGIN, 4200, .needs_all = true},
                             {BEGIN, 4300, .needs_all = true},
                             {EXACT, 24, .needs_all = true},
                             {EXACT, 48, .needs_all = true},
                             {SCAN, 1, .needs_all = false},
                             {SCAN, 2, .needs_all = false},
                             {BROADCAST, 3, 0, .needs_all = false},
                             {BROADCAST, 3, 1, .needs_all = false},
                             {BROADCAST, LONG, 1, .needs_all = false},
                             {ALL_TO_ALL, 1, .needs_all = true},
                             {ALL_TO_ALL, 100, .needs_all = true},
                             {GATHER, 1, .needs_all = true},
                             {BARRIER, .needs_all = true}};
enum { CALL_COUNT = sizeof calls / sizeof *calls };

/* MPI keeps hold of the values of a long non-blocking sum that has failed. */
static int64_t in[LONG], out[LONG], pending[LONG];

static lat_status exact_sums(lat_grid *grid, size_t count, int64_t mine) {
  static lat_accumulator accumulators[48];
  double sums[48] = {0};
  memset(accumulators, 0, sizeof accumulators);
  for (size_t i = 0; i < count; i++) lat_accumulate(&accumulators[i], &(double){(double)mine}, 1);
  lat_status status = lat_accumulators_reduce(grid, accumulators, count, sums);
  for (size_t i = 0; i < count; i++) out[i] = (int64_t)sums[i];
  return status;
}

static lat_status sum_without_blocking(lat_grid *grid, size_t count) {
  lat_request *request = NULL;
  memcpy(pending, in, count * sizeof *in);
  lat_status status = lat_allreduce_begin(grid, pending, count, LAT_I64, LAT_SUM, &request);
  if (status == LAT_OK) status = lat_wait(&request, NULL);
  memcpy(out, pending, count * sizeof *in);
  return status;
}

static lat_status make(lat_grid *grid, call c, int64_t mine) {
  size_t bytes = c.count * sizeof *in;
  switch (c.kind) {
  case SUM:
    return lat_allreduce_along(grid, c.axis_or_root, c.refused ? NULL : out, c.count,
                               c.as_unsigned ? LAT_U64 : LAT_I64, c.as_xor ? LAT_XOR : LAT_SUM);
  case BEGIN: return sum_without_blocking(grid, c.count);
  case EXACT: return exact_sums(grid, c.count, mine);
  case SCAN: return lat_scan(grid, out, c.count, LAT_I64, LAT_SUM);
  case BROADCAST: return lat_broadcast(grid, out, bytes, c.axis_or_root);
  case ALL_TO_ALL: return lat_all_to_all(grid, LAT_ALL_AXES, in, out, bytes);
  case GATHER: return lat_allgather(grid, in, c.count, LAT_I64, out);
  default: return lat_barrier(grid);
  }
}

/* Ranks in different calls give different values, so a result shows whose data went into it. */
static lat_status make_and_check(lat_grid *grid, int index) {
  call c = calls[index];
  int64_t mine = 1000 + index;
  size_t filled = c.count > 100 ? c.count : (size_t)100 * MOST_RANKS;
  for (size_t i = 0; i < filled; i++) in[i] = out[i] = mine;
  lat_status status = make(grid, c, mine);
  if (status != LAT_OK) return status;
  CHECK(!c.needs_all && !c.refused, "rank %d: call %d has succeeded", world_rank, index);
  int terms = c.kind == SCAN                 ? world_rank + 1
              : c.kind == SUM && c.count > 0 ? lat_grid_ranks(grid, c.axis_or_root)
                                             : 1;
  for (size_t i = 0; i < c.count; i++)
    CHECK(out[i] == terms * mine, "rank %d: call %d took other data", world_rank, index);
  return LAT_OK;
}

/* Its slots hold the data of earlier calls. NULL between hosts, where MPI would wait. */
static lat_grid *used_grid(int ndims) {
  lat_grid *grid = NULL;
  OK(lat_grid_create(MPI_COMM_WORLD, &(lat_grid_desc){.ndims = ndims}, &grid));
  for (int i = 0; i < 8; i++) OK(lat_global_sum(grid, (double[]){7, 7, 7}, 3, LAT_F64));
  if (lat_grid_node_count(grid) > 1) OK(lat_grid_destroy(&grid));
  return grid;
}

static void check_pair(int usual, int odd, int odd_rank) {
  lat_grid *grid = used_grid(2);
  if (!grid) return;
  int index = world_rank == odd_rank ? odd : usual;
  lat_status status = make_and_check(grid, index);
  CHECK(calls[index].refused ? status == LAT_ERR_ARGUMENT
                             : status == LAT_OK || status == LAT_ERR_MISMATCH,
        "rank %d: calls %d and %d: %s", world_rank, usual, odd, lat_last_error());

  /* No rank's wait may depend on what another does next. */
  int stopped = status == LAT_ERR_MISMATCH;
  MPI_Allreduce(MPI_IN_PLACE, &stopped, 1, MPI_INT, MPI_MAX, MPI_COMM_WORLD);
  int one = 1;
  status = lat_sum_one(grid, &one);
  CHECK(status == LAT_OK ? one == world_size && !stopped : status == LAT_ERR_MISMATCH,
        "rank %d: the sum after calls %d and %d", world_rank, usual, odd);
  OK(lat_grid_destroy(&grid));
}

MPI_TEST_ONCE(mismatch, no_pair_of_calls_hangs_or_takes_the_others_data, "2") {
  for (int usual = 0; usual < CALL_COUNT; usual++)
    for (int odd = 0; odd < CALL_COUNT; odd++)
      if (odd != usual) check_pair(usual, odd, 1);
}

/* 4 ranks have lines along both axes, and 10 reduce by a tree. */
MPI_TEST_ONCE(mismatch, reaches_all_who_wait_for_the_odd_rank, "4 10") {
  uint64_t state = (uint64_t)world_size;
  check_pair(7, 8, 0);
  for (int usual = 0; usual < CALL_COUNT; usual += world_size / 4) {
    int odd = (usual + 1 + (int)random_below(&state, CALL_COUNT - 1)) % CALL_COUNT;
    check_pair(usual, odd, (int)random_below(&state, (uint64_t)world_size));
  }
}

static void check_names(lat_status status, const char *one_call, const char *another) {
  FAILS(status, LAT_ERR_MISMATCH, one_call);
  FAILS(status, LAT_ERR_MISMATCH, another);
}

MPI_TEST_ONCE(mismatch, names_both_calls_and_stops_the_grids_collectives, "2 10") {
  static const char *const usual = "made a reduction (count 3, LAT_F64, LAT_SUM)";
  lat_grid *grid = used_grid(1), *fresh = NULL;
  if (!grid) return;
  double x[3] = {1, 1, 1};
  lat_request *request = NULL;
  check_names(world_rank == world_size - 1 ? lat_broadcast(grid, x, 8, 0)
                                           : lat_global_sum(grid, x, 3, LAT_F64),
              usual, "made a broadcast (bytes 8, root 0)");
  check_names(lat_barrier(grid), usual, "have stopped");
  check_names(lat_broadcast(grid, x, 8, 0), usual, "have stopped");
  check_names(lat_allreduce_begin(grid, x, 1, LAT_F64, LAT_SUM, &request), usual, "have stopped");
  cr_assert_null(request);

  int got = -1, next = (world_rank + 1) % world_size;
  OK(lat_send_to_recv_from(grid, &world_rank, (world_rank + world_size - 1) % world_size, &got,
                           next, sizeof got, 0));
  cr_assert_eq(got, next);
  OK(lat_grid_dup(grid, &fresh));
  OK(lat_grid_destroy(&grid));
  got = 1;
  OK(lat_sum_one(fresh, &got));
  cr_assert_eq(got, world_size);
  OK(lat_grid_destroy(&fresh));
}

MPI_TEST_ONCE(mismatch, two_roots_are_named_by_the_next_call, "2") {
  lat_grid *grid = used_grid(1);
  if (!grid) return;
  OK(lat_broadcast(grid, in, world_rank ? 8 : 9000, world_rank));
  check_names(lat_global_sum(grid, in, LONG, LAT_I64), "bytes 8, root 1", "bytes 9000, root 0");
  OK(lat_grid_destroy(&grid));
}

MPI_TEST_ONCE(mismatch, a_rank_that_has_gone_far_ahead_is_not_waited_for, "2") {
  lat_grid *grid = used_grid(1);
  if (!grid) return;
  for (int i = 0; i < 100 && world_rank; i++) OK(lat_broadcast(grid, NULL, 0, 0));
  MPI_Barrier(MPI_COMM_WORLD);
  if (!world_rank) check_names(lat_barrier(grid), "a barrier", "a broadcast (bytes 0, root 0)");
  MPI_Barrier(MPI_COMM_WORLD);
  OK(lat_grid_destroy(&grid));
}

MPI_TEST_ONCE(mismatch, a_rank_that_destroys_the_grid_is_not_waited_for, "2") {
  lat_grid *grid = used_grid(1);
  if (!grid) return;
  if (world_rank) check_names(lat_node_barrier(grid), "a node barrier", "a destroy");
  OK(lat_grid_destroy(&grid));
}

MPI_TEST_ONCE(mismatch, ranks_that_compare_arguments_do_not_wait_for_one_that_does_not, "2 3") {
  for (int turn = 0; turn < 6; turn++) {
    lat_grid_desc desc = {1, .check = turn < 4 ? LAT_OFF : LAT_ON, .stall_seconds = 100};
    lat_grid *grid = NULL;
    OK(lat_grid_create(MPI_COMM_WORLD, &desc, &grid));
    bool on_one_host = lat_grid_node_count(grid) == 1, only_destroys = turn % 2;
    if (on_one_host && world_rank == 1)
      FAILS(turn < 2 ? sum_without_blocking(grid, 3) : lat_node_barrier(grid), LAT_ERR_MISMATCH,
            turn < 2 ? "a non-blocking reduction" : "a node barrier");
    else if (on_one_host && !only_destroys)
      FAILS(lat_barrier(grid), LAT_ERR_MISMATCH, "different collective calls");
    if (on_one_host && !only_destroys) FAILS(lat_barrier(grid), LAT_ERR_MISMATCH, "have stopped");
    OK(lat_grid_destroy(&grid));
  }
}

MPI_TEST_ONCE(mismatch, an_open_file_can_still_be_closed, "2") {
  lat_grid *grid = used_grid(1);
  if (!grid) return;
  lat_file *file = NULL;
  OK(lat_file_open(grid, "/proc/self/exe", LAT_FILE_READ, &file));
  if (world_rank)
    OK(lat_broadcast(grid, NULL, 0, 0));
  else
    FAILS(lat_barrier(grid), LAT_ERR_MISMATCH, "a barrier");
  FAILS(lat_file_read_bytes(file, 0, &(char){0}, 1), LAT_ERR_MISMATCH, "a barrier");
  OK(lat_file_close(&file));
  OK(lat_grid_destroy(&grid));
}

/* Each node has an odd rank, since a node without one would wait in MPI for the others. */
MPI_TEST_ONCE(mismatch, is_found_before_a_node_calls_mpi, "4") {
  static const int pairs[][2] = {{0, 1}, {23, 0}, {20, 21}, {21, 20}, {20, 5}, {13, 14}};
  for (size_t i = 0; i < sizeof pairs / sizeof *pairs; i++) {
    lat_grid *grid = NULL;
    OK(lat_grid_create(MPI_COMM_WORLD, &(lat_grid_desc){.ndims = 1, .node_size = 2}, &grid));
    int index = pairs[i][lat_grid_node_rank(grid)];
    if (lat_grid_node_count(grid) == 2 && calls[index].count + calls[index].needs_all > 0)
      FAILS(make_and_check(grid, index), LAT_ERR_MISMATCH, "different collective calls");
    else if (lat_grid_node_count(grid) == 2)
      OK(make_and_check(grid, index));
    OK(lat_grid_destroy(&grid));
  }
}
