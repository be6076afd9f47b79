/* The axes of space-time, and 3x3 complex matrices. */
#ifndef LATQCD_SU3_H
#define LATQCD_SU3_H

#include <complex.h>
#include <inttypes.h>

enum { AXES = 4, TIME = 3, COLOURS = 3 };
#define AXIS_NAMES "xyzt"

/* For printf, of four int64_t. */
#define SHAPE_FORMAT "%" PRId64 "x%" PRId64 "x%" PRId64 "x%" PRId64
#define SHAPE(values) (values)[0], (values)[1], (values)[2], (values)[3]

typedef struct {
  double complex at[COLOURS][COLOURS];
} su3;

static inline su3 su3_identity(void) { return (su3){{{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}}; }

static inline su3 su3_times(su3 a, su3 b) {
  su3 product = {0};
  for (int i = 0; i < COLOURS; i++)
    for (int j = 0; j < COLOURS; j++)
      for (int k = 0; k < COLOURS; k++) product.at[i][j] += a.at[i][k] * b.at[k][j];
  return product;
}

static inline su3 su3_dagger(su3 a) {
  su3 dagger;
  for (int i = 0; i < COLOURS; i++)
    for (int j = 0; j < COLOURS; j++) dagger.at[i][j] = conj(a.at[j][i]);
  return dagger;
}

/** a + factor b. */
static inline su3 su3_add(su3 a, double factor, su3 b) {
  for (int i = 0; i < COLOURS; i++)
    for (int j = 0; j < COLOURS; j++) a.at[i][j] += factor * b.at[i][j];
  return a;
}

/** Re tr(a b^+). */
static inline double su3_dot(su3 a, su3 b) {
  double sum = 0;
  for (int i = 0; i < COLOURS; i++)
    for (int j = 0; j < COLOURS; j++) sum += creal(a.at[i][j] * conj(b.at[i][j]));
  return sum;
}

/** The conjugate of the cross product of the first two. */
static inline void su3_fill_third_row(su3 *u) {
  for (int j = 0; j < COLOURS; j++) {
    int k = (j + 1) % COLOURS, l = (j + 2) % COLOURS;
    u->at[2][j] = conj(u->at[0][k] * u->at[1][l] - u->at[0][l] * u->at[1][k]);
  }
}

#endif
