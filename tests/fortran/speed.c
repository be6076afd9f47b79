/* The C half of speed.f90. */
#include <latcomm.h>

void repeat_in_c(int row, int calls, lat_grid *grid, lat_halo *halo, double *values);

void repeat_in_c(int row, int calls, lat_grid *grid, lat_halo *halo, double *values) {
  int source = 0, dest = 0;
  LAT_CHECK(lat_shifted_ranks(grid, 2, 1, &source, &dest));
  for (int i = 0; i < calls; i++) {
    if (row == 1) LAT_CHECK(lat_halo_exchange(halo));
    if (row == 2) LAT_CHECK(lat_send_to_recv_from(grid, values, dest, values + 8, source, 64, 0));
    if (row == 3) LAT_CHECK(lat_global_sum(grid, values, 1, LAT_F64));
    if (row == 4) LAT_CHECK(lat_halo_exchange_on(halo, (void *[]){values}));
  }
}
