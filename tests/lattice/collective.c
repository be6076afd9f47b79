#include "lattice/transport/tuner.h"
#include "tests/support/harness.h"

#include <complex.h>
#include <fcntl.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

/* 19 ranks reduce by a tree of two levels. */
#define RANK_COUNTS ALL_RANK_COUNTS " 19"

static const size_t lengths[] = {1, 8, 1025, 20001};
enum { LENGTH_COUNT = sizeof lengths / sizeof *lengths, LONGEST = 20001 };

#define CHECK_SUMS(grid, T, type, unit)                                                            \
  for (int l = 0; l < LENGTH_COUNT; l++) {                                                         \
    static T values[LONGEST];                                                                      \
    for (size_t i = 0; i < lengths[l]; i++) values[i] = (T)((unit) * (int)(i % 100 + world_rank)); \
    OK(lat_global_sum(grid, values, lengths[l], type));                                            \
    for (size_t i = 0; i < lengths[l]; i++) {                                                      \
      int sum = world_size * (int)(i % 100) + world_size * (world_size - 1) / 2;                   \
      CHECK(values[i] == (T)((unit)*sum), #type " element %zu of %zu", i, lengths[l]);             \
    }                                                                                              \
  }

MPI_TEST(reduce, sums_every_type, RANK_COUNTS) {
  lat_grid *grid = ring_grid();
  CHECK_SUMS(grid, double, LAT_F64, 0.5)
  CHECK_SUMS(grid, float, LAT_F32, 0.5)
  CHECK_SUMS(grid, double complex, LAT_COMPLEX_F64, 1 + 2 * I)
  CHECK_SUMS(grid, float complex, LAT_COMPLEX_F32, 1 - I)
  CHECK_SUMS(grid, int32_t, LAT_I32, INT64_C(0x7fffffff))
  CHECK_SUMS(grid, int64_t, LAT_I64, UINT64_C(0x7fffffffffffffff))
  CHECK_SUMS(grid, uint32_t, LAT_U32, 0xf0000001U)
  CHECK_SUMS(grid, uint64_t, LAT_U64, UINT64_C(0xf000000000000001))
  CHECK_SUMS(grid, uint8_t, LAT_BYTE, 7)
  lat_traffic traffic = lat_grid_traffic(grid);
  bool shares = route != ROUTE_MPI_ONLY && lat_grid_node_size(grid) > 1;
  cr_assert_eq(traffic.shared_bytes > 0, shares);
  if (shares ? lat_grid_node_count(grid) == 1 || lat_grid_node_rank(grid) > 0 : world_size == 1)
    cr_assert_eq(traffic.mpi_bytes, 0);
  OK(lat_grid_destroy(&grid));
}

MPI_TEST(reduce, unsigned_extremes_are_not_taken_for_signed, "2") {
  lat_grid *grid = ring_grid();
  static const lat_op ops[] = {LAT_MIN, LAT_MAX, LAT_XOR, LAT_BIT_AND, LAT_BIT_OR};
  static const uint64_t expected[] = {0, UINT64_MAX, UINT64_MAX, 0, UINT64_MAX};
  static uint64_t values[LONGEST];
  for (int turn = 0; turn < 5 * LENGTH_COUNT; turn++) {
    size_t count = lengths[turn / 5];
    for (size_t i = 0; i < count; i++) values[i] = (i + world_rank) % 2 ? UINT64_MAX : 0;
    OK(lat_allreduce(grid, values, count, LAT_U64, ops[turn % 5]));
    for (size_t i = 0; i < count; i++) CHECK(values[i] == expected[turn % 5], "turn %d", turn);
  }
  OK(lat_grid_destroy(&grid));
}

MPI_TEST(reduce, min_and_max_propagate_nan_from_any_rank, "2 3 4") {
  lat_grid *grid = ring_grid();
  for (int turn = 0; turn < 2 * world_size; turn++) {
    bool odd_one = world_rank == turn / 2, least = turn % 2;
    double values[] = {odd_one ? NAN : 1, world_rank, odd_one ? -0.0 : 0.0};
    OK(lat_allreduce(grid, values, 3, LAT_F64, least ? LAT_MIN : LAT_MAX));
    cr_assert(isnan(values[0]));
    cr_assert_eq(values[1], least ? 0 : world_size - 1);
    cr_assert_eq(signbit(values[2]) != 0, least);
  }
  OK(lat_grid_destroy(&grid));
}

MPI_TEST(reduce, logical_operators_and_products, "1 2 3") {
  lat_grid *grid = ring_grid();
  int all[] = {-1 - world_rank, world_rank ? 2 : 0}, any[] = {0, world_rank ? 0 : -4};
  OK(lat_allreduce(grid, all, 2, LAT_I32, LAT_LOGICAL_AND));
  OK(lat_allreduce(grid, any, 2, LAT_I32, LAT_LOGICAL_OR));
  cr_assert(all[0] == 1 && all[1] == 0 && any[0] == 0 && any[1] == 1);
  double complex turn = 2 * I, expected = 1;
  for (int i = 0; i < world_size; i++) expected *= turn;
  OK(lat_reduce_one(grid, &turn, LAT_PRODUCT));
  cr_assert(turn == expected);
  size_t one = 1;
  OK(lat_sum_one(grid, &one));
  cr_assert_eq(one, (size_t)world_size);
  OK(lat_grid_destroy(&grid));
}

MPI_TEST(reduce, cancelling_sums_give_the_same_bits_on_every_rank_and_run, "3 5 7") {
  lat_grid *grid = ring_grid();
  enum { COUNT = 600 };
  double first[2][COUNT], values[COUNT];
  uint64_t stalls = world_rank;
  for (int run = 0; run < 200; run++) {
    size_t count = run % 2 ? COUNT : 3;
    uint64_t state = world_rank;
    for (size_t i = 0; i < count; i++)
      values[i] = ldexp((double)random_below(&state, 999) - 499.3, (int)random_below(&state, 60));
    random_stall(&stalls);
    OK(lat_global_sum(grid, values, count, LAT_F64));
    if (run < 2) {
      memcpy(first[run], values, count * sizeof(double));
      MPI_Bcast(first[run], (int)count, MPI_DOUBLE, 0, MPI_COMM_WORLD);
    }
    for (size_t i = 0; i < count; i++) CHECK(values[i] == first[run % 2][i], "run %d", run);
  }
  OK(lat_grid_destroy(&grid));
}

MPI_TEST(reduce, along_an_axis_stays_on_its_line, "1 4 6") {
  lat_grid *grid = NULL;
  OK(lat_grid_create(MPI_COMM_WORLD, &(lat_grid_desc){.ndims = 3}, &grid));
  for (int axis = 0; axis < 3; axis++) {
    int coords[3], sum = world_rank, expected = 0, rank = 0;
    OK(lat_grid_coords_of(grid, world_rank, coords));
    for (coords[axis] = 0; coords[axis] < lat_grid_ranks(grid, axis); coords[axis]++) {
      OK(lat_grid_rank_at(grid, coords, &rank));
      expected += rank;
    }
    OK(lat_allreduce_along(grid, axis, &sum, 1, LAT_I32, LAT_SUM));
    cr_assert_eq(sum, expected);
  }
  OK(lat_grid_destroy(&grid));
}

MPI_TEST(reduce, many_in_flight_complete_in_any_order, "1 2 3 4 9") {
  lat_grid *grid = ring_grid();
  enum { SUMS = 11, COUNT = 4200 }; /* too long for shared memory */
  static int64_t values[SUMS][COUNT];
  uint64_t state = world_rank;
  for (int turn = 0; turn < 20; turn++) {
    lat_request *requests[SUMS];
    for (int s = 0; s < SUMS; s++) {
      for (int i = 0; i < COUNT; i++) values[s][i] = turn + s + i + world_rank;
      OK(lat_allreduce_begin(grid, values[s],
                             s == 5   ? COUNT
                             : s == 7 ? 1000
                                      : 2,
                             LAT_I64, LAT_SUM, &requests[s]));
      if (s == 3) OK(lat_barrier(grid));
    }
    for (int s = 0; s < SUMS; s++) OK(lat_wait(&requests[random_below(&state, SUMS)], NULL));
    OK(lat_wait_all(requests, SUMS, NULL));
    for (int s = 0; s < SUMS; s++)
      CHECK(values[s][1] == (turn + s + 1) * world_size + world_size * (world_size - 1) / 2,
            "sum %d", s);
  }
  OK(lat_grid_destroy(&grid));
}

MPI_TEST_ONCE(reduce, long_ones_in_flight_reach_every_element, "3 4") {
  enum { SUMS = 3, MOST = 600011 };
  static const int counts[SUMS] = {9001, MOST, 70001};
  static int64_t values[SUMS][MOST + 1];
  lat_grid *grid = ring_grid();
  lat_request *requests[SUMS];
  FAILS(lat_allreduce_begin(grid, values, ((size_t)1 << 34) + 1, LAT_I64, LAT_SUM, requests),
        LAT_ERR_LIMIT, "2^34");
  for (int turn = 0; turn < SUMS; turn++) {
    for (int s = 0; s < SUMS; s++) {
      int count = counts[(s + turn) % SUMS];
      for (int i = 0; i <= count; i++) values[s][i] = i + s + world_rank;
      OK(lat_allreduce_begin(grid, values[s], count, LAT_I64, LAT_SUM, &requests[s]));
    }
    OK(lat_wait_all(requests, SUMS, NULL));
    for (int s = 0; s < SUMS; s++) {
      int count = counts[(s + turn) % SUMS];
      for (int i = 0; i < count; i++)
        CHECK(values[s][i] == (i + s) * world_size + world_size * (world_size - 1) / 2,
              "element %d of sum %d", i, s);
      cr_assert_eq(values[s][count], count + s + world_rank);
    }
  }
  OK(lat_grid_destroy(&grid));
}

MPI_TEST_ONCE(reduce, meaningless_requests_are_refused, "2") {
  lat_grid *grid = ring_grid();
  double values[2] = {0};
  FAILS(lat_allreduce(grid, values, 1, LAT_COMPLEX_F64, LAT_MIN), LAT_ERR_ARGUMENT, "LAT_MIN");
  FAILS(lat_global_xor(grid, values, 1, LAT_F64), LAT_ERR_ARGUMENT, "LAT_F64");
  FAILS(lat_global_sum(grid, values, 1, 0), LAT_ERR_ARGUMENT, "type is 0");
  FAILS(lat_allreduce(grid, values, 1, LAT_F64, 0), LAT_ERR_ARGUMENT, "op is 0");
  FAILS(lat_global_sum(grid, values, SIZE_MAX / 4, LAT_F64), LAT_ERR_LIMIT, "count");
  FAILS(lat_broadcast(grid, values, 8, 2), LAT_ERR_ARGUMENT, "root is 2");
  FAILS(lat_all_to_all(grid, 1, values, values + 1, 1), LAT_ERR_ARGUMENT, "axis is 1");
  FAILS(lat_all_to_all(grid, 0, values, values, 1), LAT_ERR_ARGUMENT, "overlap");
  OK(lat_grid_destroy(&grid));
}

/* A mapped file, since MPI shares no memory between virtual hosts. */
static void *map_on_all_ranks(size_t bytes) {
  char path[] = "/tmp/latcomm-marks-XXXXXX";
  int file = world_rank ? -1 : mkstemp(path);
  MPI_Bcast(path, sizeof path, MPI_CHAR, 0, MPI_COMM_WORLD);
  if (world_rank) file = open(path, O_RDWR);
  cr_assert_eq(ftruncate(file, (off_t)bytes), 0);
  void *memory = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
  cr_assert_neq(memory, MAP_FAILED);
  close(file);
  MPI_Barrier(MPI_COMM_WORLD);
  if (!world_rank) unlink(path);
  return memory;
}

/* Each rank marks a counter in memory of the machine's own, late, and then looks at the others'. */
static void check_barrier(lat_grid *grid, lat_status (*barrier)(lat_grid *), bool node_only) {
  size_t bytes = world_size * sizeof(int);
  volatile int *marks = map_on_all_ranks(bytes);
  uint64_t state = world_rank;
  for (int turn = 1; turn <= 300; turn++) {
    random_stall(&state);
    marks[world_rank] = turn;
    OK(barrier(grid));
    for (int rank = 0; rank < world_size; rank++)
      CHECK((node_only && !lat_grid_on_my_node(grid, rank)) || marks[rank] >= turn,
            "passed barrier %d before rank %d", turn, rank);
  }
  munmap((void *)marks, bytes);
}

MPI_TEST(barrier, holds_everyone_until_the_last_arrives, RANK_COUNTS) {
  lat_grid *grid = ring_grid();
  check_barrier(grid, lat_barrier, false);
  check_barrier(grid, lat_node_barrier, true);
  OK(lat_grid_destroy(&grid));
}

MPI_TEST(broadcast, from_every_root_without_barriers_between, "1 2 3 4 9") {
  static const size_t sizes[] = {1, 48, 49, 9000, 700001};
  static char data[700002];
  lat_grid *grid = ring_grid();
  uint64_t together = 5, alone = world_rank;
  for (int turn = 0; turn < 300; turn++) {
    int root = turn / 20 % world_size;
    size_t bytes = sizes[random_below(&together, turn % 10 ? 4 : 5)];
    fill_pattern(data, bytes, world_rank == root ? turn : -1);
    data[bytes] = (char)world_rank;
    random_stall(&alone);
    OK(lat_broadcast(grid, data, bytes, root));
    CHECK(has_pattern(data, bytes, turn) && data[bytes] == world_rank, "turn %d", turn);
  }
  OK(lat_grid_destroy(&grid));
}

static void check_all_to_all(lat_grid *grid, int axis, size_t block) {
  int count = axis == LAT_ALL_AXES ? world_size : lat_grid_ranks(grid, axis);
  int ranks[32], coords[LAT_MAX_DIMS];
  OK(lat_grid_coords_of(grid, world_rank, coords));
  char *in = malloc(count * block), *out = malloc(count * block);
  for (int i = 0; i < count; i++) {
    ranks[i] = i;
    if (axis != LAT_ALL_AXES) {
      coords[axis] = i;
      OK(lat_grid_rank_at(grid, coords, &ranks[i]));
    }
    fill_pattern(in + i * block, block, 100 * world_rank + ranks[i]);
  }
  OK(lat_all_to_all(grid, axis, in, out, block));
  for (int i = 0; i < count; i++)
    CHECK(has_pattern(out + i * block, block, 100 * ranks[i] + world_rank),
          "axis %d, block %d of %zu bytes", axis, i, block);
  free(in);
  free(out);
}

MPI_TEST(all_to_all, along_each_axis_and_over_all, RANK_COUNTS " 12") {
  static const size_t blocks[] = {1, 24, 512, 8, 513, 20001, 70001};
  lat_grid *grid = NULL;
  OK(lat_grid_create(MPI_COMM_WORLD, &(lat_grid_desc){.ndims = 2}, &grid));
  for (int axis = LAT_ALL_AXES; axis < 2; axis++)
    for (size_t i = 0; i < sizeof blocks / sizeof *blocks; i++)
      check_all_to_all(grid, axis, blocks[i]);
  bool shares = route != ROUTE_MPI_ONLY && lat_grid_node_size(grid) > 1;
  cr_assert_eq(lat_grid_traffic(grid).shared_bytes > 0, shares);
  OK(lat_grid_destroy(&grid));
}

MPI_TEST_ONCE(all_to_all, large_blocks_try_both_routes_unless_tuning_is_off, "3") {
  enum { BLOCK = 70001, CALLS = 7 };
  for (int tunes = 0; tunes < 2; tunes++) {
    lat_grid *grid = NULL;
    lat_grid_desc desc = {.ndims = 1, .tune = tunes ? LAT_ON : LAT_OFF};
    OK(lat_grid_create(MPI_COMM_WORLD, &desc, &grid));
    for (int call = 0; call < CALLS; call++) check_all_to_all(grid, 0, BLOCK);
    lat_traffic traffic = lat_grid_traffic(grid);
    uint64_t by_mpi = traffic.mpi_bytes / (UINT64_C(2) * BLOCK),
             by_mailbox = traffic.shared_bytes / (UINT64_C(2) * BLOCK);
    if (lat_grid_node_count(grid) == 1)
      cr_assert(by_mpi + by_mailbox == CALLS && (tunes ? by_mpi == LAT_BATCH_ROUNDS : by_mpi == 0));
    OK(lat_grid_destroy(&grid));
  }
}
