/* Each MPI call of each collective fails in turn, on the leader of one of two nodes. */
#include "tests/faults/shim.h"
#include "tests/support/harness.h"

enum { RANKS = 4, LONG = 20000 };

static lat_grid *grid;
static int64_t in[RANKS * LONG], out[RANKS * LONG];

/* Each makes a call in which every rank gives 1s, and says how many results there are, and what
 * they must be. */
typedef struct {
  lat_status status;
  size_t count;
  int64_t value;
} result;

static result barrier(size_t count) { return (result){lat_barrier(grid), count, 1}; }

static result sum(size_t count) {
  return (result){lat_global_sum(grid, out, count, LAT_I64), count, RANKS};
}

static result sum_along(size_t count) {
  return (result){lat_allreduce_along(grid, 0, out, count, LAT_I64, LAT_SUM), count, RANKS};
}

static void add(const void *lower, void *upper, size_t count, void *context) {
  (void)context;
  for (size_t i = 0; i < count; i++) ((int64_t *)upper)[i] += ((const int64_t *)lower)[i];
}

static result sum_by_function(size_t count) {
  return (result){lat_allreduce_with(grid, out, count, sizeof *out, add, NULL), count, RANKS};
}

static result located_maximum(size_t count) {
  for (size_t i = 0; i < count; i++) in[i] = out[i] = world_rank;
  return (result){lat_allreduce_located(grid, in, out, count, LAT_I64, LAT_MAX), count, RANKS - 1};
}

static result sum_without_blocking(size_t count) {
  lat_request *request = NULL;
  OK(lat_allreduce_begin(grid, out, count, LAT_I64, LAT_SUM, &request));
  return (result){lat_wait(&request, NULL), count, RANKS};
}

static result exact_sum(size_t count) {
  double total = 0;
  lat_status status = lat_exact_sum(grid, (double[]){1}, count, &total);
  out[0] = (int64_t)total;
  return (result){status, 1, RANKS};
}

static result scan(size_t count) {
  return (result){lat_scan(grid, out, count, LAT_I64, LAT_SUM), count, world_rank + 1};
}

static result broadcast(size_t count) {
  int root = RANKS - 1;
  for (size_t i = 0; i < count && world_rank == root; i++) out[i] = 5;
  return (result){lat_broadcast(grid, out, count * sizeof *out, root), count, 5};
}

static result all_to_all(size_t count) {
  for (size_t i = 0; i < RANKS * count; i++) out[i] = 0;
  return (result){lat_all_to_all(grid, 0, in, out, count * sizeof *in), RANKS * count, 1};
}

static result gather(size_t count) {
  for (size_t i = 0; i < RANKS * count; i++) out[i] = 0;
  return (result){lat_allgather(grid, in, count, LAT_I64, out), RANKS * count, 1};
}

typedef struct {
  const char *name;
  result (*call)(size_t count);
  size_t count;
  bool through_leader; /* the whole of the first node depends on its leader's calls */
  bool needs_datatype; /* a leader that could not make it would never reach the others */
} collective;

static lat_status call_and_check(const collective *c) {
  for (size_t i = 0; i < RANKS * c->count; i++) in[i] = out[i] = 1;
  result r = c->call(c->count);
  for (size_t i = 0; i < r.count && r.status == LAT_OK; i++)
    CHECK(out[i] == r.value, "rank %d: %s gave a wrong result with LAT_OK", world_rank, c->name);
  return r.status;
}

/* False once the collective makes fewer calls than that. */
static bool fail_call(const collective *c, long call) {
  /* A new grid, because the first call of some kinds has a set-up of its own. */
  OK(lat_grid_create(MPI_COMM_WORLD, &(lat_grid_desc){.ndims = 1, .node_size = 2}, &grid));
  OK(sum_without_blocking(0).status); /* leaves a spare request, which cannot then be refused */
  if (c->needs_datatype) OK(call_and_check(c));
  shim.failed = NULL;
  shim.spares_posting = true;
  shim.countdown = world_rank == 0 ? call : 0;
  lat_status status = call_and_check(c);
  shim.countdown = 0;

  int planted = shim.failed != NULL;
  MPI_Bcast(&planted, 1, MPI_INT, 0, MPI_COMM_WORLD);
  bool must_fail = planted && (c->through_leader ? lat_grid_on_my_node(grid, 0) : world_rank == 0);
  CHECK(status == LAT_OK ? !must_fail : planted && blames_a_planted_failure(),
        "rank %d: %s, with call %ld failing: status %d, %s", world_rank, c->name, call, status,
        lat_last_error());
  for (int again = 0; again < 3; again++) OK(call_and_check(c));
  OK(lat_grid_destroy(&grid));
  return planted;
}

MPI_TEST_ONCE(injected, a_leaders_failure_reaches_its_node, "4") {
  static const collective collectives[] = {
      {"a barrier", barrier, 0, .through_leader = true},
      {"a sum", sum, 1, .through_leader = true},
      {"a long sum", sum, LONG, .through_leader = true},
      {"a sum along an axis", sum_along, 3, .through_leader = true},
      {"a reduction with places", located_maximum, 3, true, .needs_datatype = true},
      {"a reduction by a function", sum_by_function, 3, true, .needs_datatype = true},
      {"an exact sum", exact_sum, 1, .through_leader = true},
      {"a broadcast", broadcast, 1, .through_leader = true},
      {"a long broadcast", broadcast, LONG, .through_leader = true},
      {"a bundled all-to-all", all_to_all, 2, .through_leader = true},
      {"a long all-to-all", all_to_all, LONG, .through_leader = false},
      {"a non-blocking sum", sum_without_blocking, 3, .through_leader = false},
      {"a scan", scan, 3, .through_leader = false},
      {"a gather", gather, 2, .through_leader = false}};
  for (size_t i = 0; i < sizeof collectives / sizeof *collectives; i++) {
    long call = 1;
    while (fail_call(&collectives[i], call)) call++;
    cr_assert_gt(call, 1, "%s never failed", collectives[i].name);
  }
}
