#include "tests/support/harness.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

MPI_TEST(scan, combines_the_lower_ranks, "1 2 5 9") {
  lat_grid *grid = ring_grid();
  enum { COUNT = 80025 };
  static int64_t sums[2][COUNT];
  for (int i = 0; i < COUNT; i++) sums[0][i] = sums[1][i] = (int64_t)i * (world_rank + 1);
  OK(lat_scan(grid, sums[0], COUNT, LAT_I64, LAT_SUM));
  OK(lat_exscan(grid, sums[1], COUNT, LAT_I64, LAT_SUM));
  for (int i = 0; i < COUNT; i++)
    CHECK(sums[0][i] == i * (world_rank + 1) * (world_rank + 2) / 2 &&
              sums[1][i] == i * world_rank * (world_rank + 1) / 2,
          "element %d", i);

  uint64_t least = UINT64_MAX - 1 - (uint64_t)world_rank * (UINT64_MAX / (uint64_t)world_size),
           own = least;
  OK(lat_exscan(grid, &least, 1, LAT_U64, LAT_MIN));
  cr_assert_eq(least, world_rank ? own + UINT64_MAX / (uint64_t)world_size : UINT64_MAX);
  double most = world_rank == 1 ? NAN : 1.0;
  OK(lat_exscan(grid, &most, 1, LAT_F64, LAT_MAX));
  cr_assert(world_rank > 1 ? isnan(most) : most == (world_rank ? 1 : -INFINITY));
  int all = world_rank == 3 ? 0 : -2;
  OK(lat_scan(grid, &all, 1, LAT_I32, LAT_LOGICAL_AND));
  cr_assert_eq(all, world_rank < 3);
  FAILS(lat_scan(grid, &most, 1, LAT_F64, LAT_XOR), LAT_ERR_ARGUMENT, "no meaning");
  OK(lat_grid_destroy(&grid));
}

/* The exchanges are received only after the scans. */
MPI_TEST(scan, a_long_run_passes_exchanges_in_flight, "2 4") {
  enum { EXCHANGES = 40, SCANS = 100, LONGEST = 90 };
  lat_grid *grid = ring_grid();
  int source = 0, dest = 0;
  OK(lat_shifted_ranks(grid, 0, 1, &source, &dest));
  int sent[EXCHANGES];
  lat_request *requests[EXCHANGES];
  for (int i = 0; i < EXCHANGES; i++) {
    sent[i] = i;
    OK(lat_send_to_recv_from_begin(grid, &sent[i], dest, NULL, MPI_PROC_NULL, sizeof(int), 0,
                                   &requests[i]));
  }
  uint64_t state = (uint64_t)world_rank;
  for (int turn = 0; turn < SCANS; turn++) {
    int64_t values[LONGEST], ranks = world_rank + turn % 2;
    size_t count = turn < SCANS / 2 ? 1 : (size_t)turn % LONGEST + 1;
    for (size_t i = 0; i < count; i++) values[i] = turn + (int64_t)i;
    random_stall(&state);
    OK((turn % 2 ? lat_scan : lat_exscan)(grid, values, count, LAT_I64, LAT_SUM));
    for (size_t i = 0; i < count; i++)
      CHECK(values[i] == ranks * (turn + (int64_t)i), "turn %d", turn);
  }
  for (int i = 0, got = -1; i < EXCHANGES; i++) {
    OK(lat_send_to_recv_from(grid, NULL, MPI_PROC_NULL, &got, source, sizeof got, 0));
    CHECK(got == i, "exchange %d", i);
  }
  OK(lat_send_to_recv_from_complete(requests, EXCHANGES));
  OK(lat_grid_destroy(&grid));
}

/* The sender stays out of MPI, with more exchanges queued than MPI holds, until the scan has ended.
 */
