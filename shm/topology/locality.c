#include "shm/topology/locality.h"

#include "shm/memory/placement.h"

#include <stdio.h>
#include <stdlib.h>

enum { UNKNOWN = LAT_NO_NUMA_NODE };

/* The first CPU that shares its third-level cache. Linux lists caches from the innermost, and the
 * first level takes two entries. */
static int cache_of_cpu(int cpu) {
  char path[80], list[16] = "";
  snprintf(path, sizeof path, "/sys/devices/system/cpu/cpu%d/cache/index3/shared_cpu_list", cpu);
  FILE *file = fopen(path, "re");
  if (!file) return UNKNOWN;
  bool has_list = fgets(list, sizeof list, file);
  fclose(file);
  return has_list ? (int)strtol(list, NULL, 10) : UNKNOWN;
}

static int common_label(const cpu_set_t *cpus, int (*label_of)(int cpu)) {
  int common = UNKNOWN;
  for (int cpu = 0; cpu < CPU_SETSIZE; cpu++) {
    if (!CPU_ISSET(cpu, cpus)) continue;
    int label = label_of(cpu);
    if (label == UNKNOWN || (common != UNKNOWN && label != common)) return UNKNOWN;
    common = label;
  }
  return common;
}

lat_locality lat_locality_of_thread(void) {
  cpu_set_t cpus;
  if (sched_getaffinity(0, sizeof cpus, &cpus)) return (lat_locality){UNKNOWN, UNKNOWN};
  return (lat_locality){common_label(&cpus, lat_numa_node_of_cpu),
                        common_label(&cpus, cache_of_cpu)};
}
