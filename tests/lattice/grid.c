#include "tests/support/harness.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

static lat_grid *make_grid(lat_grid_desc desc) {
  lat_grid *grid = NULL;
  OK(lat_grid_create(MPI_COMM_WORLD, &desc, &grid));
  return grid;
}

static void check_shifts(const lat_grid *grid, MPI_Comm cart, int axis) {
  for (int shift = -9; shift <= 9; shift++) {
    int ours[2], theirs[2];
    OK(lat_shifted_ranks(grid, axis, shift, &ours[0], &ours[1]));
    MPI_Cart_shift(cart, axis, shift, &theirs[0], &theirs[1]);
    CHECK(!memcmp(ours, theirs, sizeof ours), "axis %d, shift %d", axis, shift);
  }
}

/* Also that the grid carries data, and that its nodes' lists agree. */
static void check_against(lat_grid *grid, MPI_Comm cart) {
  int ndims = 0, size = 0, rank = 0, ranks[8], periodic[8], coords[8], theirs[8];
  MPI_Cartdim_get(cart, &ndims);
  MPI_Comm_size(cart, &size);
  MPI_Comm_rank(cart, &rank);
  MPI_Cart_get(cart, ndims, ranks, periodic, coords);
  CHECK(lat_grid_ndims(grid) == ndims && lat_grid_size(grid) == size, "shape");
  CHECK(lat_grid_rank(grid) == rank && lat_grid_is_boss(grid) == !rank, "rank");
  CHECK(lat_grid_node_members(grid)[lat_grid_node_rank(grid)] == rank, "node");
  for (int axis = 0; axis < ndims; axis++) {
    CHECK(lat_grid_ranks(grid, axis) == ranks[axis] && lat_grid_coord(grid, axis) == coords[axis] &&
              lat_grid_periodic(grid, axis) == periodic[axis],
          "axis %d", axis);
    check_shifts(grid, cart, axis);
  }
  for (int other = 0, back = -1; other < size; other++) {
    OK(lat_grid_coords_of(grid, other, coords));
    MPI_Cart_coords(cart, other, ndims, theirs);
    CHECK(!memcmp(coords, theirs, (size_t)ndims * sizeof(int)), "coordinates of %d", other);
    coords[0] -= ranks[0];
    OK(lat_grid_rank_at(grid, coords, &back));
    CHECK(back == (periodic[0] ? other : MPI_PROC_NULL), "a period below %d", other);
  }
  int sums[2] = {world_rank, world_rank};
  OK(lat_sum_one(grid, &sums[0]));
  MPI_Allreduce(MPI_IN_PLACE, &sums[1], 1, MPI_INT, MPI_SUM, cart);
  CHECK(sums[0] == sums[1], "the grid has other members");
}

MPI_TEST_ONCE(grid, one_to_eight_axes_answer_as_mpi_cart_does, "1 6") {
  for (int ndims = 1; ndims <= LAT_MAX_DIMS; ndims++) {
    lat_grid_desc desc = {.ndims = ndims};
    int ranks[LAT_MAX_DIMS] = {0}, periodic[LAT_MAX_DIMS];
    MPI_Dims_create(world_size, ndims, ranks);
    for (int axis = 0; axis < ndims; axis++) {
      periodic[axis] = (axis + ndims) % 2;
      desc.periodic[axis] = periodic[axis];
      desc.ranks[axis] = ranks[axis];
    }
    MPI_Comm cart = MPI_COMM_NULL;
    MPI_Cart_create(MPI_COMM_WORLD, ndims, ranks, periodic, false, &cart);
    lat_grid *grid = make_grid(desc);
    check_against(grid, cart);
    check_against(grid, lat_grid_comm(grid));
    cr_assert(lat_grid_ranks(grid, ndims) == -1 && lat_grid_coord(grid, -1) == -1);
    FAILS(lat_shifted_ranks(grid, ndims, 1, ranks, ranks), LAT_ERR_ARGUMENT, "axis");
    FAILS(lat_grid_coords_of(grid, world_size, ranks), LAT_ERR_ARGUMENT, "rank");
    OK(lat_grid_destroy(&grid));
    MPI_Comm_free(&cart);
  }
}

