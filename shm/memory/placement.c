#include "shm/memory/placement.h"

int lat_home_node(const lat_topology *topology, const cpu_set_t *cpus) {
  int home = LAT_NO_NUMA_NODE;
  for (int cpu = 0; cpu < CPU_SETSIZE; cpu++) {
    if (!CPU_ISSET(cpu, cpus)) continue;
    int node = topology->node_of_cpu[cpu];
    if (node < 0 || node >= LAT_MAX_NUMA_NODES || !topology->has_memory[node] ||
        (home != LAT_NO_NUMA_NODE && node != home))
      return LAT_NO_NUMA_NODE;
    home = node;
  }
  return home;
}

#ifdef LAT_HAVE_NUMA
#include <limits.h>
#include <numa.h>
#include <numaif.h>
#include <pthread.h>

enum { WORD_BITS = sizeof(unsigned long) * CHAR_BIT };

static lat_topology machine;

static void read_machine(void) {
  if (numa_available() < 0) return;
  int cpus = numa_num_configured_cpus();
  for (int cpu = 0; cpu < CPU_SETSIZE; cpu++)
    machine.node_of_cpu[cpu] = cpu < cpus ? numa_node_of_cpu(cpu) : LAT_NO_NUMA_NODE;
  for (unsigned node = 0; node < LAT_MAX_NUMA_NODES; node++)
    machine.has_memory[node] = numa_bitmask_isbitset(numa_all_nodes_ptr, node);
}

void lat_pages_place(void *start, size_t bytes) {
  /* Once, so that the threads of different grids never meet in libnuma's caches. */
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, read_machine);
  cpu_set_t allowed;
  if (sched_getaffinity(0, sizeof allowed, &allowed)) return;
  int node = lat_home_node(&machine, &allowed);
  if (node == LAT_NO_NUMA_NODE) return;

  unsigned long mask[LAT_MAX_NUMA_NODES / WORD_BITS] = {0};
  mask[node / WORD_BITS] = 1UL << (node % WORD_BITS);
  /* Not libnuma's wrappers: they bind strictly, and print when the call is forbidden. */
  mbind(start, bytes, MPOL_PREFERRED, mask, LAT_MAX_NUMA_NODES + 1, 0);
}
#else
void lat_pages_place(void *start, size_t bytes) {
  (void)start;
  (void)bytes;
}
#endif
