#include "shm/memory/placement.h"

#include "shm/memory/align.h"
#include "shm/memory/pages.h"

lat_numa_nodes lat_home_nodes(const lat_topology *topology, const cpu_set_t *cpus) {
  lat_numa_nodes homes = {0};
  for (int cpu = 0; cpu < CPU_SETSIZE; cpu++) {
    if (!CPU_ISSET(cpu, cpus)) continue;
    int node = topology->node_of_cpu[cpu];
    if (node < 0 || node >= LAT_MAX_NUMA_NODES || !topology->has_memory[node]) continue;
    unsigned long *word = &homes.mask[node / LAT_NUMA_WORD_BITS];
    unsigned long bit = 1UL << (node % LAT_NUMA_WORD_BITS);
    homes.count += !(*word & bit);
    *word |= bit;
  }
  return homes;
}

#ifdef LAT_HAVE_NUMA
#include <numa.h>
#include <numaif.h>
#include <pthread.h>
#include <stdlib.h>

/* Of the program's own OpenMP runtime, and null if it has none. */
__attribute__((weak)) int omp_get_proc_bind(void);
__attribute__((weak)) int omp_get_max_threads(void);
__attribute__((weak)) int omp_get_num_places(void);
__attribute__((weak)) int omp_get_place_num_procs(int place);
__attribute__((weak)) void omp_get_place_proc_ids(int place, int *ids);

/* OpenMP binds the main thread to its first place, which hides the CPUs of the other threads. */
static void add_openmp_places(cpu_set_t *cpus) {
  enum { UNBOUND = 0, BOUND_TO_PRIMARY = 2, SPREAD = 4 }; /* as the standard numbers them */
  if (!omp_get_place_proc_ids) return;
  /* Asking starts the runtime, and LLVM's then keeps a file in /dev/shm that a killed job leaves.
   */
  if (!getenv("OMP_PROC_BIND") && !getenv("OMP_PLACES") && !getenv("GOMP_CPU_AFFINITY") &&
      !getenv("KMP_AFFINITY"))
    return;
  int binding = omp_get_proc_bind(), places = omp_get_num_places(), threads = omp_get_max_threads();
  if (binding == UNBOUND || binding == BOUND_TO_PRIMARY) return;
  int used = threads < places ? threads : places;
  for (int thread = 0; thread < used; thread++) {
    int place = binding == SPREAD ? thread * places / used : thread;
    int ids[CPU_SETSIZE], count = omp_get_place_num_procs(place);
    if (count > CPU_SETSIZE) continue;
    omp_get_place_proc_ids(place, ids);
    for (int i = 0; i < count; i++) CPU_SET(ids[i], cpus);
  }
}

static lat_topology machine;
static bool has_numa;

static void read_machine(void) {
  has_numa = numa_available() >= 0;
  if (!has_numa) return;
  int cpus = numa_num_configured_cpus();
  for (int cpu = 0; cpu < CPU_SETSIZE; cpu++)
    machine.node_of_cpu[cpu] = cpu < cpus ? numa_node_of_cpu(cpu) : LAT_NO_NUMA_NODE;
  for (unsigned node = 0; node < LAT_MAX_NUMA_NODES; node++)
    machine.has_memory[node] = numa_bitmask_isbitset(numa_all_nodes_ptr, node);
}

/* None if the thread has a policy of its own. */
static lat_numa_nodes choose_nodes(void) {
  int mode = MPOL_DEFAULT;
  cpu_set_t cpus;
  if (get_mempolicy(&mode, NULL, 0, NULL, 0) || mode != MPOL_DEFAULT ||
      sched_getaffinity(0, sizeof cpus, &cpus))
    return (lat_numa_nodes){0};
  add_openmp_places(&cpus);
  return lat_home_nodes(&machine, &cpus);
}

static bool can_place(void) {
  /* Once, so that the threads of different grids never meet in libnuma's caches. */
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, read_machine);
  return has_numa;
}

int lat_numa_node_of_cpu(int cpu) {
  return can_place() ? machine.node_of_cpu[cpu] : LAT_NO_NUMA_NODE;
}

void lat_pages_place(void *start, size_t bytes) {
  if (!bytes || !can_place()) return;
  lat_numa_nodes nodes = choose_nodes();
  /* The default mode clears what an earlier use of the range left, and defers to the thread. */
  int mode = nodes.count == 0 ? MPOL_DEFAULT : nodes.count == 1 ? MPOL_PREFERRED : MPOL_INTERLEAVE;
  char *first = lat_align_down(start, lat_page_size());
  /* Not libnuma's wrappers: they bind strictly, and print when the call is forbidden. */
  mbind(first, (size_t)((char *)start + bytes - first), mode, nodes.mask, LAT_MAX_NUMA_NODES + 1,
        0);
}
#else
int lat_numa_node_of_cpu(int cpu) {
  (void)cpu;
  return LAT_NO_NUMA_NODE;
}

void lat_pages_place(void *start, size_t bytes) { (void)start, (void)bytes; }
#endif
