/* Which NUMA nodes hold a rank's memory. */
#ifndef LAT_SHM_PLACEMENT_H
#define LAT_SHM_PLACEMENT_H

#include <limits.h>
#include <sched.h>
#include <stdbool.h>
#include <stddef.h>

#define LAT_MAX_NUMA_NODES 1024
#define LAT_NO_NUMA_NODE (-1)
#define LAT_NUMA_WORD_BITS (sizeof(unsigned long) * CHAR_BIT)

typedef struct {
  int node_of_cpu[CPU_SETSIZE];        /* LAT_NO_NUMA_NODE if unknown */
  bool has_memory[LAT_MAX_NUMA_NODES]; /* that this process may use */
} lat_topology;

typedef struct {
  int count;
  unsigned long mask[LAT_MAX_NUMA_NODES / LAT_NUMA_WORD_BITS];
} lat_numa_nodes;

/** The nodes that have memory and hold any of these CPUs. */
lat_numa_nodes lat_home_nodes(const lat_topology *topology, const cpu_set_t *cpus);

/** On this machine; LAT_NO_NUMA_NODE if unknown. */
int lat_numa_node_of_cpu(int cpu);

/** Says where the pages that the range touches go when they are first used. A policy that the
 *  calling thread has set decides. Otherwise they prefer the rank's home node, or are interleaved
 *  if its threads have several. Where that is not allowed, the first touch decides. */
void lat_pages_place(void *start, size_t bytes);

#endif