static void check_refused(lat_grid_desc desc, lat_status status, const char *words) {
  lat_grid *grid = (lat_grid *)&desc;
  FAILS(lat_grid_create(MPI_COMM_WORLD, &desc, &grid), status, words);
  cr_assert_null(grid);
}

MPI_TEST_ONCE(grid, bad_or_differing_descriptions_fail_on_every_rank, "3") {
  bool odd = world_rank == 1;
  check_refused((lat_grid_desc){.ndims = 9}, LAT_ERR_ARGUMENT, "ndims is 9");
  check_refused((lat_grid_desc){.ndims = !odd}, LAT_ERR_ARGUMENT, "rank 1: ndims is 0");
  check_refused((lat_grid_desc){.ndims = 1, .ranks = {-1}}, LAT_ERR_ARGUMENT, "ranks[0]");
  check_refused((lat_grid_desc){.ndims = 1, .ranks = {0, 3}}, LAT_ERR_ARGUMENT, "ndims is 1");
  check_refused((lat_grid_desc){.ndims = 1, .extent = {8, 8}}, LAT_ERR_ARGUMENT, "extent[1] is 8");
  check_refused((lat_grid_desc){.ndims = 1, .periodic = {0, 1}}, LAT_ERR_ARGUMENT, "count from 0");
  check_refused((lat_grid_desc){.ndims = 1, .ranks = {2}}, LAT_ERR_ARGUMENT, "2 ranks would");
  check_refused((lat_grid_desc){.ndims = 1 + odd}, LAT_ERR_MISMATCH, "ndims: some give 1, some 2");
  check_refused((lat_grid_desc){.ndims = 2, .periodic = {0, odd}}, LAT_ERR_MISMATCH, "periodic[1]");
  lat_grid *grid = NULL;
  FAILS(lat_grid_create(MPI_COMM_NULL, NULL, &grid), LAT_ERR_ARGUMENT, "MPI_COMM_NULL");
  FAILS(lat_grid_create(MPI_COMM_WORLD, &(lat_grid_desc){.ndims = 1}, odd ? NULL : &grid),
        LAT_ERR_ARGUMENT, "grid is NULL");

  setenv("LATCOMM_SHM", odd ? "OFF" : "on", true);
  check_refused((lat_grid_desc){.ndims = 1}, LAT_ERR_MISMATCH, "LATCOMM_SHM");
  setenv("LATCOMM_SHM", "maybe", true);
  check_refused((lat_grid_desc){.ndims = 1}, LAT_ERR_ARGUMENT, "LATCOMM_SHM is \"maybe\"");
  setenv("LATCOMM_NODE_SIZE", "2x", true);
  check_refused((lat_grid_desc){.ndims = 1, .shm = LAT_ON}, LAT_ERR_ARGUMENT, "\"2x\"");
  grid = make_grid((lat_grid_desc){.ndims = 1, .shm = LAT_OFF, .node_size = 2});
  cr_assert(lat_grid_node_count(grid) == 2 && lat_grid_on_my_node(grid, 2) == (world_rank == 2));
  OK(lat_grid_destroy(&grid));
}

static int count_copy(MPI_Comm comm, int key, void *copies, void *in, void *out, int *kept) {
  (void)comm, (void)key, (void)in, (void)out;
  ++*(int *)copies;
  *kept = false;
  return MPI_SUCCESS;
}

MPI_TEST_ONCE(grid, the_users_attributes_are_not_copied, "2") {
  int key = 0, copies = 0;
  MPI_Comm_create_keyval(count_copy, MPI_COMM_NULL_DELETE_FN, &key, &copies);
  MPI_Comm_set_attr(MPI_COMM_WORLD, key, NULL);
  lat_grid *grid = ring_grid();
  OK(lat_grid_destroy(&grid));
  cr_assert_eq(copies, 0);
  MPI_Comm_delete_attr(MPI_COMM_WORLD, key);
  MPI_Comm_free_keyval(&key);
}

