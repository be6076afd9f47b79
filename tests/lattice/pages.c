/* Which pages lie behind shared memory. The tests that send it matter over RDMA, where
 * scripts/check-guest runs them. */
#include "shm/memory/local.h"
#include "tests/support/harness.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#define MIB ((size_t)1 << 20)

static size_t backed_local_bytes(void) {
  struct stat status;
  cr_assert_eq(fstat((int)lat_local_file().descriptor, &status), 0);
  return (size_t)status.st_blocks * 512;
}

static char *touched_local_block(size_t bytes) {
  static void *memory; /* gcc takes a local one for the result, and warns */
  OK(lat_alloc_local(bytes, &memory));
  memset(memory, 1, bytes);
  return memory;
}

Test(pages, freed_local_memory_keeps_few_pages) {
  char *kept = touched_local_block(MIB + 1), *large = touched_local_block(66 * MIB);
  fill_pattern(kept, MIB + 1, 7);
  OK(lat_free_local(touched_local_block(MIB)));
  cr_assert_geq(backed_local_bytes(), 68 * MIB);
  OK(lat_free_local(large));
  cr_assert_lt(backed_local_bytes(), 2 * MIB);
  cr_assert(has_pattern(kept, MIB + 1, 7));
  OK(lat_free_local(touched_local_block(MIB)));
  cr_assert_geq(backed_local_bytes(), 2 * MIB, "a small block is backed again, and stays so");
  OK(lat_free_local(kept));
}

Test(pages, small_local_blocks_that_are_freed_in_any_order_give_their_pages_back) {
  enum { BLOCKS = 10000, BYTES = 16000 };
  static char *blocks[BLOCKS];
  for (int i = 0; i < BLOCKS; i++) blocks[i] = touched_local_block(BYTES);
  uint64_t state = 1;
  for (uint64_t left = BLOCKS; left; left--) {
    uint64_t i = random_below(&state, left);
    OK(lat_free_local(blocks[i]));
    blocks[i] = blocks[left - 1];
  }
  cr_assert_leq(backed_local_bytes(), 65 * MIB);
}

Test(pages, local_memory_is_backed_only_where_it_is_touched) {
  char *memory = NULL;
  OK(lat_alloc_local(200 * MIB, (void **)&memory));
  memory[100 * MIB] = 1;
  if (lat_nameless_backs_on_touch())
    cr_assert_leq(backed_local_bytes(), 4 * MIB);
  else
    cr_assert_geq(backed_local_bytes(), 200 * MIB);
  OK(lat_free_local(memory));
}

Test(pages, a_large_local_buffer_can_be_allocated_and_freed_for_ever) {
  for (int round = 0; round < 200; round++) {
    void *memory = NULL;
    OK(lat_alloc_local(100 * MIB, &memory));
    uint64_t offset = lat_local_offset(memory, 1);
    CHECK(offset && offset < 256 * MIB, "round %d takes new addresses", round);
    OK(lat_free_local(memory));
  }
}

/* Rank 0 sends its node peer's buffer to rank 2, and that peer sends its own. */
static void send_fresh_bytes(lat_grid *grid, char *memory, uint64_t round) {
  enum { BYTES = 512 << 10 };
  static char received[BYTES];
  const int none = MPI_PROC_NULL;
  uint64_t ref = 0;
  void *peers = NULL;
  if (world_rank == 1) fill_pattern(memory, BYTES, round);
  OK(lat_memory_ref(grid, memory, &ref));
  OK(lat_broadcast(grid, &ref, sizeof ref, 1));
  OK(lat_peer_address(grid, 1, ref, &peers));
  if (world_rank < 2) OK(lat_send_to_recv_from(grid, peers, 2, NULL, none, BYTES, 0));
  for (int source = 0; world_rank == 2 && source < 2; source++) {
    OK(lat_send_to_recv_from(grid, NULL, none, received, source, BYTES, 0));
    CHECK(has_pattern(received, BYTES, round), "round %d: rank %d sent old bytes", (int)round,
          source);
  }
  OK(lat_barrier(grid));
}

/* Small blocks keep their pages, and large ones give them back. Anchors keep the mappings alive. */
MPI_TEST_ONCE(pages, memory_that_is_allocated_again_is_sent_with_its_new_bytes, "3") {
  lat_grid *grid = NULL;
  OK(lat_grid_create(MPI_COMM_WORLD, &(lat_grid_desc){.ndims = 1, .node_size = 2}, &grid));
  void *anchor = NULL, *local_anchor = NULL, *memory = NULL;
  for (uint64_t round = 0; round < 8; round++) {
    OK(lat_alloc(grid, round < 3 ? MIB : 6 * MIB, &memory));
    if (round == 3) OK(lat_alloc(grid, 4 * MIB, &anchor));
    send_fresh_bytes(grid, memory, round);
    OK(lat_free(grid, memory));

    OK(lat_alloc_local(world_rank == 1 && round > 1 ? 80 * MIB : MIB, &memory));
    if (round == 5) OK(lat_alloc_local(40 * MIB, &local_anchor));
    send_fresh_bytes(grid, memory, 100 + round);
    OK(lat_free_local(memory));
  }
  OK(lat_free_local(local_anchor));
  OK(lat_free(grid, anchor));
  OK(lat_grid_destroy(&grid));
}

/* The shared bytes that a core dump would hold, and whether `address` is among them. */
static size_t dumped_bytes(const void *address, bool *is_dumped) {
  FILE *file = fopen("/proc/self/smaps", "re");
  cr_assert_not_null(file);
  size_t total = 0;
  uintptr_t start = 0, end = 0;
  *is_dumped = false;
  for (char line[1024], *rest; fgets(line, sizeof line, file);) {
    uintptr_t number = strtoull(line, &rest, 16);
    if (rest > line && *rest == '-') {
      start = number;
      end = strstr(line, " rw-s ") ? strtoull(rest + 1, NULL, 16) : start;
    } else if (strncmp(line, "VmFlags:", 8) == 0 && !strstr(line, " dd")) {
      total += end - start;
      *is_dumped |= start <= (uintptr_t)address && (uintptr_t)address < end;
    }
  }
  fclose(file);
  return total;
}

MPI_TEST_ONCE(pages, a_core_dump_holds_this_ranks_data_and_not_its_nodes, "4") {
  bool is_dumped = false;
  static char blocks[2][4][4096]; /* UCX maps a peer's buffers only when it first sends there */
  MPI_Alltoall(blocks[0], 4096, MPI_BYTE, blocks[1], 4096, MPI_BYTE, MPI_COMM_WORLD);
  size_t of_mpi = dumped_bytes(NULL, &is_dumped);
  lat_grid *grid = ring_grid();
  void *own = NULL, *peers = NULL, *local = touched_local_block(MIB);
  OK(lat_alloc(grid, 8 * MIB, &own));
  OK(lat_peer_memory(grid, (char *)own + MIB, (world_rank + 1) % world_size, &peers));
  cr_assert_leq(dumped_bytes(peers, &is_dumped), of_mpi + 10 * MIB);
  cr_assert(peers && !is_dumped);
  dumped_bytes(own, &is_dumped);
  cr_assert(is_dumped);
  dumped_bytes(local, &is_dumped);
  cr_assert(is_dumped);
  OK(lat_free_local(local));
  OK(lat_free(grid, own));
  OK(lat_grid_destroy(&grid));
}
