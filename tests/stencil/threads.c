/* A plan's threads are those of the program's own OpenMP runtime. */
#include "tests/stencil/oracle.h"

#ifdef _OPENMP
#include <dirent.h>
#include <dlfcn.h>
#include <omp.h>

static int regions;

void GOMP_parallel(void (*work)(void *), void *data, unsigned threads, unsigned flags) {
  regions++;
  ((__typeof__(GOMP_parallel) *)dlsym(RTLD_NEXT, "GOMP_parallel"))(work, data, threads, flags);
}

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

/* Corners come from ghosts that were just filled, signs follow copies, and sums overlap. */
static int regions_of_a_round(int64_t edge, bool as_float) {
  lattice l = open_lattice((lat_grid_desc){3, {1, 1, 0}, .periodic = {true, true, true}},
                           (lat_domain_desc){.extent = {edge, edge, 3 * (int64_t)world_size}});
  lat_field_desc desc = {LAT_F64, 2, .ghost_low = {2, 1, 1}, .ghost_high = {2, 3, 2}};
  lat_part part = {.as_float = as_float};
  if (as_float) part.edge_low[1] = part.edge_high[1] = (lat_edge){LAT_EDGE_PHASE, .value = -1};
  sample s = open_sample(&l, desc, LIBRARY_ARRAY, 0);
  lat_halo *halo = NULL;
  OK(lat_halo_create(&(lat_halo_desc){&s.field, 1, LAT_BOX, &part, .threads = 3}, &halo));
  stamp_sample(&s, &part, 0);
  regions = 0;
  OK(lat_halo_exchange(halo));
  int counted = regions;
  check_halo(&s, LAT_BOX, &part, 0);
  check_reverse(&s, halo, LAT_BOX, &part, LAT_SUM);
  OK(lat_halo_destroy(&halo));
  close_sample(&s);
  close_lattice(&l);
  return counted;
}

MPI_TEST(halo, threads_share_a_round_in_one_region_for_each_end_of_it, "1 2") {
  for (int as_float = 0; as_float < 2; as_float++) {
    cr_assert_eq(regions_of_a_round(8, as_float), 0);
    cr_assert_eq(regions_of_a_round(110, as_float), world_size == 1 ? 1 : 2);
  }
}
#endif
