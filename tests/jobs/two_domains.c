/* Prints how the library would place a rank's memory if each of this machine's CPUs lay in one of
 * two NUMA domains, by turns. Exits with 77 where that cannot be shown. */
#include <latcomm.h>
#include <stdio.h>

#if defined(LAT_HAVE_NUMA) && defined(_OPENMP)
#include <numa.h>
#include <numaif.h>

static int last_mode = -1, last_domains;

// NOLINTBEGIN(bugprone-reserved-identifier): the linker's names
int __wrap_numa_node_of_cpu(int cpu);
int __wrap_numa_node_of_cpu(int cpu) { return cpu % 2; }

long __wrap_mbind(void *start, unsigned long bytes, int mode, const unsigned long *mask,
                  unsigned long nodes, unsigned flags);
long __wrap_mbind(void *start, unsigned long bytes, int mode, const unsigned long *mask,
                  unsigned long nodes, unsigned flags) {
  (void)start, (void)bytes, (void)nodes, (void)flags;
  if (mode == MPOL_DEFAULT) return 0;
  last_mode = mode;
  last_domains = __builtin_popcountl(*mask);
  return 0;
}
// NOLINTEND(bugprone-reserved-identifier)

int main(void) {
  if (numa_available() < 0) return 77;
  LAT_CHECK(lat_init(NULL, NULL));
  numa_bitmask_setbit(numa_bitmask_setbit(numa_all_nodes_ptr, 0), 1);
  lat_grid *grid = NULL;
  void *memory = NULL;
  LAT_CHECK(lat_grid_create(MPI_COMM_WORLD, &(lat_grid_desc){.ndims = 1}, &grid));
  last_mode = -1;
  LAT_CHECK(lat_alloc(grid, (size_t)4 << 20, &memory));
  const char *mode = last_mode == MPOL_INTERLEAVE  ? "interleaved"
                     : last_mode == MPOL_PREFERRED ? "preferred"
                                                   : "unplaced";
  if (lat_grid_rank(grid) == 0) printf("%s %d\n", mode, last_domains);
  LAT_CHECK(lat_free(grid, memory));
  LAT_CHECK(lat_grid_destroy(&grid));
  LAT_CHECK(lat_finalize());
}
#else
int main(void) { return 77; }
#endif
