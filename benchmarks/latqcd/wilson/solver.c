#include "latqcd/wilson/solver.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

fermion fermion_create(const lattice *space) {
  fermion psi;
  for (int parity = 0; parity < PARITIES; parity++) psi.parity[parity] = spinors_allocate(space);
  return psi;
}

void fermion_destroy(fermion *psi) {
  for (int parity = 0; parity < PARITIES; parity++) free(psi->parity[parity]);
}

solver solver_create(const lattice *space, hopping *hop, double kappa, bool exact_sums) {
  solver cg = {.hop = hop, .kappa = kappa, .exact_sums = exact_sums};
  cg.residual = spinors_allocate(space);
  cg.search = spinors_allocate(space);
  cg.image = spinors_allocate(space);
  cg.odd = spinors_allocate(space);
  cg.norms = lattice_allocate(space, (space->sites + 1) / 2, sizeof(double));
  return cg;
}

void solver_destroy(solver *cg) {
  free(cg->residual);
  free(cg->search);
  free(cg->image);
  free(cg->odd);
  free(cg->norms);
}

/* A global sum in two steps, so that several share one message. An exact sum ends in the first. */
static double begin_sum(const solver *cg, const double *terms, int64_t count) {
  double sum = 0;
  if (cg->exact_sums)
    LAT_CHECK(lat_exact_sum(cg->hop->comm.grid, terms, count, &sum));
  else
    for (int64_t i = 0; i < count; i++) sum += terms[i];
  return sum;
}

static void finish_sums(const solver *cg, double *sums, int count) {
  if (!cg->exact_sums) comm_sum(&cg->hop->comm, sums, count);
}

double solver_sum(const solver *cg, const double *terms, int64_t count) {
  double sum = begin_sum(cg, terms, count);
  finish_sums(cg, &sum, 1);
  return sum;
}

static double begin_norm(const solver *cg, const spinor *psi, int parity) {
  int64_t count = cg->hop->mailbox[parity].count;
  spinors_norms(cg->norms, psi, count);
  return begin_sum(cg, cg->norms, count);
}

static double norm(const solver *cg, const spinor *psi, int parity) {
  double sum = begin_norm(cg, psi, parity);
  finish_sums(cg, &sum, 1);
  return sum;
}

/* image = Q in. */
static void apply_q(solver *cg, const spinor *in) {
  hopping_apply(cg->hop, ODD, cg->odd, in);
  hopping_apply(cg->hop, EVEN, cg->image, cg->odd);
  spinors_add_gamma5(cg->image, in, -cg->kappa * cg->kappa, cg->image,
                     cg->hop->mailbox[EVEN].count);
}

/* image = Q residual, and the norms of both. */
static void measure_residual(solver *cg) {
  apply_q(cg, cg->residual);
  double sums[2];
  sums[0] = begin_norm(cg, cg->residual, EVEN);
  sums[1] = begin_norm(cg, cg->image, EVEN);
  finish_sums(cg, sums, 2);
  cg->residual_norm = sums[0];
  cg->gradient_norm = sums[1];
}

void solver_restart(solver *cg, fermion *x, const fermion *b) {
  int64_t evens = cg->hop->mailbox[EVEN].count, odds = cg->hop->mailbox[ODD].count;
  hopping_apply(cg->hop, ODD, cg->odd, x->parity[EVEN]);
  spinors_add(x->parity[ODD], b->parity[ODD], cg->kappa, cg->odd, odds);
  hopping_apply(cg->hop, EVEN, cg->image, x->parity[ODD]);
  spinors_add(cg->residual, b->parity[EVEN], cg->kappa, cg->image, evens);
  spinors_add_gamma5(cg->residual, cg->residual, -1, x->parity[EVEN], evens);
  measure_residual(cg);
  memcpy(cg->search, cg->image, evens * sizeof(spinor));
}

void solver_iterate(solver *cg, fermion *x) {
  int64_t evens = cg->hop->mailbox[EVEN].count;
  double last_gradient_norm = cg->gradient_norm;
  apply_q(cg, cg->search);
  double length = last_gradient_norm / norm(cg, cg->image, EVEN);
  spinors_add(x->parity[EVEN], x->parity[EVEN], length, cg->search, evens);
  spinors_add(cg->residual, cg->residual, -length, cg->image, evens);
  measure_residual(cg);
  spinors_add(cg->search, cg->image, cg->gradient_norm / last_gradient_norm, cg->search, evens);
}

solve_result solver_solve(solver *cg, fermion *x, const fermion *b, double tolerance,
                          int64_t iteration_limit) {
  double source_norm = norm(cg, b->parity[EVEN], EVEN);
  source_norm += norm(cg, b->parity[ODD], ODD);
  memset(x->parity[EVEN], 0, cg->hop->mailbox[EVEN].count * sizeof(spinor));

  /* The iterated residual drifts from the true one, so only a restart may end the solve. */
  for (solve_result result = {0};;) {
    solver_restart(cg, x, b);
    result.residual = sqrt(cg->residual_norm / source_norm);
    if (!(result.residual > tolerance) || result.iterations == iteration_limit) return result;
    do solver_iterate(cg, x);
    while (++result.iterations < iteration_limit &&
           sqrt(cg->residual_norm / source_norm) > tolerance);
  }
}
