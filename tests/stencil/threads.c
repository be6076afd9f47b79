/* A plan's threads are those of the program's own OpenMP runtime. */
#include "tests/support/harness.h"

#ifdef _OPENMP
#include <dirent.h>
#include <omp.h>

static int count_threads(void) {
  int count = -2;
  DIR *entries = opendir("/proc/self/task");
  while (entries && readdir(entries)) count++;
  if (entries) closedir(entries);
  return count;
}

MPI_TEST_ONCE(halo, threads_come_from_the_programs_openmp, "1") {
  omp_set_dynamic(false); /* this call also keeps the runtime in the program */
  lat_grid *grid = ring_grid();
  lat_domain *domain = NULL;
  lat_field *field = NULL;
  lat_halo *halo = NULL;
  OK(lat_domain_create(grid, &(lat_domain_desc){.extent = {4}}, &domain));
  OK(lat_field_create(domain, &(lat_field_desc){LAT_F64, 50000, .ghost_low = {1}}, &field));
  OK(lat_halo_create(&(lat_halo_desc){&field, 1, .threads = 3}, &halo));
  double *site = lat_field_origin(field);
  fill_pattern(site + 3 * lat_field_stride(field, 0), 50000 * sizeof *site, 1);
  int before = count_threads();
  OK(lat_halo_exchange(halo));
  cr_assert_eq(count_threads(), before + 2);
  cr_assert(has_pattern(site - lat_field_stride(field, 0), 50000 * sizeof *site, 1));
  OK(lat_halo_destroy(&halo));
  OK(lat_field_destroy(&field));
  OK(lat_domain_destroy(&domain));
  OK(lat_grid_destroy(&grid));
}
#endif
