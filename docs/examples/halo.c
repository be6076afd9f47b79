#include <latcomm.h>

int main(int argc, char **argv) {
  lat_grid *grid;
  lat_domain *domain;
  lat_field *field;
  lat_halo *halo;
  lat_grid_desc torus = {.ndims = 2, .periodic = {true, true}};
  lat_field_desc doubles = {.type = LAT_F64, .ghost_low = {1, 1}, .ghost_high = {1, 1}};
  LAT_CHECK(lat_init(&argc, &argv));
  LAT_CHECK(lat_grid_create(MPI_COMM_WORLD, &torus, &grid));
  LAT_CHECK(lat_domain_create(grid, &(lat_domain_desc){.extent = {64, 64}}, &domain));
  LAT_CHECK(lat_field_create(domain, &doubles, &field)); /* or set .data to your own array */
  LAT_CHECK(lat_halo_create(&(lat_halo_desc){.fields = &field, .field_count = 1}, &halo));

  double *u = lat_field_origin(field);
  int64_t row = lat_field_stride(field, 1), x0 = lat_domain_start(domain, 0);
  for (int64_t y = 0; y < lat_domain_count(domain, 1); y++)
    for (int64_t x = 0; x < lat_domain_count(domain, 0); x++) u[x + y * row] = (double)(x0 + x);
  LAT_CHECK(lat_halo_exchange(halo));
  bool right = u[-1 - row] == (double)((x0 + 63) % 64); /* a corner ghost */

  LAT_CHECK(lat_halo_destroy(&halo));
  LAT_CHECK(lat_field_destroy(&field));
  LAT_CHECK(lat_domain_destroy(&domain));
  LAT_CHECK(lat_grid_destroy(&grid));
  LAT_CHECK(lat_finalize());
  return !right;
}