MPI_TEST(grid, sub_grids_answer_as_mpi_cart_sub_does, "6") {
  lat_grid *grid = make_grid((lat_grid_desc){.ndims = 3, .ranks = {2, 1, 3}, .periodic = {true}});
  lat_grid *sub = NULL;
  for (int mask = 1; mask < 8; mask++) {
    bool keep[3] = {mask & 1, mask & 2, mask & 4};
    MPI_Comm cart = MPI_COMM_NULL;
    MPI_Cart_sub(lat_grid_comm(grid), (int[]){keep[0], keep[1], keep[2]}, &cart);
    OK(lat_grid_sub(grid, keep, &sub));
    check_against(sub, cart);
    if (route == ROUTE_MPI_ONLY) cr_assert_eq(lat_grid_traffic(sub).shared_bytes, 0);
    if (route == ROUTE_SPLIT_NODE && mask == 1) cr_assert_eq(lat_grid_node_count(sub), 2);
    OK(lat_grid_destroy(&sub));
    MPI_Comm_free(&cart);
  }
  FAILS(lat_grid_sub(grid, (bool[]){0, 0, !world_rank}, &sub), LAT_ERR_MISMATCH, "keep[2]");
  FAILS(lat_grid_sub(grid, world_rank ? (bool[3]){0} : NULL, &sub), LAT_ERR_ARGUMENT, "keep");
  OK(lat_grid_sub(grid, (bool[3]){0}, &sub));
  cr_assert(lat_grid_size(sub) == 1 && lat_grid_ndims(sub) == 1);
  OK(lat_grid_destroy(&sub));
  OK(lat_grid_destroy(&grid));
}

MPI_TEST(grid, halves_run_apart_and_outlive_their_parent, "4") {
  lat_grid *grid = make_grid((lat_grid_desc){.ndims = 2, .ranks = {2, 2}}), *half = NULL;
  int index = -1;
  FAILS(lat_grid_split(grid, (int[]){3, 1}, &half, NULL), LAT_ERR_ARGUMENT, "does not divide");
  OK(lat_grid_split(grid, (int[]){0, 1}, &half, &index));
  OK(lat_grid_destroy(&grid));
  cr_assert(index == world_rank % 2 && lat_grid_rank(half) == world_rank / 2);
  check_against(half, lat_grid_comm(half));
  int peer = 1 - lat_grid_rank(half);
  for (int turn = 0; turn < (index ? 1000 : 10); turn++) {
    int sent = 4 * turn + world_rank, got = -1;
    OK(lat_send_to_recv_from(half, &sent, peer, &got, peer, sizeof got, 0));
    CHECK(got == (sent ^ 2), "turn %d", turn);
  }
  OK(lat_grid_destroy(&half));
}

MPI_TEST(grid, an_inserted_axis_keeps_the_ranks_and_their_neighbours, "4") {
  lat_grid *grid = NULL, *wider = NULL;
  OK(lat_grid_create(MPI_COMM_WORLD, &(lat_grid_desc){2, {4, 1}, .periodic = {true}}, &grid));
  FAILS(lat_grid_insert_axis(grid, 3, true, &wider), LAT_ERR_ARGUMENT, "must be 0 to 2");
  FAILS(lat_grid_insert_axis(grid, world_rank % 2, true, &wider), LAT_ERR_MISMATCH, "axis");
  const int ranks[3][3] = {{1, 4, 1}, {4, 1, 1}, {4, 1, 1}};
  const int periodic[3][3] = {{1, 1, 0}, {1, 0, 0}, {1, 0, 1}};
  for (int axis = 0; axis < 3; axis++) {
    MPI_Comm cart = MPI_COMM_NULL;
    MPI_Cart_create(MPI_COMM_WORLD, 3, ranks[axis], periodic[axis], false, &cart);
    OK(lat_grid_insert_axis(grid, axis, axis != 1, &wider));
    check_against(wider, cart);
    OK(lat_grid_destroy(&wider));
    MPI_Comm_free(&cart);
  }
  OK(lat_grid_destroy(&grid));
  OK(lat_grid_create(MPI_COMM_WORLD, &(lat_grid_desc){.ndims = LAT_MAX_DIMS}, &grid));
  FAILS(lat_grid_insert_axis(grid, 0, true, &wider), LAT_ERR_ARGUMENT, "no more");
  OK(lat_grid_destroy(&grid));
}