MPI_TEST_ONCE(scan, ends_while_the_rank_below_is_away, "2") {
  enum { EXCHANGES = 2000, NAPS = 10000 };
  lat_grid *grid = ring_grid();
  volatile int *ended = NULL;
  MPI_Win window = MPI_WIN_NULL;
  MPI_Comm node = MPI_COMM_NULL;
  MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node);
  MPI_Win_allocate_shared(sizeof(int), 1, MPI_INFO_NULL, node, (void *)&ended, &window);
  MPI_Win_shared_query(window, 0, &(MPI_Aint){0}, &(int){0}, (void *)&ended);
  /* Between hosts the scan is MPI's, which makes no such promise. */
  if (!world_rank) *ended = lat_grid_node_count(grid) > 1;
  MPI_Barrier(MPI_COMM_WORLD);

  char data[400] = "";
  static lat_request *sends[EXCHANGES];
  if (world_rank) usleep(100000);
  for (int i = 0; i < EXCHANGES && !world_rank; i++)
    OK(lat_send_to_recv_from_begin(grid, data, 1, NULL, MPI_PROC_NULL, sizeof data, 0, &sends[i]));
  int64_t sum = 1;
  OK(lat_scan(grid, &sum, 1, LAT_I64, LAT_SUM));
  cr_assert_eq(sum, world_rank + 1);
  if (world_rank) *ended = 1;
  for (int nap = 0; nap < NAPS && !*ended; nap++) usleep(1000);
  cr_assert(*ended, "the next rank's scan waits for this rank to call MPI");

  for (int i = 0; i < EXCHANGES && world_rank; i++)
    OK(lat_send_to_recv_from(grid, NULL, MPI_PROC_NULL, data, 0, sizeof data, 0));
  OK(lat_wait_all(sends, EXCHANGES, NULL));
  MPI_Win_free(&window);
  MPI_Comm_free(&node);
  OK(lat_grid_destroy(&grid));
}

static size_t count_of(int rank, size_t unit, bool varies) {
  return varies ? unit * (size_t)((rank + 2) % 3) : unit;
}

/* To all ranks if `root` is negative. */
static void check_gather(lat_grid *grid, size_t unit, bool varies, int root, bool in_place) {
  bool receives = root < 0 || root == world_rank;
  size_t count = count_of(world_rank, unit, varies), total = 0, counts[64];
  for (int rank = 0; rank < world_size; rank++) total += count_of(rank, unit, varies);
  float *room = malloc((total + count + 1) * sizeof(float)), *out = receives ? room : NULL;
  float *in = in_place ? room : room + total + 1;
  fill_pattern(in, count * sizeof(float), (uint64_t)world_rank);
  room[total] = 7;
  if (varies)
    OK(root < 0 ? lat_allgatherv(grid, in, count, LAT_F32, out, total, counts)
                : lat_gatherv(grid, in, count, LAT_F32, out, receives ? total : 0, counts, root));
  else
    OK(root < 0 ? lat_allgather(grid, in, count, LAT_F32, out)
                : lat_gather(grid, in, count, LAT_F32, out, root));
  for (int rank = 0; receives && rank < world_size; out += count_of(rank++, unit, varies)) {
    CHECK(has_pattern(out, count_of(rank, unit, varies) * sizeof(float), (uint64_t)rank),
          "part %d of %zu", rank, unit);
    CHECK(!varies || counts[rank] == count_of(rank, unit, varies), "count %d", rank);
  }
  CHECK(room[total] == 7, "overrun");
  free(room);
}

MPI_TEST(gather, puts_the_parts_in_rank_order, "1 2 5 9") {
  static const size_t units[] = {0, 1, 6, 7, 16, 17, 20001};
  lat_grid *grid = ring_grid();
  for (int root = -1; root < world_size; root += 1 + world_size / 3)
    for (int turn = 0; turn < 28; turn++)
      check_gather(grid, units[turn / 4], turn & 1, root, turn & 2);
  OK(lat_grid_destroy(&grid));
}

