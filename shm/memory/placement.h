/* Which NUMA node holds a rank's shared memory. */
#ifndef LAT_SHM_PLACEMENT_H
#define LAT_SHM_PLACEMENT_H

#include <sched.h>
#include <stdbool.h>
#include <stddef.h>

#define LAT_MAX_NUMA_NODES 1024
#define LAT_NO_NUMA_NODE (-1)

typedef struct {
  int node_of_cpu[CPU_SETSIZE];        /* LAT_NO_NUMA_NODE if unknown */
  bool has_memory[LAT_MAX_NUMA_NODES]; /* that this process may use */
} lat_topology;

/** The one node that holds all these CPUs, if it has memory; else LAT_NO_NUMA_NODE. */
int lat_home_node(const lat_topology *topology, const cpu_set_t *cpus);

/** Prefers this thread's home node for a page-aligned range. Does nothing where there is none, or
 *  that is not allowed; the owner's first touch then decides. */
void lat_pages_place(void *start, size_t bytes);

#endif
