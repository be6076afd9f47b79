/* Pads a spectrum of n modes to m for dealiasing, and cuts it back, for odd and even n and m. */
#include "recipes.h"

/* In an FFT's order, the wavenumbers are 0, 1, 2, ... and then ..., -2, -1. */
static int64_t wavenumber(const lat_field *spectrum, const int64_t x[4]) {
  int64_t modes = lat_field_extent(spectrum, 0);
  int64_t index = lat_domain_start(lat_field_domain(spectrum), 0) + x[0];
  return 2 * index < modes ? index : index - modes;
}

/* What a spectrum of n modes holds for the wavenumber k: 0 only if it has no such mode. */
static double amplitude(int64_t k, int64_t n) {
  return -n <= 2 * k && 2 * k < n ? (double)k + 0.5 : 0;
}

static lat_field *new_spectrum(lat_grid *grid, int64_t modes) {
  lat_domain *domain;
  lat_field *spectrum;
  LAT_CHECK(lat_domain_create(grid, &(lat_domain_desc){.extent = {modes}}, &domain));
  LAT_CHECK(lat_field_create(domain, &(lat_field_desc){.type = LAT_F64}, &spectrum));
  return spectrum;
}

static void check_and_destroy(lat_field *spectrum, int64_t n) {
  for (int64_t x[4] = {0}; x[0] < lat_field_count(spectrum, 0); x[0]++)
    expect(spectrum, x, 0, amplitude(wavenumber(spectrum, x), n));
  lat_domain *domain = lat_field_domain(spectrum);
  LAT_CHECK(lat_field_destroy(&spectrum));
  LAT_CHECK(lat_domain_destroy(&domain));
}

static void copy_modes(lat_field *from, lat_field *to, int64_t n) {
  int64_t low = (n + 1) / 2, high = n / 2;
  lat_transfer_desc halves[] = {
      {from, to, .from_region.count = {low}, .to_region.count = {low}},
      {from, to, .from_region.start = {lat_field_extent(from, 0) - high},
       .to_region.start = {lat_field_extent(to, 0) - high}},
  };
  for (int i = 0; i < (high ? 2 : 1); i++) {
    lat_transfer *transfer;
    LAT_CHECK(lat_transfer_create(&halves[i], &transfer));
    LAT_CHECK(lat_transfer_run(transfer));
    LAT_CHECK(lat_transfer_destroy(&transfer));
  }
}

static void pad_and_cut(lat_grid *grid, int64_t n, int64_t m) {
  lat_field *modes = new_spectrum(grid, n), *padded = new_spectrum(grid, m);
  lat_field *cut = new_spectrum(grid, n);
  for (int64_t x[4] = {0}; x[0] < lat_field_count(modes, 0); x[0]++)
    *site_at(modes, x, 0) = amplitude(wavenumber(modes, x), n);
  copy_modes(modes, padded, n);
  copy_modes(padded, cut, n);
  check_and_destroy(cut, n);
  check_and_destroy(padded, n);
  check_and_destroy(modes, n);
}

int main(int argc, char **argv) {
  static const int64_t sizes[][2] = {{32, 48}, {32, 49}, {33, 50}, {33, 51}, {2, 3}, {1, 2}};
  lat_grid *grid;
  LAT_CHECK(lat_init(&argc, &argv));
  LAT_CHECK(lat_grid_create(MPI_COMM_WORLD, &(lat_grid_desc){.ndims = 1}, &grid));
  for (size_t i = 0; i < sizeof sizes / sizeof *sizes; i++)
    pad_and_cut(grid, sizes[i][0], sizes[i][1]);
  LAT_CHECK(lat_grid_destroy(&grid));
  LAT_CHECK(lat_finalize());
  return 0;
}
