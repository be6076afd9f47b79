#include "common/job.h"

#include <error.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

int world_rank(void) {
  int rank = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  return rank;
}

int world_size(void) {
  int size = 0;
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  return size;
}

const char *mpi_name(void) {
  static char name[MPI_MAX_LIBRARY_VERSION_STRING];
  int length = 0;
  MPI_Get_library_version(name, &length);
  name[strcspn(name, ",\n")] = '\0';
  return name;
}

static void *or_abort(void *memory) {
  if (memory) return memory;
  error(0, 0, "rank %d is out of memory", world_rank());
  MPI_Abort(MPI_COMM_WORLD, EXIT_FAILURE);
  abort();
}

void *allocate(size_t count, size_t size) { return or_abort(calloc(count ? count : 1, size)); }

void *reallocate(void *memory, size_t count, size_t size) {
  return or_abort(reallocarray(memory, count, size));
}

double node_memory(void) { return (double)sysconf(_SC_PHYS_PAGES) * (double)sysconf(_SC_PAGESIZE); }

double memory_load(lat_grid *grid, double bytes) {
  double load = bytes * lat_grid_node_size(grid) / node_memory();
  LAT_CHECK(lat_reduce_one(grid, &load, LAT_MAX));
  return load;
}

double least_memory_share(lat_grid *grid) { return 1 / memory_load(grid, 1); }
