/* Spinors, laid out so that one vector instruction serves two spins. A site is the unit of work,
 * so blocks may have any shape, and a site's result does not depend on which rank owns it. */
#ifndef LATQCD_SPINOR_H
#define LATQCD_SPINOR_H

#include "common/simd.h"
#include "latqcd/gauge/su3.h"

#define UNROLLED _Pragma("GCC unroll 8")

enum { SPINS = 4 };

/** Real and imaginary part of one spin, then of the next. */
typedef double spin_pair __attribute__((vector_size(32), aligned(32)));

typedef struct {
  spin_pair colour[COLOURS];
} half_spinor;

/** Spins 0 and 1, where gamma_5 is 1, and spins 2 and 3, where it is -1. */
typedef struct {
  half_spinor upper, lower;
} spinor;

double complex spinor_get(const spinor *site, int spin, int colour);
void spinor_set(spinor *site, int spin, int colour, double complex value);

/* Over `count` sites; `out` may be either input. */

/** out = x + factor y. */
void spinors_add(spinor *out, const spinor *x, double factor, const spinor *y, int64_t count);

/** out = gamma_5 (x + factor y). */
void spinors_add_gamma5(spinor *out, const spinor *x, double factor, const spinor *y,
                        int64_t count);

/** The squared norm of each site. */
void spinors_norms(double *norms, const spinor *x, int64_t count);

#endif
