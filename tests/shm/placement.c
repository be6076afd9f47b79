#include "shm/memory/placement.h"
#include "tests/support/harness.h"

/* Four nodes of four CPUs, numbered as `node_of` says. Node 2 has no memory. */
static lat_topology made_up(int (*node_of)(int cpu)) {
  lat_topology topology = {.has_memory = {true, true, false, true}};
  for (int cpu = 0; cpu < CPU_SETSIZE; cpu++)
    topology.node_of_cpu[cpu] = cpu < 16 ? node_of(cpu) : LAT_NO_NUMA_NODE;
  return topology;
}

static int in_blocks(int cpu) { return cpu / 4; }
static int in_turn(int cpu) { return cpu % 4; }

static int home(const lat_topology *topology, unsigned mask) {
  cpu_set_t cpus;
  CPU_ZERO(&cpus);
  for (int cpu = 0; cpu < 32; cpu++)
    if (mask >> cpu & 1) CPU_SET(cpu, &cpus);
  return lat_home_node(topology, &cpus);
}

Test(placement, only_a_rank_within_one_node_with_memory_has_a_home) {
  lat_topology blocks = made_up(in_blocks), turns = made_up(in_turn);
  cr_assert_eq(home(&blocks, 0x0001), 0);
  cr_assert_eq(home(&blocks, 0x00f0), 1);
  cr_assert_eq(home(&turns, 0x8888), 3);
  cr_assert_eq(home(&blocks, 0x0018), LAT_NO_NUMA_NODE, "two nodes");
  cr_assert_eq(home(&turns, 0x00f0), LAT_NO_NUMA_NODE, "all nodes");
  cr_assert_eq(home(&blocks, 0x0f00), LAT_NO_NUMA_NODE, "a node without memory");
  cr_assert_eq(home(&blocks, 0x18000), LAT_NO_NUMA_NODE, "an unknown CPU");
  cr_assert_eq(home(&blocks, 0), LAT_NO_NUMA_NODE, "no CPU");

  blocks.node_of_cpu[0] = LAT_MAX_NUMA_NODES;
  cr_assert_eq(home(&blocks, 1), LAT_NO_NUMA_NODE, "a node past the mask");
  cr_assert_eq(home(&(lat_topology){0}, 1), LAT_NO_NUMA_NODE, "no libnuma");
}
