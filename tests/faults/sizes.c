/* Sizes past 32 bits, and past 64. */
#include "tests/support/workout.h"

#include <stdlib.h>

#define PAST_2_GIB (((size_t)1 << 31) + 4104)

/* A prime number of words apart, and the last: checking every word would take most of the time. */
static void visit_marks(uint64_t *words, size_t bytes, int seed, bool write) {
  for (ptrdiff_t at = (ptrdiff_t)(bytes / sizeof *words) - 1; at >= 0; at -= at > 8191 ? 8191 : 1) {
    uint64_t mark = (uint64_t)at << 8 | (uint64_t)(seed + 1);
    if (write) words[at] = mark;
    CHECK(words[at] == mark, "rank %d: word %td is wrong", world_rank, at);
  }
}

static void mark(void *data, size_t bytes, int seed) { visit_marks(data, bytes, seed, true); }
static void check(void *data, size_t bytes, int seed) { visit_marks(data, bytes, seed, false); }

static lat_grid *grid_with(lat_switch shm) {
  lat_grid_desc desc = torus(0);
  desc.shm = shm;
  lat_grid *grid = NULL;
  OK(lat_grid_create(MPI_COMM_WORLD, &desc, &grid));
  return grid;
}

static void send_to_rank_1(lat_grid *grid, void *data, int seed) {
  if (world_rank == 0) mark(data, PAST_2_GIB, seed);
  OK(lat_send_to_recv_from(grid, data, world_rank ? MPI_PROC_NULL : 1, data,
                           world_rank ? 0 : MPI_PROC_NULL, PAST_2_GIB, 0));
  check(data, PAST_2_GIB, seed);
}

MPI_TEST_ONCE(sizes, exchanges_and_broadcasts_pass_2_gib, "2") {
  lat_grid *grids[] = {grid_with(LAT_ON), grid_with(LAT_OFF)};
  void *data = NULL;
  OK(lat_alloc(grids[0], PAST_2_GIB, &data));
  for (int i = 0; i < 2; i++) {
    send_to_rank_1(grids[i], data, i);
    if (world_rank == 1) mark(data, PAST_2_GIB, 2 + i);
    OK(lat_broadcast(grids[i], data, PAST_2_GIB, 1));
    check(data, PAST_2_GIB, 2 + i);
  }
  OK(lat_free(grids[0], data));
  for (int i = 0; i < 2; i++) OK(lat_grid_destroy(&grids[i]));
}

MPI_TEST_ONCE(sizes, all_to_all_blocks_pass_2_gib, "2") {
  /* Pages that are only read take no memory. */
  char *in = calloc(2, PAST_2_GIB), *out = malloc(2 * PAST_2_GIB);
  cr_assert(in && out);
  for (lat_switch shm = LAT_ON; shm <= LAT_OFF; shm++) {
    lat_grid *grid = grid_with(shm);
    int seed = 4 * (int)shm;
    for (int to = 0; to < 2; to++)
      mark(in + to * PAST_2_GIB, PAST_2_GIB, seed + 2 * world_rank + to);
    OK(lat_all_to_all(grid, LAT_ALL_AXES, in, out, PAST_2_GIB));
    for (int from = 0; from < 2; from++)
      check(out + from * PAST_2_GIB, PAST_2_GIB, seed + 2 * from + world_rank);
    OK(lat_grid_destroy(&grid));
  }
  free(in);
  free(out);
}

MPI_TEST_ONCE(sizes, a_small_plan_and_then_one_of_256_mib_need_no_setting, "2") {
  lat_grid *grid = torus_grid(0);
  for (size_t bytes = (size_t)1 << 20; bytes <= (size_t)256 << 20; bytes <<= 8) {
    drill d = open_drill(grid, DRILL_HALO, bytes / 4 / sizeof(uint64_t), true, 0);
    run_drill(&d, 1);
    close_drill(&d);
  }
  OK(lat_grid_destroy(&grid));
}

#define TOO_LARGE(call) FAILS(call, LAT_ERR_LIMIT, "")

static void refuse_huge_objects(lat_grid *grid) {
  void *memory = NULL;
  TOO_LARGE(lat_alloc(grid, world_rank ? SIZE_MAX : 1, &memory));
  lat_link ends[] = {{world_rank, SIZE_MAX / 2 + 1, SIZE_MAX / 2 + 1, 0, 0}};
  lat_links *links = NULL;
  TOO_LARGE(lat_links_create(grid, &(lat_links_desc){.links = ends, .link_count = 1}, &links));
  lat_window *window = NULL;
  TOO_LARGE(
      lat_window_create(grid, &(lat_window_desc){LAT_F64, .count = SIZE_MAX / 8 + 2}, &window));

  lat_domain *domain = NULL;
  int64_t side = INT64_C(1) << 32;
  TOO_LARGE(lat_domain_create(grid, &(lat_domain_desc){.extent = {side, side}}, &domain));
  OK(lat_domain_create(grid, &(lat_domain_desc){.extent = {side / 2, side / 2}}, &domain));
  lat_field *field = NULL;
  TOO_LARGE(lat_field_create(domain, &(lat_field_desc){.type = LAT_F64}, &field));
  TOO_LARGE(lat_field_create(domain, &(lat_field_desc){LAT_BYTE, .components = 8}, &field));
  OK(lat_domain_destroy(&domain));
}

MPI_TEST(sizes, products_that_overflow_are_refused_at_once, "2") {
  lat_grid *grid = torus_grid(0);
  double in[2] = {0}, out[2] = {0};
  size_t wraps_to_one = SIZE_MAX / sizeof(double) + 2;
  lat_request *request = NULL;
  TOO_LARGE(lat_global_sum(grid, in, wraps_to_one, LAT_F64));
  TOO_LARGE(lat_allreduce_begin(grid, in, wraps_to_one, LAT_F64, LAT_SUM, &request));
  TOO_LARGE(lat_scan(grid, in, wraps_to_one, LAT_F64, LAT_SUM));
  TOO_LARGE(lat_allgather(grid, in, wraps_to_one, LAT_F64, out));
  TOO_LARGE(lat_send(grid, in, wraps_to_one, LAT_F64, 0, 0));
  TOO_LARGE(lat_broadcast(grid, in, SIZE_MAX, 0));
  TOO_LARGE(lat_all_to_all(grid, LAT_ALL_AXES, in, out, SIZE_MAX / 2 + 2));
  TOO_LARGE(lat_send_to_recv_from(grid, in, 0, out, 0, SIZE_MAX, 0));
  refuse_huge_objects(grid);

  void *memory = NULL;
  FAILS(lat_alloc(grid, world_rank ? (size_t)1 << 47 : 1, &memory), LAT_ERR_MEMORY, "rank 1");
  work_out(grid, 2);
  OK(lat_grid_destroy(&grid));
}
