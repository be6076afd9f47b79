/* The heat equation on a periodic square, with no MPI: where the tutorial starts. */
#include "heat.h"

#include <stdlib.h>

enum { ROW = N + 2 };
static double arrays[2][ROW * ROW];

static void fill_ghosts(double *u) {
  for (int64_t i = 0; i < N; i++) {
    u[i * ROW - 1] = u[i * ROW + N - 1], u[i * ROW + N] = u[i * ROW];
    u[i - ROW] = u[i + (int64_t)(N - 1) * ROW], u[i + (int64_t)N * ROW] = u[i];
  }
}

int main(void) {
  const int64_t start[] = {0, 0}, count[] = {N, N};
  double *u[] = {arrays[0] + ROW + 1, arrays[1] + ROW + 1};
  set_wave(u[0], ROW, start, count);
  for (int step = 0; step < STEPS; step++) {
    fill_ghosts(u[step % 2]);
    diffuse(u[step % 2], u[1 - step % 2], ROW, start, count);
  }
  return error_of(u[STEPS % 2], ROW, start, count) < TOLERANCE ? EXIT_SUCCESS : EXIT_FAILURE;
}
