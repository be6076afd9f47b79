/* Where pages lie on a machine of four NUMA nodes, with CPU n in node n. */
#include "tests/support/harness.h"

#if defined(LAT_HAVE_NUMA) && defined(_OPENMP)
#include <numaif.h>
#include <omp.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>

#define MIB ((size_t)1 << 20)

enum { NODES = 4, PAGE = 4096 };

/* The nodes of the mask hold even shares, to within a huge page, and the others next to nothing. */
static void expect_on(unsigned mask, char *memory, size_t bytes, const char *what) {
  size_t held[NODES] = {0}, share = bytes / (size_t)__builtin_popcount(mask);
  memset(memory, 1, bytes);
  for (size_t at = 0; at < bytes; at += PAGE) {
    int node = 0;
    CHECK(get_mempolicy(&node, NULL, 0, memory + at, MPOL_F_NODE | MPOL_F_ADDR) == 0, "no node");
    held[node] += PAGE;
  }
  for (int node = 0; node < NODES; node++)
    CHECK(mask >> node & 1 ? labs((long)(held[node] - share)) <= (long)(2 * MIB)
                           : held[node] <= PAGE,
          "rank %d, %s: node %d has %zu of %zu KiB", world_rank, what, node, held[node] >> 10,
          bytes >> 10);
}

static void expect_all_memory_on(unsigned mask) {
  static void *(*volatile fill)(void *, int, size_t) = memset;
  for (int i = 0; i < 2; i++) free(fill(malloc(24 * MIB), 1, 24 * MIB)); /* stays in the heap */
  for (lat_switch shm = LAT_ON; shm <= LAT_OFF; shm++) {
    lat_grid *grid = NULL;
    void *memory = NULL;
    OK(lat_grid_create(MPI_COMM_WORLD, &(lat_grid_desc){.ndims = 1, .shm = shm}, &grid));
    for (size_t bytes = 16 * MIB; bytes <= 48 * MIB; bytes *= 3) {
      OK(lat_alloc(grid, bytes, &memory));
      expect_on(mask, memory, bytes, shm == LAT_ON ? "shared" : "private");
      OK(lat_free(grid, memory));
    }
    OK(lat_grid_destroy(&grid));
  }
  void *local = NULL;
  OK(lat_alloc_local(20 * MIB, &local));
  expect_on(mask, local, 20 * MIB, "local");
  OK(lat_free_local(local));
}

static void bind_to(unsigned mask) {
  cpu_set_t cpus;
  CPU_ZERO(&cpus);
  for (int cpu = 0; cpu < NODES; cpu++)
    if (mask >> cpu & 1) CPU_SET(cpu, &cpus);
  cr_assert_eq(sched_setaffinity(0, sizeof cpus, &cpus), 0);
}

/* Rank 1's local memory is private. */
MPI_TEST_ONCE(numa, an_unbound_rank_interleaves_its_memory, "2") {
  if (world_rank == 1) setenv("LATCOMM_SHM", "off", true);
  expect_all_memory_on(0xf);
}

MPI_TEST_ONCE(numa, a_bound_rank_keeps_to_its_own_nodes, "2") {
  unsigned mask = world_rank ? 0xe : 0x1;
  bind_to(mask);
  expect_all_memory_on(mask);
}

MPI_TEST_ONCE(numa, a_policy_that_is_set_decides, "2") {
  unsigned long mask = world_rank ? 0x4 : 0x3;
  cr_assert_eq(set_mempolicy(world_rank ? MPOL_BIND : MPOL_INTERLEAVE, &mask, NODES + 1), 0);
  expect_all_memory_on((unsigned)mask);
}

/* For the child process that runs the test. Had this one been pinned, that would have one CPU. */
__attribute__((constructor)) static void ask_for_bound_threads(void) {
  if (!getenv("LATCOMM_TEST_BINDS_THREADS")) return;
  setenv("OMP_PROC_BIND", "spread", true);
  setenv("OMP_PLACES", "threads", true);
}

/* OpenMP has pinned the main thread to CPU 0. */
MPI_TEST_ONCE(openmp, memory_follows_the_places_of_the_threads, "1") {
  omp_set_num_threads(2);
  expect_all_memory_on(0x5);
}
#endif
