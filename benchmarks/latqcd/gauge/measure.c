#include "latqcd/gauge/gauge.h"

#include "common/cli.h"

#include <stdlib.h>

static double mean_per_colour(const lattice *space, const double *terms) {
  double sum = 0;
  cli_check(lat_exact_sum(space->grid, terms, space->sites, &sum));
  return sum / COLOURS / (double)lat_domain_global_sites(space->domain);
}

/* Compares the two ways to the far corner. */
static double plaquette_trace(const matrix_field *links, point at, int mu, int nu) {
  const su3 *here = matrices_at(links, at);
  return su3_dot(su3_times(here[mu], matrices_at(links, step(at, mu, 1))[nu]),
                 su3_times(here[nu], matrices_at(links, step(at, nu, 1))[mu]));
}

gauge_means gauge_measure(const lattice *space, const matrix_field *links) {
  enum { PLANES = AXES * (AXES - 1) / 2 };
  gauge_means means = {0};
  double *terms = lattice_allocate(space, space->sites, sizeof *terms);
  for (int mu = 0; mu < AXES; mu++) {
    for (int64_t site = 0; site < space->sites; site++)
      terms[site] = su3_dot(matrices_at(links, lattice_point(space, site))[mu], su3_identity());
    means.link_trace += mean_per_colour(space, terms);

    for (int nu = mu + 1; nu < AXES; nu++) {
      for (int64_t site = 0; site < space->sites; site++)
        terms[site] = plaquette_trace(links, lattice_point(space, site), mu, nu);
      means.plane[mu][nu] = mean_per_colour(space, terms);
      means.plaquette += means.plane[mu][nu];
    }
  }
  means.link_trace /= AXES;
  means.plaquette /= PLANES;
  free(terms);
  return means;
}
