#include "latqcd/wilson/synthetic.h"

#include "common/cli.h"
#include "latqcd/gauge/random.h"

#include <math.h>

static const double complex gammas[AXES][SPINS][SPINS] = {
    {{0, 0, 0, -I}, {0, 0, -I, 0}, {0, I, 0, 0}, {I, 0, 0, 0}},
    {{0, 0, 0, -1}, {0, 0, 1, 0}, {0, 1, 0, 0}, {-1, 0, 0, 0}},
    {{0, 0, -I, 0}, {0, 0, 0, I}, {I, 0, 0, 0}, {0, -I, 0, 0}},
    {{0, 0, 1, 0}, {0, 0, 0, 1}, {1, 0, 0, 0}, {0, 1, 0, 0}}};

static su3 link_at(const lattice *space, point at, int axis) {
  return random_su3(lattice_global_site(space, at) * AXES + axis);
}

static double complex component(int64_t global_site, int seed, int spin, int colour) {
  return random_complex(~global_site, (seed * SPINS + spin) * COLOURS + colour);
}

matrix_field synthetic_links(const lattice *space) {
  matrix_field links = matrix_field_create(space, AXES);
  for (int64_t site = 0; site < space->sites; site++) {
    point at = lattice_point(space, site);
    for (int axis = 0; axis < AXES; axis++)
      matrices_at(&links, at)[axis] = link_at(space, at, axis);
  }
  cli_check(lat_halo_exchange(links.halo));
  return links;
}

void synthetic_fermion(fermion *psi, const lattice *space, int seed) {
  for (int64_t site = 0; site < space->sites; site++) {
    int64_t global_site = lattice_global_site(space, lattice_point(space, site));
    spinor *value = fermion_at(psi, space, site);
    for (int spin = 0; spin < SPINS; spin++)
      for (int colour = 0; colour < COLOURS; colour++)
        spinor_set(value, spin, colour, component(global_site, seed, spin, colour));
  }
}

static void add_hop(double complex sum[SPINS][COLOURS], const lattice *space, int seed, point at,
                    int axis, int sign) {
  point from = step(at, axis, sign);
  su3 link = sign > 0 ? link_at(space, at, axis) : su3_dagger(link_at(space, from, axis));
  int64_t global_site = lattice_global_site(space, from);
  for (int spin = 0; spin < SPINS; spin++) {
    double complex carried[COLOURS] = {0};
    for (int j = 0; j < COLOURS; j++) {
      double complex value = component(global_site, seed, spin, j);
      for (int i = 0; i < COLOURS; i++) carried[i] += link.at[i][j] * value;
    }
    for (int row = 0; row < SPINS; row++)
      for (int i = 0; i < COLOURS; i++)
        sum[row][i] += ((row == spin) - sign * gammas[axis][row][spin]) * carried[i];
  }
}

double synthetic_error(const fermion *image, const lattice *space, int seed) {
  double worst = 0;
  for (int64_t site = 0; site < space->sites; site++) {
    point at = lattice_point(space, site);
    double complex expected[SPINS][COLOURS] = {0};
    for (int direction = 0; direction < DIRECTIONS; direction++)
      add_hop(expected, space, seed, at, direction / 2, direction_sign(direction));

    const spinor *found = fermion_at(image, space, site);
    for (int spin = 0; spin < SPINS; spin++)
      for (int colour = 0; colour < COLOURS; colour++) {
        double error = cabs(spinor_get(found, spin, colour) - expected[spin][colour]);
        if (error > worst || isnan(error)) worst = error;
      }
  }
  cli_check(lat_reduce_one(space->grid, &worst, LAT_MAX));
  return worst;
}
