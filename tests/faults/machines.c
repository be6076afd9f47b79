/* Machines that are unlike this one. */
#include "tests/faults/shim.h"
#include "tests/support/workout.h"

#include <sched.h>

MPI_TEST_ONCE(machines, unequal_nodes_give_the_same_answers, "4 5") {
  for (int node_size = 1; node_size <= 3; node_size += 2) {
    lat_grid *grid = torus_grid(node_size);
    int last = world_size % node_size;
    cr_assert_eq(lat_grid_node_size(grid), world_rank < world_size - last ? node_size : last);
    work_out(grid, 2);
    work_out(grid, 20000);
    OK(lat_grid_destroy(&grid));
  }
}

#ifdef LAT_HAVE_NUMA
#include <numa.h>
#include <numaif.h>

/* On one CPU, a rank has a home node on any machine. */
static int pin(void) {
  int cpu = sched_getcpu();
  cpu_set_t cpus;
  CPU_ZERO(&cpus);
  CPU_SET(cpu, &cpus);
  cr_assert_eq(sched_setaffinity(0, sizeof cpus, &cpus), 0);
  return cpu;
}

static void work_out_pinned(void) {
  pin();
  lat_grid *grid = torus_grid(0);
  work_out(grid, 20000);
  cr_assert_gt(lat_grid_traffic(grid).shared_bytes, 0);
  OK(lat_grid_destroy(&grid));
}

MPI_TEST_ONCE(machines, memory_is_still_shared_without_libnuma, "2") {
  shim.no_libnuma = true;
  work_out_pinned();
  cr_assert_eq(shim.mbinds, 0);
}

MPI_TEST_ONCE(machines, memory_is_still_shared_where_mbind_is_forbidden, "2") {
  shim.forbid_mbind = true;
  work_out_pinned();
  cr_assert(shim.mbinds > 0 || numa_available() < 0);
}

MPI_TEST_ONCE(machines, pages_prefer_their_owners_node, "2") {
  enum { BYTES = 64 << 20 };
  int cpu = pin();
  lat_grid *grid = torus_grid(0);
  void *memory = NULL;
  OK(lat_alloc(grid, BYTES, &memory));
  for (size_t at = 0; numa_available() >= 0 && at < BYTES; at += BYTES / 64) {
    int node = -1, mode = -1;
    get_mempolicy(&node, NULL, 0, (char *)memory + at, MPOL_F_ADDR | MPOL_F_NODE);
    get_mempolicy(&mode, NULL, 0, (char *)memory + at, MPOL_F_ADDR);
    CHECK(node == numa_node_of_cpu(cpu) && mode == MPOL_PREFERRED, "node %d, mode %d", node, mode);
  }
  OK(lat_free(grid, memory));
  OK(lat_grid_destroy(&grid));
}

/* The second allocation reuses the range of the first. A range without a policy obeys the thread.
 */
MPI_TEST(machines, a_policy_that_is_set_is_respected, "2") {
  enum { BYTES = 3 << 20 };
  if (numa_available() < 0) return;
  unsigned long mask = 1UL << numa_node_of_cpu(pin());
  lat_grid *grid = torus_grid(0);
  for (int is_set = 0; is_set < 2; is_set++) {
    if (is_set) cr_assert_eq(set_mempolicy(MPOL_INTERLEAVE, &mask, 64), 0);
    void *memory = NULL;
    int mode = -1;
    OK(lat_alloc(grid, BYTES, &memory));
    cr_assert_eq(get_mempolicy(&mode, NULL, 0, (char *)memory + BYTES / 2, MPOL_F_ADDR), 0);
    cr_assert_eq(mode, is_set ? MPOL_DEFAULT : MPOL_PREFERRED);
    OK(lat_free(grid, memory));
  }
  cr_assert_eq(set_mempolicy(MPOL_DEFAULT, NULL, 0), 0);
  OK(lat_grid_destroy(&grid));
}
#endif
