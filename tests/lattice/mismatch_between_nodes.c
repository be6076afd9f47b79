/* Promise 10 between nodes: calls of one kind, whose arguments differ from node to node. */
#include "tests/support/harness.h"

#include <string.h>

enum { LONG = 20000, MOST_RANKS = 6, ROOM = LONG * MOST_RANKS, UNTOUCHED = -7 };

typedef enum { SUM, BEGIN, EXACT, LOCATED, FUNCTION, SCAN, BROADCAST, ALL_TO_ALL, KINDS } call_kind;

typedef struct {
  size_t count;
  bool is_other, is_refused; /* the other operator, or the last rank as the root */
} arguments;

static const arguments choices[] = {{.count = 3},
                                    {.count = 2},
                                    {3, .is_other = true},
                                    {.count = 0},
                                    {3, .is_refused = true},
                                    {.count = 200},
                                    {.count = LONG},
                                    {.count = LONG - 1000},
                                    {LONG, .is_other = true}};
enum { CHOICES = sizeof choices / sizeof *choices };

static int64_t in[ROOM], out[ROOM];

static void add(const void *lower, void *upper, size_t count, void *context) {
  (void)context;
  for (size_t i = 0; i < count; i++) ((int64_t *)upper)[i] += ((const int64_t *)lower)[i];
}

static lat_status make(lat_grid *grid, call_kind kind, arguments a) {
  static lat_accumulator accumulators[LONG];
  int64_t *values = a.is_refused ? NULL : out;
  lat_op op = a.is_other ? LAT_MIN : LAT_MAX;
  lat_request *request = NULL;
  lat_status status = LAT_OK;
  switch (kind) {
  case SUM: return lat_allreduce(grid, values, a.count, LAT_I64, op);
  case BEGIN:
    status = lat_allreduce_begin(grid, values, a.count, LAT_I64, op, &request);
    return status == LAT_OK ? lat_wait(&request, NULL) : status;
  case EXACT: return lat_accumulators_reduce(grid, accumulators, a.count, (double *)out);
  case LOCATED: return lat_allreduce_located(grid, values, in, a.count, LAT_I64, op);
  case FUNCTION: return lat_allreduce_with(grid, values, a.count, sizeof *out, add, NULL);
  case SCAN: return lat_scan(grid, values, a.count, LAT_I64, op);
  case BROADCAST:
    return lat_broadcast(grid, values, a.count * sizeof *out, a.is_other ? world_size - 1 : 0);
  default: return lat_all_to_all(grid, 0, in, values, a.count * sizeof *out);
  }
}

static bool is_a_choice(call_kind kind, arguments a) {
  if (a.is_other) return kind != EXACT && kind != FUNCTION && kind != ALL_TO_ALL;
  return !a.is_refused || kind != EXACT;
}

/* A rank may succeed only if it needs nothing from the odd node. It then has the right values. */
static void check_call(lat_grid *grid, call_kind kind, int choice) {
  arguments a = choices[choice];
  size_t used = a.count * (size_t)(kind == ALL_TO_ALL ? world_size : 1);
  for (size_t i = 0; i < ROOM; i++) in[i] = out[i] = i < used ? 1000 + choice : UNTOUCHED;
  lat_status status = make(grid, kind, a);
  for (size_t i = used; i < ROOM; i++)
    CHECK(out[i] == UNTOUCHED, "kind %d overran its buffer", kind);
  if (status != LAT_OK) {
    FAILS(status, a.is_refused ? LAT_ERR_ARGUMENT : LAT_ERR_MISMATCH,
          a.is_refused ? "NULL" : "ranks made different collective calls");
    return;
  }
  bool is_short = a.count < 1000;
  bool is_with_root = kind == BROADCAST && lat_grid_node_size(grid) > 1 && world_rank % 2 &&
                      lat_grid_on_my_node(grid, a.is_other ? world_size - 1 : 0);
  CHECK(!a.count || is_with_root || (is_short && (kind == SCAN || kind == BROADCAST)),
        "rank %d: kind %d, choice %d has succeeded", world_rank, kind, choice);
  for (size_t i = 0; i < used; i++) CHECK(out[i] == 1000 + choice, "kind %d took other data", kind);
}

static void check_pair(lat_grid_desc desc, call_kind kind, int usual, int odd, int odd_node) {
  lat_grid *grid = NULL;
  OK(lat_grid_create(MPI_COMM_WORLD, &desc, &grid));
  int node = desc.node_size ? world_rank / desc.node_size : world_rank;
  check_call(grid, kind, node == odd_node ? odd : usual);
  MPI_Barrier(MPI_COMM_WORLD); /* no rank's wait may depend on what another does next */
  FAILS(lat_barrier(grid), LAT_ERR_MISMATCH, "different collective calls");
  OK(lat_grid_destroy(&grid));
}

