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

/* The nodes of the CPUs in `mask`, as a mask. */
static unsigned long homes(const lat_topology *topology, unsigned mask) {
  cpu_set_t cpus;
  CPU_ZERO(&cpus);
  for (int cpu = 0; cpu < 32; cpu++)
    if (mask >> cpu & 1) CPU_SET(cpu, &cpus);
  lat_numa_nodes nodes = lat_home_nodes(topology, &cpus);
  cr_assert_eq(nodes.count, __builtin_popcountl(nodes.mask[0]));
  return nodes.mask[0];
}

Test(placement, the_homes_of_a_rank_are_the_nodes_with_memory_that_its_cpus_lie_on) {
  lat_topology blocks = made_up(in_blocks), turns = made_up(in_turn);
  cr_assert_eq(homes(&blocks, 0x0001), 0x1);
  cr_assert_eq(homes(&blocks, 0x00f0), 0x2);
  cr_assert_eq(homes(&turns, 0x8888), 0x8);
  cr_assert_eq(homes(&blocks, 0x0018), 0x3, "two nodes");
  cr_assert_eq(homes(&turns, 0x00f0), 0xb, "all nodes");
  cr_assert_eq(homes(&blocks, 0x0f00), 0, "a node without memory");
  cr_assert_eq(homes(&blocks, 0x18000), 0x8, "an unknown CPU");
  cr_assert_eq(homes(&blocks, 0), 0, "no CPU");

  blocks.node_of_cpu[0] = LAT_MAX_NUMA_NODES;
  cr_assert_eq(homes(&blocks, 1), 0, "a node past the mask");
}
