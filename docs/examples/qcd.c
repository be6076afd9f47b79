/* Recipes for lattice QCD, on an 8^3 x 16 lattice. */
#include "recipes.h"

enum { T = 3 };
static const lat_field_desc spinor = {LAT_F64, .components = 24, .ghost_low = {1, 1, 1, 1},
                                      .ghost_high = {1, 1, 1, 1}};

static void antiperiodic_time(lat_domain *domain) {
  lat_field *psi = labelled_field(domain, spinor);
  const lat_edge flip = {.rule = LAT_EDGE_PHASE, .value = -1};
  lat_part part = {.edge_low[T] = flip, .edge_high[T] = flip};
  exchange_once(psi, LAT_STAR, &part);

  const int64_t before[4] = {[T] = -1};
  expect(psi, before, 5, (lat_domain_start(domain, T) == 0 ? -1 : 1) * label(psi, before, 5));
  LAT_CHECK(lat_field_destroy(&psi));
}

static void one_parity_in_single_precision(lat_domain *domain) {
  lat_field_desc desc = spinor;
  desc.parity = LAT_ODD;
  lat_field *odd = labelled_field(domain, desc);
  exchange_once(odd, LAT_STAR, &(lat_part){.as_float = true});

  const int64_t ghost[4] = {-1};
  expect(odd, ghost, 0, label(odd, ghost, 0));
  LAT_CHECK(lat_field_destroy(&odd));
}

static void three_hops(lat_domain *domain) {
  lat_field_desc desc = {LAT_F64, 6, .ghost_low = {3, 3, 3, 3}, .ghost_high = {3, 3, 3, 3}};
  lat_field *chi = labelled_field(domain, desc);
  lat_offset hops[16] = {0};
  for (int i = 0; i < 16; i++) hops[i].along[i / 4] = (int[]){-3, -1, 1, 3}[i % 4];
  exchange_once(chi, LAT_STAR, &(lat_part){.offsets = hops, .offset_count = 16});

  const int64_t far[4] = {[T] = -3}, corner[4] = {-1, -1};
  expect(chi, far, 0, label(chi, far, 0));
  expect(chi, corner, 0, 0);
  LAT_CHECK(lat_field_destroy(&chi));
}

static void shift(lat_domain *domain) {
  lat_field *u = labelled_field(domain, spinor), *shifted = labelled_field(domain, spinor);
  lat_transfer *transfer;
  LAT_CHECK(lat_transfer_create(&(lat_transfer_desc){u, shifted, .shift[T] = 5}, &transfer));
  LAT_CHECK(lat_transfer_run(transfer));

  expect(shifted, (int64_t[4]){0}, 0, label(u, (int64_t[4]){[T] = 5}, 0));
  LAT_CHECK(lat_transfer_destroy(&transfer));
  LAT_CHECK(lat_field_destroy(&shifted));
  LAT_CHECK(lat_field_destroy(&u));
}

static bool exact_norm(lat_grid *grid, const lat_domain *domain) {
  const double site[] = {0x1p30, 0.5, 0.5, 0.5, 0.5}; /* a rounded sum would lose the halves */
  const double large = -0x1p60;
  lat_accumulator sum = {0};
  for (int64_t i = 0; i < lat_domain_local_sites(domain); i++) {
    lat_accumulate_products(&sum, site, site, 5);
    lat_accumulate(&sum, &large, 1);
  }
  double total = 0;
  LAT_CHECK(lat_accumulators_reduce(grid, &sum, 1, &total));
  return total == (double)lat_domain_global_sites(domain);
}

int main(int argc, char **argv) {
  lat_grid *grid;
  lat_domain *domain;
  lat_grid_desc ranks = {.ndims = 4,
                         .periodic = {true, true, true, true},
                         .extent = {8, 8, 8, 16},
                         .multiple = {2, 2, 2, 2},
                         .reorder = true};
  LAT_CHECK(lat_init(&argc, &argv));
  LAT_CHECK(lat_grid_create(MPI_COMM_WORLD, &ranks, &grid));
  LAT_CHECK(lat_domain_create(grid, &(lat_domain_desc){.extent = {8, 8, 8, 16}}, &domain));

  antiperiodic_time(domain);
  one_parity_in_single_precision(domain);
  three_hops(domain);
  shift(domain);
  bool right = exact_norm(grid, domain);

  LAT_CHECK(lat_domain_destroy(&domain));
  LAT_CHECK(lat_grid_destroy(&grid));
  LAT_CHECK(lat_finalize());
  return !right;
}
