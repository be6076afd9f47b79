/* Memory that one rank allocates alone, and the addresses of peers' memory. */
#include "lattice/context/context.h"
#include "lattice/transport/endpoints.h"
#include "tests/support/harness.h"

#include <pthread.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

#define MIB ((size_t)1 << 20)

static char *local_block(size_t bytes) {
  void *memory = NULL;
  OK(lat_alloc_local(bytes, &memory));
  CHECK(memory && (uintptr_t)memory % 64 == 0, "%p is not aligned", memory);
  return memory;
}

static struct rlimit lower_limit(int resource, rlim_t value) {
  struct rlimit before;
  cr_assert_eq(getrlimit(resource, &before), 0);
  cr_assert_eq(setrlimit(resource, &(struct rlimit){value, before.rlim_max}), 0);
  return before;
}

/* Gives NULL if no block was disturbed. */
static void *churn(void *seed) {
  enum { BLOCKS = 40 };
  struct {
    void *memory;
    size_t bytes;
    uint64_t pattern;
  } blocks[BLOCKS] = {0};
  uint64_t state = *(uint64_t *)seed;
  bool right = true;
  for (int step = 0; right && step < 3000 + BLOCKS; step++) {
    uint64_t i = step < 3000 ? random_below(&state, BLOCKS) : (uint64_t)step - 3000;
    right = has_pattern(blocks[i].memory, blocks[i].bytes, blocks[i].pattern) &&
            lat_free_local(blocks[i].memory) == LAT_OK;
    if (step >= 3000) continue;
    blocks[i].bytes = random_below(&state, UINT64_C(1) << random_below(&state, 18));
    right &= lat_alloc_local(blocks[i].bytes, &blocks[i].memory) == LAT_OK;
    if (right) fill_pattern(blocks[i].memory, blocks[i].bytes, blocks[i].pattern = state);
  }
  return right ? NULL : seed;
}

Test(memory, threads_allocate_local_memory_at_once_without_mpi) {
  uint64_t seeds[] = {1, 2, 3, 4};
  pthread_t threads[4];
  for (int i = 0; i < 4; i++) cr_assert_eq(pthread_create(&threads[i], NULL, churn, &seeds[i]), 0);
  for (int i = 0; i < 4; i++) {
    void *failed = NULL;
    pthread_join(threads[i], &failed);
    cr_assert_null(failed);
  }
}

static void check_private(size_t bytes) {
  char *memory = local_block(bytes);
  cr_assert_eq(lat_local_offset(memory, 1), 0);
  memory[0] = memory[bytes - 1] = 1;
  OK(lat_free_local(memory));
  FAILS(lat_free_local(memory), LAT_ERR_ARGUMENT, "already freed");
}

Test(memory, local_memory_is_private_past_the_limit_on_files) {
  lower_limit(RLIMIT_FSIZE, 16 * MIB);
  check_private(20 * MIB);
  char *small = local_block(MIB);
  cr_assert_neq(lat_local_offset(small, MIB), 0);
  OK(lat_free_local(small));
}

Test(memory, local_memory_is_private_if_sharing_is_off) {
  setenv("LATCOMM_SHM", "off", true);
  check_private(100);
}

Test(memory, the_channels_of_128_ranks_fit_their_share_of_a_4_gib_address_limit) {
  struct rlimit before;
  getrlimit(RLIMIT_AS, &before); /* no assertion under the limit: sanitizers could not allocate */
  setrlimit(RLIMIT_AS, &(struct rlimit){4096 * MIB, before.rlim_max});
  size_t bytes = lat_region_bytes(128);
  setrlimit(RLIMIT_AS, &before);
  cr_assert_leq(128 * bytes, 4096 * MIB / 4);
}