static void check_pairs(lat_grid_desc desc, int nodes, uint64_t one_in) {
  uint64_t state = (uint64_t)world_size;
  for (call_kind kind = 0; kind < KINDS; kind++)
    for (int usual = 0; usual < CHOICES; usual++)
      for (int odd = 0; odd < CHOICES; odd++)
        if (odd != usual && is_a_choice(kind, choices[usual]) && is_a_choice(kind, choices[odd]) &&
            !random_below(&state, one_in))
          check_pair(desc, kind, usual, odd, (int)random_below(&state, (uint64_t)nodes));
}

MPI_TEST_ONCE(mismatch, without_shared_memory_no_arguments_that_differ_pass, "2 5") {
  check_pairs((lat_grid_desc){.ndims = 1, .shm = LAT_OFF}, world_size, world_size > 2 ? 3 : 1);
}

MPI_TEST_ONCE(mismatch, between_nodes_no_arguments_that_differ_pass, "4 6") {
  check_pairs((lat_grid_desc){.ndims = 1, .node_size = 2}, world_size / 2, 4);
}

MPI_TEST_ONCE(mismatch, between_nodes_both_calls_are_named_on_every_rank, "4") {
  lat_grid *grid = NULL;
  OK(lat_grid_create(MPI_COMM_WORLD, &(lat_grid_desc){.ndims = 1, .node_size = 2}, &grid));
  lat_status status = lat_reduce_one(grid, &(double){1}, world_rank < 2 ? LAT_SUM : LAT_MAX);
  FAILS(status, LAT_ERR_MISMATCH, "a reduction (count 1, LAT_F64, LAT_SUM)");
  FAILS(status, LAT_ERR_MISMATCH, "a reduction (count 1, LAT_F64, LAT_MAX)");
  OK(lat_grid_destroy(&grid));
}

MPI_TEST_ONCE(mismatch, a_node_that_has_stopped_is_not_waited_for, "6") {
  lat_grid *grid = NULL;
  OK(lat_grid_create(MPI_COMM_WORLD, &(lat_grid_desc){.ndims = 1, .node_size = 2}, &grid));
  FAILS(lat_global_sum(grid, out, world_rank == 3 ? 2 : 1, LAT_I64), LAT_ERR_MISMATCH, "count 2");
  MPI_Barrier(MPI_COMM_WORLD);
  OK(lat_grid_destroy(&grid));
}

/* The lines along axis 1 lie within the nodes, so their ranks learn of it only in the next call. */
MPI_TEST_ONCE(mismatch, ranks_that_give_different_axes_do_not_wait_for_ever, "4") {
  for (int node_size = 1; node_size <= 2; node_size++) {
    lat_grid *grid = NULL;
    lat_grid_desc desc = {.ndims = 2, .ranks = {2, 2}, .node_size = node_size};
    OK(lat_grid_create(MPI_COMM_WORLD, &desc, &grid));
    lat_status status = lat_allreduce_along(grid, world_rank / 2, out, 1, LAT_I64, LAT_SUM);
    FAILS(status, world_rank < 2 ? LAT_ERR_MISMATCH : LAT_OK, world_rank < 2 ? "axis 0" : "");
    FAILS(lat_barrier(grid), LAT_ERR_MISMATCH, "different collective calls");
    OK(lat_grid_destroy(&grid));
  }
}

/* A rank that waits for a second asks after the other, who has not gone by the call. */
MPI_TEST_ONCE(mismatch, late_ranks_and_uneven_node_barriers_are_none, "4") {
  lat_grid *grid = NULL;
  OK(lat_grid_create(MPI_COMM_WORLD, &(lat_grid_desc){2, .ranks = {2, 2}, .node_size = 2}, &grid));
  for (int i = 0; world_rank >= 2 && i < 2; i++) {
    for (double end = lat_time() + 0.7; world_rank == 3 && lat_time() < end;) continue;
    OK(lat_node_barrier(grid));
  }
  int64_t one = 1;
  OK(lat_allreduce_along(grid, 0, &one, 1, LAT_I64, LAT_SUM));
  OK(lat_sum_one(grid, &one));
  cr_assert_eq(one, 8);
  OK(lat_grid_destroy(&grid));
}
