/* The links of an openQCD file. It holds the odd sites, with z fastest and then y, x and t, and
 * with each the links forwards and backwards in every direction. */
#include "latqcd/gauge/stored.h"

static int file_axis(int axis) { return axis == TIME ? TIME : TIME - 1 - axis; }

/* The same blocks on the same ranks, with the axes in the file's order. */
static lat_domain *transposed_domain(const lattice *space) {
  lat_grid_desc layout = {.ndims = AXES};
  lat_domain_desc sites = {0};
  int rank = 0;
  for (int axis = 0; axis < AXES; axis++) {
    int own = file_axis(axis);
    layout.ranks[axis] = (int)space->ranks[own];
    layout.periodic[axis] = true;
    sites.extent[axis] = space->extent[own];
    rank = rank * layout.ranks[axis] + lat_grid_coord(space->grid, own);
  }
  MPI_Comm renumbered = MPI_COMM_NULL;
  lat_grid *grid = NULL;
  lat_domain *domain = NULL;
  MPI_Comm_split(MPI_COMM_WORLD, 0, rank, &renumbered);
  cli_check(lat_grid_create(renumbered, &layout, &grid));
  MPI_Comm_free(&renumbered);
  cli_check(lat_domain_create(grid, &sites, &domain));
  return domain;
}

/* An even site's link is the backward one of its neighbour, which may be a ghost. */
static su3 link_at(const gauge_file *gauge, const lat_field *odd, point at, int axis) {
  int64_t sum = 0;
  for (int a = 0; a < AXES; a++) sum += gauge->space.start[a] + at.x[a];
  int backward = sum % 2 == 0;
  at = step(at, axis, backward);
  point stored;
  for (int a = 0; a < AXES; a++) stored.x[file_axis(a)] = at.x[a];
  stored.x[0] /= 2;
  return link_decode(&gauge->header, field_at(odd, 1, stored),
                     2 * openqcd_direction(axis) + backward);
}

void gauge_read_odd_sites(gauge_file *gauge, const char *path) {
  lat_domain *domain = transposed_domain(&gauge->space);
  lat_grid *grid = lat_domain_grid(domain);
  lat_field_desc desc = {LAT_BYTE, 2 * site_bytes(&gauge->header), .ghost_high = {1, 1, 1, 1},
                         .parity = LAT_ODD};
  lat_field *odd = gauge_read_stored(domain, &desc, path, gauge->header.data_offset);
  lat_halo *halo = NULL;
  cli_check(lat_halo_create(&(lat_halo_desc){.fields = &odd, .field_count = 1, .shape = LAT_STAR},
                            &halo));
  cli_check(lat_halo_exchange(halo));
  for (int64_t site = 0; site < gauge->space.sites; site++) {
    point at = lattice_point(&gauge->space, site);
    for (int axis = 0; axis < AXES; axis++)
      matrices_at(&gauge->links, at)[axis] = link_at(gauge, odd, at, axis);
  }
  cli_check(lat_halo_destroy(&halo));
  cli_check(lat_field_destroy(&odd));
  cli_check(lat_domain_destroy(&domain));
  cli_check(lat_grid_destroy(&grid));
}
