/* The Wilson hopping term between the two parities:
 *
 *     H psi(n) = sum over mu of (1 - gamma_mu) U_mu(n) psi(n + mu)
 *                             + (1 + gamma_mu) U_mu(n - mu)^+ psi(n - mu) */
#ifndef LATQCD_HOPPING_H
#define LATQCD_HOPPING_H

#include "latqcd/wilson/comm.h"
#include "latqcd/wilson/kernel.h"

enum { EVEN, ODD, PARITIES };

/** Of the global coordinates. The block's `site`th site is element site / 2 of the array of its
 *  parity, whatever the block's shape. */
int site_parity(const lattice *space, point at);

/** The sites of one parity. */
typedef struct {
  int64_t count, interior_count;
  hop_site *sites; /* first those that need no ghost */
  int32_t *face_sites[MAX_FACES];
  int64_t face_count[MAX_FACES];
} checkerboard;

typedef struct {
  wilson_comm comm;
  int direction[MAX_FACES]; /* of each face, in which its peer lies */
  checkerboard mailbox[PARITIES];
} hopping;

/** Collective. Copies the links, those from the last slice to the first times `time_factor`. */
hopping hopping_create(const lattice *space, const matrix_field *links, double time_factor);
void hopping_destroy(hopping *hop);

/** out = H in, where `out` has `parity` and `in` the other. Every rank calls it. */
void hopping_apply(hopping *hop, int parity, spinor *out, const spinor *in);

/** Collective. Zeroed spinors for either parity, for free(). */
static inline spinor *spinors_allocate(const lattice *space) {
  return lattice_allocate(space, (space->sites + 1) / 2, sizeof(spinor));
}

#endif