MPI_TEST_ONCE(memory, misuse_of_local_memory_is_refused, "2") {
  lat_grid *grid = ring_grid();
  char *memory = local_block(256);
  void *other = memory;
  FAILS(lat_alloc_local(1, NULL), LAT_ERR_ARGUMENT, "memory");
  FAILS(lat_alloc_local(SIZE_MAX, &other), LAT_ERR_LIMIT, "too large");
  cr_assert_null(other);
  FAILS(lat_free_local(memory + 128), LAT_ERR_ARGUMENT, "not from lat_alloc_local");
  FAILS(lat_free(grid, memory), LAT_ERR_ARGUMENT, "not from lat_alloc");
  FAILS(lat_peer_address(grid, 0, UINT64_MAX, &other), LAT_ERR_ARGUMENT, "ref");
  FAILS(lat_peer_address(grid, 0, 5, &other), LAT_ERR_ARGUMENT, "ref");
  FAILS(lat_peer_address(grid, 2, 0, &other), LAT_ERR_ARGUMENT, "rank is 2");

  lat_window *window = NULL;
  OK(lat_window_create(grid, &(lat_window_desc){LAT_I64, .count = 1, .data = memory + 64},
                       &window));
  FAILS(lat_free_local(memory), LAT_ERR_STATE, "live field or window");
  OK(lat_window_destroy(&window));
  OK(lat_free_local(memory));
  FAILS(lat_free_local(memory), LAT_ERR_ARGUMENT, "already freed");
  OK(lat_free_local(NULL));
  OK(lat_grid_destroy(&grid));
}

static bool shares_with(const lat_grid *grid, int rank) {
  return route != ROUTE_MPI_ONLY && lat_grid_node_size(grid) > 1 && lat_grid_on_my_node(grid, rank);
}

/* One buffer is older than the grids, and the other lies in a chunk that is younger. */
MPI_TEST(memory, local_memory_is_sent_in_one_copy_on_every_grid, "2 3") {
  enum { BYTES = 1 << 20 };
  char *out = local_block(BYTES);
  lat_grid *grids[2] = {ring_grid()};
  OK(lat_grid_dup(grids[0], &grids[1]));
  char *in = local_block(BYTES + (size_t)(3 + world_rank) * MIB);
  int next = (world_rank + 1) % world_size, previous = (world_rank + world_size - 1) % world_size;
  for (int round = 0; round < 16; round++) {
    fill_pattern(out, BYTES, (uint64_t)round * 8 + (uint64_t)world_rank);
    OK(lat_barrier(grids[0]));
    OK(lat_send_to_recv_from(grids[round % 2], out, next, in, previous, BYTES, 0));
    CHECK(has_pattern(in, BYTES, (uint64_t)round * 8 + (uint64_t)previous), "round %d", round);
  }
  for (int i = 0; i < 2; i++) {
    int64_t direct = (int64_t)lat_grid_traffic(grids[i]).direct_bytes;
    OK(lat_sum_one(grids[i], &direct));
    cr_assert_eq(direct > 0, route != ROUTE_MPI_ONLY);
    OK(lat_grid_destroy(&grids[i]));
  }
  OK(lat_free_local(in));
  OK(lat_free_local(out));
}

/* Each rank shows a place in the middle of its memory to all, and the rank before it writes there.
 */
static void check_addresses(lat_grid *grid, char *memory, bool is_shared) {
  int *own = (int *)memory + 100 + world_rank;
  own[0] = world_rank;
  own[1] = -1;
  uint64_t ref = 0, refs[4];
  OK(lat_memory_ref(grid, own, &ref));
  MPI_Allgather(&ref, 1, MPI_UINT64_T, refs, 1, MPI_UINT64_T, MPI_COMM_WORLD);
  OK(lat_node_barrier(grid));
  for (int rank = 0; rank < world_size; rank++) {
    int *theirs = NULL;
    OK(lat_peer_address(grid, rank, refs[rank], (void **)&theirs));
    cr_assert_eq(theirs != NULL, is_shared && shares_with(grid, rank));
    cr_assert(!theirs || theirs[0] == rank);
    if (theirs && rank == (world_rank + 1) % world_size) theirs[1] = world_rank;
  }
  OK(lat_node_barrier(grid));
  int previous = (world_rank + world_size - 1) % world_size;
  cr_assert_eq(own[1], is_shared && shares_with(grid, previous) ? previous : -1);
}

MPI_TEST(memory, any_address_in_shared_memory_can_be_passed_to_a_peer, "1 3") {
  lat_grid *grid = ring_grid();
  void *collective = NULL;
  char *local = local_block(1024 + (size_t)world_rank * 3 * MIB);
  _Alignas(int) char private[1024];
  OK(lat_alloc(grid, 1024, &collective));
  check_addresses(grid, collective, true);
  check_addresses(grid, local, true);
  check_addresses(grid, private, false);
  OK(lat_free(grid, collective));
  OK(lat_free_local(local));
  OK(lat_grid_destroy(&grid));
}

