/* Reductions by a function, of long doubles, and with places. */
#include "tests/support/harness.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>

/* The map x -> scale * x + shift. Composing them does not commute. */
typedef struct {
  uint32_t scale, shift, calls;
} map;

static map then(map first, map second) {
  return (map){second.scale * first.scale, second.scale * first.shift + second.shift,
               first.calls + second.calls + 1};
}

static map map_of(int rank, size_t index) {
  return (map){2 * (uint32_t)rank + 3, (uint32_t)(index + 1) * 77 + (uint32_t)rank * rank, 0};
}

/* An element is as many maps as the context says. */
static void compose(const void *lower, void *upper, size_t count, void *context) {
  for (size_t i = 0; i < count * *(const size_t *)context; i++)
    ((map *)upper)[i] = then(((const map *)lower)[i], ((map *)upper)[i]);
}

static void check_composition(lat_grid *grid, size_t count, size_t maps) {
  map *values = malloc((count * maps + 1) * sizeof *values);
  for (size_t i = 0; i <= count * maps; i++) values[i] = map_of(lat_grid_rank(grid), i);
  OK(lat_allreduce_with(grid, values, count, maps * sizeof *values, compose, &maps));
  for (size_t i = 0; i < count * maps; i++) {
    map all = map_of(0, i);
    for (int rank = 1; rank < world_size; rank++) all = then(all, map_of(rank, i));
    CHECK(values[i].scale == all.scale && values[i].shift == all.shift &&
              values[i].calls == all.calls,
          "map %zu of %zu elements of %zu", i, count, maps);
  }
  CHECK(values[count * maps].calls == 0, "overrun");
  free(values);
}

static void check_compositions(lat_grid *grid) {
  static const size_t shapes[][2] = {{0, 1},    {1, 1},    {5, 1},    {12001, 1}, {1, 300},
                                     {1, 5000}, {3, 5461}, {2, 5462}, {1, 1}};
  for (size_t i = 0; i < sizeof shapes / sizeof *shapes; i++)
    check_composition(grid, shapes[i][0], shapes[i][1]);
}

MPI_TEST(reduce, a_function_is_applied_in_rank_order, "1 2 3 11") {
  lat_grid *grid = ring_grid();
  check_compositions(grid);
  OK(lat_grid_destroy(&grid));
}

MPI_TEST_ONCE(reduce, rank_order_holds_where_the_ranks_of_nodes_interleave, "8") {
  lat_grid *grid = NULL;
  lat_grid_desc desc = {
      .ndims = 2, .ranks = {2, 4}, .periodic = {true}, .reorder = true, .node_size = 4};
  OK(lat_grid_create(MPI_COMM_WORLD, &desc, &grid));
  /* Each node has a square of the grid. */
  if (lat_grid_node_size(grid) == 4) cr_assert(lat_grid_on_my_node(grid, lat_grid_rank(grid) ^ 4));
  check_compositions(grid);
  OK(lat_grid_destroy(&grid));
}

MPI_TEST(reduce, long_doubles_keep_their_precision, "1 2 3") {
  enum { COUNT = 5000 };
  static long double values[COUNT];
  lat_grid *grid = ring_grid();
  long double own = world_rank ? LDBL_EPSILON : 1, sum = 1 + (world_size - 1) * LDBL_EPSILON;
  for (int i = 0; i < COUNT; i++) values[i] = own;
  OK(lat_global_sum(grid, values, COUNT, LAT_LONG_DOUBLE));
  for (int i = 0; i < COUNT; i++) CHECK(values[i] == sum, "element %d", i);

  long double one = own, most = 1 + world_rank * LDBL_EPSILON, prefix = own, later = own;
  lat_request *request = NULL;
  OK(lat_allreduce_begin(grid, &later, 1, LAT_LONG_DOUBLE, LAT_SUM, &request));
  OK(lat_sum_one(grid, &one));
  OK(lat_reduce_one(grid, &most, LAT_MAX));
  OK(lat_scan(grid, &prefix, 1, LAT_LONG_DOUBLE, LAT_SUM));
  OK(lat_wait(&request, NULL));
  cr_assert(one == sum && most == sum && later == sum && prefix == 1 + world_rank * LDBL_EPSILON);
  OK(lat_grid_destroy(&grid));
}

/* From 0 to 2, so that there are ties. Places fall as ranks rise, and need more than 32 bits. */
static int level_of(int rank, size_t index) {
  return (int)((index + (size_t)rank * index / 3) % 3);
}
static int64_t place_of(int rank, size_t index) {
  return (int64_t)index - rank * (INT64_C(1) << 33);
}

static int winner_of(size_t index, lat_op op) {
  int winner = 0;
  for (int rank = 1; rank < world_size; rank++) {
    int rise = level_of(rank, index) - level_of(winner, index);
    if (op == LAT_MIN ? rise <= 0 : rise >= 0) winner = rank;
  }
  return winner;
}