/* The last grid is left alive, for MPI_Finalize to meet. */
MPI_TEST(grid, adopted_grids_and_copies_keep_their_traffic_apart, "1 4") {
  MPI_Comm reversed = MPI_COMM_NULL, cart = MPI_COMM_NULL;
  MPI_Comm_split(MPI_COMM_WORLD, 0, -world_rank, &reversed);
  MPI_Cart_create(reversed, 2, (int[]){1, world_size}, (int[]){0, 1}, false, &cart);
  static lat_grid *grids[3][2];
  lat_grid **pair = grids[route];
  FAILS(lat_grid_adopt(reversed, NULL, &pair[0]), LAT_ERR_ARGUMENT, "no Cartesian");
  OK(lat_grid_adopt(cart, NULL, &pair[0]));
  OK(lat_grid_dup(pair[0], &pair[1]));

  MPI_Comm users[2] = {cart, lat_grid_comm(pair[0])};
  MPI_Request wildcards[2];
  lat_request *requests[2];
  int caught[2], sent[2] = {10, 11}, got[2], source = 0, dest = 0;
  OK(lat_shifted_ranks(pair[0], 1, 1, &source, &dest));
  for (int i = 0; i < 2; i++) {
    MPI_Irecv(&caught[i], 1, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, users[i], &wildcards[i]);
    int g = world_rank % 2 ? i : 1 - i;
    OK(lat_send_to_recv_from_begin(pair[g], &sent[g], dest, &got[g], source, sizeof(int), 0,
                                   &requests[i]));
  }
  OK(lat_wait_all(requests, 2, NULL));
  for (int i = 0; i < 2; i++) MPI_Send(&(int){77}, 1, MPI_INT, dest, 0, users[i]);
  MPI_Waitall(2, wildcards, MPI_STATUSES_IGNORE);
  cr_assert(got[0] == 10 && got[1] == 11 && caught[0] == 77 && caught[1] == 77);
  for (int i = 0; i < 2; i++) check_against(pair[i], cart);
  OK(lat_grid_destroy(&pair[0]));
  MPI_Comm_free(&cart);
  MPI_Comm_free(&reversed);
}

static void check_peer_memory(lat_grid *grid, void *memory, const size_t sizes[]) {
  for (int rank = 0; rank < 3; rank++) {
    void *theirs = NULL;
    OK(lat_peer_memory(grid, memory, rank, &theirs));
    bool reachable =
        rank == world_rank || (route != ROUTE_MPI_ONLY && lat_grid_on_my_node(grid, rank));
    cr_assert_eq(theirs != NULL, reachable);
    if (theirs) cr_assert(has_pattern(theirs, sizes[rank], (uint64_t)rank));
  }
}