MPI_TEST(memory, a_pointer_into_an_allocation_gives_the_same_offset_of_a_peer, "2") {
  lat_grid *grid = ring_grid();
  char *memory = NULL, *start = NULL, *inner = NULL;
  OK(lat_alloc(grid, world_rank ? 100 : 200, (void **)&memory));
  for (int rank = 0; rank < 2; rank++) {
    OK(lat_peer_memory(grid, memory, rank, (void **)&start));
    OK(lat_peer_memory(grid, memory + 99, rank, (void **)&inner));
    cr_assert_eq(inner, rank == world_rank || shares_with(grid, rank) ? start + 99 : NULL);
  }
  FAILS(lat_peer_memory(grid, memory + 200, 0, (void **)&inner), LAT_ERR_ARGUMENT, "not from");
  if (world_rank == 0 && route != ROUTE_MPI_ONLY)
    FAILS(lat_peer_memory(grid, memory + 100, 1, (void **)&inner), LAT_ERR_ARGUMENT, "only 100");
  OK(lat_free(grid, memory));
  OK(lat_grid_destroy(&grid));
}

MPI_TEST_ONCE(memory, no_rank_shares_local_memory_if_one_cannot_reach_it, "3") {
  char *local = local_block(1024);
  struct rlimit before = {0};
  if (world_rank == 1) before = lower_limit(RLIMIT_FSIZE, 1024 * MIB);
  lat_grid *grid = ring_grid();
  check_addresses(grid, local, false);
  OK(lat_grid_destroy(&grid));
  OK(lat_free_local(local));
  if (world_rank == 1) setrlimit(RLIMIT_FSIZE, &before);
}

/* Nothing is asserted, and so allocated, until the limits are lifted again. */
MPI_TEST_ONCE(memory, a_ref_serves_a_peer_that_is_out_of_addresses_and_descriptors, "2") {
  enum { BYTES = 5000, DESCRIPTORS = 256 };
  char *local = local_block(BYTES), buffer[BYTES];
  lat_grid *grid = ring_grid();
  fill_pattern(local, BYTES, (uint64_t)world_rank);
  lat_ref own = lat_arena_ref(&grid->arena, local, BYTES), ref = 0;
  int peer = 1 - world_rank, descriptors[DESCRIPTORS], count = 0;
  OK(lat_send_to_recv_from(grid, &own, peer, &ref, peer, sizeof ref, 0));
  cr_assert(lat_ref_is_local(ref));
  /* An offset in no chunk. It allocates the peer's table now: sanitizers die if that fails. */
  cr_assert_null(lat_arena_at(&grid->arena, ref >> LAT_LOCAL_OFFSET_BITS << LAT_LOCAL_OFFSET_BITS));

  struct rlimit files = lower_limit(RLIMIT_NOFILE, DESCRIPTORS), addresses;
  getrlimit(RLIMIT_AS, &addresses);
  while ((descriptors[count] = dup(STDERR_FILENO)) >= 0) count++;
  setrlimit(RLIMIT_AS, &(struct rlimit){MIB, addresses.rlim_max});
  bool is_mapped = lat_arena_at(&grid->arena, ref);
  bool read = lat_arena_read(&grid->arena, ref, buffer, BYTES) &&
              has_pattern(buffer, BYTES, (uint64_t)peer);
  fill_pattern(buffer, BYTES, 10 + (uint64_t)peer);
  bool written = lat_arena_write(&grid->arena, ref, buffer, BYTES);
  setrlimit(RLIMIT_AS, &addresses);
  while (count) close(descriptors[--count]);
  setrlimit(RLIMIT_NOFILE, &files);

  cr_assert(!is_mapped && read && written);
  OK(lat_barrier(grid));
  cr_assert(has_pattern(local, BYTES, 10 + (uint64_t)world_rank));
  cr_assert(has_pattern(lat_arena_at(&grid->arena, ref), BYTES, 10 + (uint64_t)peer));
  OK(lat_grid_destroy(&grid));
  OK(lat_free_local(local));
}
