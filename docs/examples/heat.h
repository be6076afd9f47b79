/* The numerics that the tutorial's programs share. `u` points at a block's first owned site. */
#ifndef HEAT_H
#define HEAT_H

#include <math.h>
#include <stdint.h>

enum { N = 50, STEPS = 100 };
#define RATE 0.2
#define TOLERANCE 1e-9

/* One explicit step, on a box of sites counted from the first owned one. */
static inline void diffuse(const double *u, double *next, int64_t row, const int64_t start[],
                           const int64_t count[]) {
  for (int64_t y = start[1]; y < start[1] + count[1]; y++)
    for (int64_t x = start[0]; x < start[0] + count[0]; x++) {
      int64_t i = x + y * row;
      next[i] = u[i] + RATE * (u[i - 1] + u[i + 1] + u[i - row] + u[i + row] - 4 * u[i]);
    }
}

/* A Fourier mode keeps its shape and shrinks by a known factor, so the answer is known. */
static inline double wave(int64_t x, int64_t y, int steps) {
  double k = 2 * acos(-1) / N;
  return pow(1 - 4 * RATE * (1 - cos(k)), steps) * sin(k * (double)(x + y) + 1);
}

/* In the next two, `start` is the block's first global index. */

static inline void set_wave(double *u, int64_t row, const int64_t start[], const int64_t count[]) {
  for (int64_t y = 0; y < count[1]; y++)
    for (int64_t x = 0; x < count[0]; x++) u[x + y * row] = wave(start[0] + x, start[1] + y, 0);
}

static inline double error_of(const double *u, int64_t row, const int64_t start[],
                              const int64_t count[]) {
  double error = 0;
  for (int64_t y = 0; y < count[1]; y++)
    for (int64_t x = 0; x < count[0]; x++)
      error += fabs(u[x + y * row] - wave(start[0] + x, start[1] + y, STEPS));
  return error;
}

#endif
