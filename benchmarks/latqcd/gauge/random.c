#include "latqcd/gauge/random.h"

#include <math.h>

/* The output function of the SplitMix64 generator. */
static uint64_t scramble(uint64_t bits) {
  bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9;
  bits = (bits ^ bits >> 27) * 0x94d049bb133111eb;
  return bits ^ bits >> 31;
}

double complex random_complex(uint64_t key, int draw) {
  uint64_t bits = scramble(scramble(key + 1) + (uint64_t)draw);
  return (int32_t)bits * 0x1p-31 + (int32_t)(bits >> 32) * 0x1p-31 * I;
}

static double complex overlap(const double complex *a, const double complex *b) {
  return conj(a[0]) * b[0] + conj(a[1]) * b[1] + conj(a[2]) * b[2];
}

su3 random_su3(uint64_t key) {
  su3 u = {0};
  for (int i = 0; i < 2; i++) {
    double complex *row = u.at[i];
    for (int j = 0; j < COLOURS; j++) row[j] = random_complex(key, i * COLOURS + j);
    double complex along_first = i ? overlap(u.at[0], row) : 0;
    for (int j = 0; j < COLOURS; j++) row[j] -= along_first * u.at[0][j];
    double length = sqrt(creal(overlap(row, row)));
    for (int j = 0; j < COLOURS; j++) row[j] /= length;
  }
  su3_fill_third_row(&u);
  return u;
}
