/* Where the library's arrays start, relative to each other. */
#include "tests/support/harness.h"

enum { ARRAYS = 8, BYTES = 2 << 20 };

static void check_apart(void *const starts[], uintptr_t period, uintptr_t least) {
  for (int i = 0; i < ARRAYS; i++)
    for (int j = 0; j < ARRAYS; j++)
      CHECK(i == j || ((uintptr_t)starts[i] - (uintptr_t)starts[j]) % period >= least,
            "arrays %d and %d start too near each other modulo %zu", i, j, (size_t)period);
}

MPI_TEST(stagger, large_arrays_start_in_different_cache_sets, "2") {
  lat_grid *grid = ring_grid();
  lat_domain *domain = NULL;
  OK(lat_domain_create(grid, &(lat_domain_desc){.extent = {2 * BYTES / 8}}, &domain));
  lat_field *fields[ARRAYS];
  void *starts[2][ARRAYS];
  for (int i = 0; i < ARRAYS; i++) {
    OK(lat_field_create(domain, &(lat_field_desc){.type = LAT_F64}, &fields[i]));
    starts[0][i] = lat_field_origin(fields[i]);
  }
  for (int i = 0; i < ARRAYS; i++) OK(lat_alloc(grid, BYTES, &starts[1][i]));
  for (int kind = 0; kind < 2; kind++) {
    check_apart(starts[kind], 128 << 10, 8 << 10);
    check_apart(starts[kind], 4 << 10, 256);
  }
  for (int i = 0; i < ARRAYS; i++) {
    OK(lat_field_destroy(&fields[i]));
    OK(lat_free(grid, starts[1][i]));
  }
  OK(lat_domain_destroy(&domain));
  OK(lat_grid_destroy(&grid));
}
