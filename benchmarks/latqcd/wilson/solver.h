/* Solves (1 - kappa H) x = b. On the even sites that is Q x = gamma_5 (b + kappa H b), with the
 * Hermitian Q = gamma_5 (1 - kappa^2 H H), which conjugate gradients solve through Q^2. The odd
 * sites follow. All calls are collective. */
#ifndef LATQCD_SOLVER_H
#define LATQCD_SOLVER_H

#include "latqcd/wilson/hopping.h"

/* For each even site: four hops, and five sums and three norms of 24 reals. */
enum { ITERATION_FLOPS_PER_SITE = 4 * HOP_FLOPS_PER_SITE + (5 + 3) * 48 };

/* A hopping term, two fermions, and a solver's four vectors of one parity. */
enum { SOLVE_BYTES_PER_SITE = sizeof(hop_site) + (2 + 4 / 2) * sizeof(spinor) };

typedef struct {
  spinor *parity[PARITIES];
} fermion;

fermion fermion_create(const lattice *space);
void fermion_destroy(fermion *psi);

/** Local. At the block's `site`th site. */
static inline spinor *fermion_at(const fermion *psi, const lattice *space, int64_t site) {
  return &psi->parity[site_parity(space, lattice_point(space, site))][site / 2];
}

typedef struct {
  hopping *hop;
  double kappa;
  bool exact_sums; /* round each sum once, so that no bit depends on the rank grid */
  spinor *residual, *search, *image, *odd; /* image: Q times one of the first two */
  double *norms;
  double residual_norm, gradient_norm; /* squared, of the residual and of Q times it */
} solver;

solver solver_create(const lattice *space, hopping *hop, double kappa, bool exact_sums);
void solver_destroy(solver *cg);

/** The sum of all ranks' terms. */
double solver_sum(const solver *cg, const double *terms, int64_t count);

/** Fills in the odd sites of `x` from its even ones, and starts iterating from there. Then
 *  `residual_norm` is the true |b - (1 - kappa H) x|^2. */
void solver_restart(solver *cg, fermion *x, const fermion *b);

/** Improves the even sites of `x`. */
void solver_iterate(solver *cg, fermion *x);

typedef struct {
  int64_t iterations;
  double residual; /* the true one, relative to |b| */
} solve_result;

/** From x = 0, until the residual is at most `tolerance`, or is no number, or the limit. */
solve_result solver_solve(solver *cg, fermion *x, const fermion *b, double tolerance,
                          int64_t iteration_limit);

#endif