MPI_TEST_ONCE(gather, works_in_grids_too_large_for_one_step, "33") {
  lat_grid *grid = NULL;
  OK(lat_grid_create(MPI_COMM_WORLD, &(lat_grid_desc){.ndims = 1, .shm = LAT_OFF}, &grid));
  for (int turn = 0; turn < 8; turn++) check_gather(grid, 3, turn & 1, turn & 2 ? -1 : 5, turn & 4);
  OK(lat_grid_destroy(&grid));
}

MPI_TEST(gather, one_ranks_mistake_fails_on_all, "3 9") {
  lat_grid *grid = ring_grid();
  int in[2] = {1, 2}, out[18] = {0};
  FAILS(lat_gather(grid, in, 1, LAT_I32, NULL, 1), LAT_ERR_ARGUMENT, "rank 1: out is NULL");
  FAILS(lat_gather(grid, in, 1, LAT_I32, out, 9), LAT_ERR_ARGUMENT, "root is 9");
  FAILS(lat_gather(grid, in, 1, LAT_I32, out, world_rank), LAT_ERR_MISMATCH, "root");
  FAILS(lat_allgather(grid, in, 1 + !world_rank, LAT_I32, out), LAT_ERR_MISMATCH, "count");
  FAILS(lat_allgather(grid, in, 1, world_rank ? LAT_I32 : LAT_I64, out), LAT_ERR_MISMATCH, "type");
  FAILS(lat_allgather(grid, in, SIZE_MAX / 2, LAT_I32, out), LAT_ERR_LIMIT, "count");
  FAILS(lat_gatherv(grid, in, 2, LAT_I32, out, 5, NULL, 2), LAT_ERR_ARGUMENT,
        world_size == 3 ? "give 6 elements" : "give 18 elements");
  cr_assert_eq(out[0], 0);
  OK(lat_grid_destroy(&grid));
}

/* Only a word in each stride is written or compared, to keep it quick. */
enum { STRIDE = 1000003 };

static void stamp(uint64_t *words, size_t count, uint64_t turn) {
  for (size_t back = 0; back < count; back += STRIDE) words[count - 1 - back] = back + turn;
}

static void check_stamps(const uint64_t *words, size_t count, uint64_t turn) {
  for (size_t back = 0; back < count; back += STRIDE)
    CHECK(words[count - 1 - back] == back + turn, "turn %d, %zu from the end", (int)turn, back);
}

MPI_TEST_ONCE(gather, gathers_scans_and_messages_pass_2_gib, "2") {
  const size_t big = ((size_t)1 << 28) + 8, half = big / 2;
  lat_grid *grid = ring_grid();
  uint64_t *words = calloc(big + 1, sizeof *words), small = 42;
  cr_assert_not_null(words);

  if (!world_rank) stamp(words, big, 1);
  OK(lat_gatherv(grid, world_rank ? &small : words, world_rank ? 1 : big, LAT_U64, words, big + 1,
                 NULL, 1));
  check_stamps(words, big, 1);
  cr_assert_eq(words[big], world_rank ? 42 : 0);

  uint64_t *own = words + world_rank * half;
  stamp(own, half, 2 + (uint64_t)world_rank);
  OK(lat_allgather(grid, own, half, LAT_U64, words));
  check_stamps(words, half, 2);
  check_stamps(words + half, half, 3);

  lat_message_info info = {.count = big};
  if (world_rank) stamp(words, big, 4);
  OK(world_rank ? lat_send(grid, words, big, LAT_U64, 0, 0)
                : lat_recv(grid, words, big + 1, LAT_U64, 1, 0, &info));
  check_stamps(words, big, 4);
  cr_assert_eq(info.count, big);

  if (!world_rank) stamp(words, big, 5);
  OK(lat_exscan(grid, words, big * sizeof *words, LAT_BYTE, LAT_BIT_OR));
  if (world_rank) check_stamps(words, big, 5);
  free(words);
  OK(lat_grid_destroy(&grid));
}
