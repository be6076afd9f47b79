#include "latqcd/wilson/source.h"

#include "common/cli.h"

#include <stdlib.h>

static su3 smeared_at(const matrix_field *source, const matrix_field *links, point at,
                      double weight) {
  su3 here = *matrices_at(source, at), laplacian = su3_add((su3){0}, -2 * TIME, here);
  for (int axis = 0; axis < TIME; axis++) {
    point ahead = step(at, axis, 1), behind = step(at, axis, -1);
    su3 forward = matrices_at(links, at)[axis];
    su3 backward = su3_dagger(matrices_at(links, behind)[axis]);
    laplacian = su3_add(laplacian, 1, su3_times(forward, *matrices_at(source, ahead)));
    laplacian = su3_add(laplacian, 1, su3_times(backward, *matrices_at(source, behind)));
  }
  return su3_add(here, weight, laplacian);
}

matrix_field source_create(const lattice *space, const matrix_field *links,
                           const source_desc *desc) {
  matrix_field source = matrix_field_create(space, 1);
  int64_t first = 0, count = lattice_slice(space, desc->slice, &first);
  if (count && !space->start[0] && !space->start[1] && !space->start[2])
    *matrices_at(&source, lattice_point(space, first)) = su3_identity();

  su3 *next = lattice_allocate(space, count, sizeof *next);
  for (int64_t pass = 0; pass < desc->smear_steps; pass++) {
    cli_check(lat_halo_exchange(source.halo));
    for (int64_t i = 0; i < count; i++)
      next[i] = smeared_at(&source, links, lattice_point(space, first + i), desc->smear_weight);
    for (int64_t i = 0; i < count; i++)
      *matrices_at(&source, lattice_point(space, first + i)) = next[i];
  }
  free(next);
  return source;
}

void source_column(fermion *b, const lattice *space, const matrix_field *source, int spin,
                   int colour, double scale) {
  for (int64_t site = 0; site < space->sites; site++) {
    const su3 *matrix = matrices_at(source, lattice_point(space, site));
    spinor *column = fermion_at(b, space, site);
    *column = (spinor){0};
    for (int row = 0; row < COLOURS; row++)
      spinor_set(column, spin, row, scale * matrix->at[row][colour]);
  }
}
