/* Quark sources. Smearing leaves spin alone, so one colour matrix a site describes all twelve. */
#ifndef LATQCD_SOURCE_H
#define LATQCD_SOURCE_H

#include "latqcd/wilson/solver.h"

typedef struct {
  int64_t slice, smear_steps;
  double smear_weight;
} source_desc;

/** Collective. A point at the spatial origin of the slice, after each step of
 *  psi += weight (sum of the six spatial covariant hops of psi - 6 psi). */
matrix_field source_create(const lattice *space, const matrix_field *links,
                           const source_desc *desc);

/** `scale` times the source of one spin and colour. */
void source_column(fermion *b, const lattice *space, const matrix_field *source, int spin,
                   int colour, double scale);

#endif
