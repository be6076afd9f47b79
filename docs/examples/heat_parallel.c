/* The heat equation on any number of ranks: first plainly, then with the exchange overlapped. */
#include "heat.h"

#include <latcomm.h>
#include <stdio.h>
#include <stdlib.h>

typedef void step_function(lat_halo *halo, lat_field *now, lat_field *next);

static void plain_step(lat_halo *halo, lat_field *now, lat_field *next) {
  const int64_t start[] = {0, 0}, count[] = {lat_field_count(now, 0), lat_field_count(now, 1)};
  LAT_CHECK(lat_halo_begin_with(halo, &now));
  LAT_CHECK(lat_halo_complete(halo));
  diffuse(lat_field_origin(now), lat_field_origin(next), lat_field_stride(now, 1), start, count);
}

static void overlapped_step(lat_halo *halo, lat_field *now, lat_field *next) {
  double *u = lat_field_origin(now), *v = lat_field_origin(next);
  int64_t row = lat_field_stride(now, 1);
  lat_overlap parts;
  LAT_CHECK(lat_halo_overlap(halo, 0, &parts));

  LAT_CHECK(lat_halo_begin_with(halo, &now));
  diffuse(u, v, row, parts.interior.start, parts.interior.count);
  LAT_CHECK(lat_halo_complete(halo));
  for (int i = 0; i < parts.rim_count; i++)
    diffuse(u, v, row, parts.rim[i].start, parts.rim[i].count);
}

static bool solve(lat_grid *grid, lat_domain *domain, step_function *advance) {
  lat_field_desc doubles = {.type = LAT_F64, .ghost_low = {1, 1}, .ghost_high = {1, 1}};
  lat_field *u[2];
  lat_halo *halo;
  for (int i = 0; i < 2; i++) LAT_CHECK(lat_field_create(domain, &doubles, &u[i]));
  LAT_CHECK(lat_halo_create(&(lat_halo_desc){u, .field_count = 1, .shape = LAT_STAR}, &halo));

  const int64_t start[] = {lat_domain_start(domain, 0), lat_domain_start(domain, 1)};
  const int64_t count[] = {lat_domain_count(domain, 0), lat_domain_count(domain, 1)};
  int64_t row = lat_field_stride(u[0], 1);
  set_wave(lat_field_origin(u[0]), row, start, count);
  for (int step = 0; step < STEPS; step++) advance(halo, u[step % 2], u[1 - step % 2]);

  double error = error_of(lat_field_origin(u[STEPS % 2]), row, start, count);
  LAT_CHECK(lat_sum_one(grid, &error));
  if (lat_grid_is_boss(grid)) printf("error %.1e\n", error);

  LAT_CHECK(lat_halo_destroy(&halo));
  for (int i = 0; i < 2; i++) LAT_CHECK(lat_field_destroy(&u[i]));
  return error < TOLERANCE;
}

int main(int argc, char **argv) {
  lat_grid *grid;
  lat_domain *domain;
  lat_grid_desc torus = {.ndims = 2, .periodic = {true, true}, .extent = {N, N}};
  LAT_CHECK(lat_init(&argc, &argv));
  LAT_CHECK(lat_grid_create(MPI_COMM_WORLD, &torus, &grid));
  LAT_CHECK(lat_domain_create(grid, &(lat_domain_desc){.extent = {N, N}}, &domain));

  bool right = solve(grid, domain, plain_step) && solve(grid, domain, overlapped_step);

  LAT_CHECK(lat_domain_destroy(&domain));
  LAT_CHECK(lat_grid_destroy(&grid));
  LAT_CHECK(lat_finalize());
  return right ? EXIT_SUCCESS : EXIT_FAILURE;
}
