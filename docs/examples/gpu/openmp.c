/* Diffusion on a line whose values stay on a GPU, with OpenMP offload. The result is brought to the
 * host by a transfer, as it would be for saving. */
#include <latcomm.h>
#include <omp.h>
#include <stdlib.h>

enum { SITES = 4096, STEPS = 10 };

int main(int argc, char **argv) {
  MPI_Init(&argc, &argv);
  lat_grid *grid = NULL;
  lat_domain *domain = NULL;
  LAT_CHECK(lat_grid_create(MPI_COMM_WORLD, &(lat_grid_desc){1, .periodic = {true}}, &grid));
  LAT_CHECK(lat_domain_create(grid, &(lat_domain_desc){.extent = {SITES}}, &domain));
  int n = (int)lat_domain_count(domain, 0), start = (int)lat_domain_start(domain, 0);
  double *u = calloc((size_t)n + 2, sizeof *u), *next = calloc((size_t)n + 2, sizeof *u);
  if (start == 0) u[1] = 1 << STEPS;

  int gpus = omp_get_num_devices();
  omp_set_default_device(gpus ? lat_grid_node_rank(grid) % gpus : omp_get_initial_device());
  lat_device *device = NULL;
  LAT_CHECK(lat_device_openmp(omp_get_default_device(), &device));

  lat_field *field = NULL;
  lat_halo *halo = NULL;
#pragma omp target enter data map(to : u [0:n + 2]) map(alloc : next [0:n + 2])
#pragma omp target data use_device_ptr(u)
  {
    lat_field_desc desc = {LAT_F64, .ghost_low = {1}, .ghost_high = {1}, .data = u,
                           .device = device};
    LAT_CHECK(lat_field_create(domain, &desc, &field));
  }
  LAT_CHECK(lat_halo_create(&(lat_halo_desc){&field, .field_count = 1}, &halo));

  for (int step = 0; step < STEPS; step++) {
    LAT_CHECK(lat_halo_exchange(halo));
#pragma omp target teams distribute parallel for
    for (int i = 1; i <= n; i++) next[i] = (u[i - 1] + u[i + 1]) / 2;
#pragma omp target teams distribute parallel for
    for (int i = 1; i <= n; i++) u[i] = next[i];
  }

  lat_field *on_host = NULL;
  lat_transfer *download = NULL;
  LAT_CHECK(lat_field_create(domain, &(lat_field_desc){.type = LAT_F64}, &on_host));
  LAT_CHECK(lat_transfer_create(&(lat_transfer_desc){.from = field, .to = on_host}, &download));
  LAT_CHECK(lat_transfer_run(download));

  /* The values are a row of Pascal's triangle, half of which has crossed the periodic edge. */
  double total = 0, squares = 0;
  LAT_CHECK(lat_field_exact_sum(on_host, &total));
  LAT_CHECK(lat_field_exact_dot(on_host, on_host, &squares));

  LAT_CHECK(lat_transfer_destroy(&download));
  LAT_CHECK(lat_field_destroy(&on_host));
  LAT_CHECK(lat_halo_destroy(&halo));
  LAT_CHECK(lat_field_destroy(&field));
#pragma omp target exit data map(delete : u [0:n + 2], next [0:n + 2])
  LAT_CHECK(lat_device_destroy(&device));
  LAT_CHECK(lat_domain_destroy(&domain));
  LAT_CHECK(lat_grid_destroy(&grid));
  free(u);
  free(next);
  MPI_Finalize();
  return total == 1024 && squares == 184756 ? EXIT_SUCCESS : EXIT_FAILURE;
}