#define CHECK_PLACES(T, least, step)                                                               \
  for (int turn = 0; turn < 4; turn++) {                                                           \
    static T values[LONG];                                                                         \
    size_t count = turn < 2 ? 9 : LONG;                                                            \
    lat_op op = turn % 2 ? LAT_MIN : LAT_MAX;                                                      \
    for (size_t i = 0; i < count; i++) {                                                           \
      values[i] = (T)((least) + level_of(world_rank, i) * (step));                                 \
      places[i] = place_of(world_rank, i);                                                         \
    }                                                                                              \
    OK(lat_allreduce_located(grid, values, places, count, LAT_TYPE_OF(values), op));               \
    for (size_t i = 0; i < count; i++)                                                             \
      CHECK(values[i] == (T)((least) + level_of(winner_of(i, op), i) * (step)) &&                  \
                places[i] == place_of(winner_of(i, op), i),                                        \
            #T " element %zu, turn %d", i, turn);                                                  \
  }

MPI_TEST(reduce, extremes_come_with_the_lowest_of_their_places, "1 2 5") {
  enum { LONG = 2100 };
  static int64_t places[LONG];
  lat_grid *grid = ring_grid();
  CHECK_PLACES(double, -1.5, 1)
  CHECK_PLACES(float, -1.5F, 1.0F)
  CHECK_PLACES(long double, 1, LDBL_EPSILON)
  CHECK_PLACES(int32_t, -1, 1)
  CHECK_PLACES(int64_t, INT64_MIN, INT64_C(1))
  CHECK_PLACES(uint32_t, 1U, 0x7fffffffU)
  CHECK_PLACES(uint64_t, 1U, UINT64_MAX / 2)
  CHECK_PLACES(uint8_t, 1, 127)

  int last = world_size - 1;
  for (lat_op op = LAT_MIN; op <= LAT_MAX; op++) {
    bool is_negative = (world_rank == last) == (op == LAT_MIN);
    double values[] = {world_rank >= last / 2 ? NAN : 1, is_negative ? -0.0 : 0.0};
    places[0] = places[1] = world_rank;
    OK(lat_allreduce_located(grid, values, places, 2, LAT_F64, op));
    cr_assert(isnan(values[0]) && places[0] == last / 2 && places[1] == last);
  }
  OK(lat_grid_destroy(&grid));
}

MPI_TEST_ONCE(reduce, bad_functions_and_places_are_refused, "2") {
  lat_grid *grid = ring_grid();
  int64_t values[4] = {0}, places[2] = {0};
  size_t maps = 1;
  FAILS(lat_allreduce_with(grid, values, 1, 8, NULL, NULL), LAT_ERR_ARGUMENT, "combine is NULL");
  FAILS(lat_allreduce_with(grid, values, 1, 0, compose, &maps), LAT_ERR_ARGUMENT, "element_size");
  FAILS(lat_allreduce_with(grid, NULL, 1, 8, compose, &maps), LAT_ERR_ARGUMENT, "values is NULL");
  FAILS(lat_allreduce_with(grid, values, 1, (size_t)1 << 31, compose, &maps), LAT_ERR_LIMIT,
        "2^31");
  FAILS(lat_allreduce_with(grid, values, SIZE_MAX, 8, compose, &maps), LAT_ERR_LIMIT, "count");
  FAILS(lat_allreduce_located(grid, values, places, 1, LAT_I64, LAT_SUM), LAT_ERR_ARGUMENT,
        "op is LAT_SUM");
  FAILS(lat_allreduce_located(grid, values, places, 1, LAT_COMPLEX_F32, LAT_MIN), LAT_ERR_ARGUMENT,
        "no meaning");
  FAILS(lat_allreduce_located(grid, values, NULL, 1, LAT_I64, LAT_MIN), LAT_ERR_ARGUMENT, "places");
  FAILS(lat_allreduce_located(grid, values, values + 1, 2, LAT_I64, LAT_MIN), LAT_ERR_ARGUMENT,
        "overlap");

  lat_domain *domain = NULL;
  lat_field *field = NULL;
  OK(lat_domain_create(grid, &(lat_domain_desc){.extent = {8}}, &domain));
  FAILS(lat_field_create(domain, &(lat_field_desc){.type = LAT_LONG_DOUBLE}, &field),
        LAT_ERR_ARGUMENT, "LAT_LONG_DOUBLE");
  OK(lat_domain_destroy(&domain));

  if (lat_grid_node_count(grid) == 1)
    FAILS(lat_allreduce_with(grid, values, 1, world_rank ? 12 : 24, compose, &maps),
          LAT_ERR_MISMATCH, "a reduction by a function (count 1, element_size 24)");
  OK(lat_grid_destroy(&grid));
}