MPI_TEST(grid, memory_is_aligned_shared_and_freed_before_its_grid, "3") {
  static const size_t sizes[] = {0, 1, 4097};
  lat_grid *grid = ring_grid();
  void *memory = NULL, *other = NULL;
  FAILS(lat_alloc(grid, world_rank ? 1 : SIZE_MAX, &memory), LAT_ERR_LIMIT, "too large");
  OK(lat_alloc(grid, sizes[world_rank], &memory));
  OK(lat_alloc(grid, 8, &other));
  cr_assert(memory && (uintptr_t)memory % 64 == 0);
  for (size_t i = 0; i < sizes[world_rank]; i++) CHECK(!((char *)memory)[i], "not zeroed");
  fill_pattern(memory, sizes[world_rank], (uint64_t)world_rank);
  OK(lat_node_barrier(grid));
  check_peer_memory(grid, memory, sizes);

  FAILS(lat_free(grid, world_rank ? memory : other), LAT_ERR_MISMATCH, "memory");
  FAILS(lat_grid_destroy(&grid), LAT_ERR_STATE, "lat_alloc");
  OK(lat_free(grid, memory));
  FAILS(lat_free(grid, memory), LAT_ERR_ARGUMENT, "already freed");
  OK(lat_free(grid, NULL));

  lat_request *request = NULL;
  if (!world_rank) OK(lat_send_to_recv_from_begin(grid, other, 0, &memory, 0, 8, 0, &request));
  FAILS(lat_free(grid, other), LAT_ERR_STATE, "in flight");
  FAILS(lat_grid_destroy(&grid), LAT_ERR_STATE, "in flight");
  OK(lat_wait(&request, NULL));
  OK(lat_free(grid, other));
  OK(lat_grid_destroy(&grid));
  cr_assert_null(grid);
  OK(lat_grid_destroy(&grid));
  OK(lat_grid_destroy(NULL));
}

Test(world, helpers_end_the_mpi_that_they_began, .description = "2") {
  lat_grid *grid = NULL;
  cr_assert_eq(lat_world_rank(), -1);
  FAILS(lat_finalize(), LAT_ERR_STATE, "no lat_init");
  FAILS(lat_grid_create(MPI_COMM_WORLD, NULL, &grid), LAT_ERR_STATE, "not running");
  OK(lat_init_thread(NULL, NULL, MPI_THREAD_SERIALIZED));
  OK(lat_init(NULL, NULL));
  int value = 5 + lat_world_rank();
  OK(lat_world_broadcast(&value, sizeof value, 1));
  FAILS(lat_world_broadcast(&value, sizeof value, 2), LAT_ERR_ARGUMENT, "root is 2");
  OK(lat_finalize());
  OK(lat_world_barrier());
  cr_assert(value == 6 && lat_world_size() == 2);
  OK(lat_finalize());
  FAILS(lat_init(NULL, NULL), LAT_ERR_STATE, "finalized");
}

/* Gives NULL if every sum was right. */
static void *sum_repeatedly(void *grid) {
  for (int turn = 0; turn < 300; turn++) {
    int value = turn;
    if (lat_sum_one(grid, &value) != LAT_OK || value != 2 * turn) return grid;
    if (lat_scan(grid, &value, 1, LAT_I32, LAT_SUM) != LAT_OK ||
        value != 2 * turn * (lat_grid_rank(grid) + 1))
      return grid;
  }
  return NULL;
}

Test(grid, two_threads_use_a_grid_and_its_copy_at_once, .description = "2") {
  OK(lat_init_thread(NULL, NULL, MPI_THREAD_MULTIPLE));
  lat_grid *grid = ring_grid(), *copy = NULL;
  OK(lat_grid_dup(grid, &copy));
  pthread_t thread;
  void *failed = NULL;
  cr_assert_eq(pthread_create(&thread, NULL, sum_repeatedly, copy), 0);
  cr_assert_null(sum_repeatedly(grid));
  pthread_join(thread, &failed);
  cr_assert_null(failed);
  OK(lat_grid_destroy(&copy));
  OK(lat_grid_destroy(&grid));
  OK(lat_finalize());
}

MPI_TEST_ONCE(world, helpers_leave_the_users_mpi_running, "1") {
  FAILS(lat_init_thread(NULL, NULL, MPI_THREAD_MULTIPLE), LAT_ERR_STATE, "thread level");
  OK(lat_init(NULL, NULL));
  OK(lat_finalize());
  cr_assert_eq(lat_world_size(), 1);
}
