/* Generated fields, and the hopping term on them worked out the slow way, with whole gamma matrices
 * and no communication. */
#ifndef LATQCD_SYNTHETIC_H
#define LATQCD_SYNTHETIC_H

#include "latqcd/wilson/solver.h"

/** Collective. Random links, ghosts filled. */
matrix_field synthetic_links(const lattice *space);

void synthetic_fermion(fermion *psi, const lattice *space, int seed);

/** Collective. The largest distance, over all sites, of `image` from the periodic H of the
 *  synthetic links on the synthetic fermion of this seed. */
double synthetic_error(const fermion *image, const lattice *space, int seed);

#endif
