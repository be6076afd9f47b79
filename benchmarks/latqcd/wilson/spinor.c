#include "latqcd/wilson/spinor.h"

double complex spinor_get(const spinor *site, int spin, int colour) {
  const half_spinor *half = spin < 2 ? &site->upper : &site->lower;
  int real = spin % 2 * 2;
  return half->colour[colour][real] + I * half->colour[colour][real + 1];
}

void spinor_set(spinor *site, int spin, int colour, double complex value) {
  half_spinor *half = spin < 2 ? &site->upper : &site->lower;
  int real = spin % 2 * 2;
  half->colour[colour][real] = creal(value);
  half->colour[colour][real + 1] = cimag(value);
}

FUSED_VECTORS static void add_sites(spinor *out, const spinor *x, double factor, const spinor *y,
                                    double lower_sign, int64_t count) {
  for (int64_t i = 0; i < count; i++) {
    UNROLLED for (int c = 0; c < COLOURS; c++) {
      out[i].upper.colour[c] = x[i].upper.colour[c] + factor * y[i].upper.colour[c];
      out[i].lower.colour[c] = lower_sign * (x[i].lower.colour[c] + factor * y[i].lower.colour[c]);
    }
  }
}

void spinors_add(spinor *out, const spinor *x, double factor, const spinor *y, int64_t count) {
  add_sites(out, x, factor, y, 1, count);
}

void spinors_add_gamma5(spinor *out, const spinor *x, double factor, const spinor *y,
                        int64_t count) {
  add_sites(out, x, factor, y, -1, count);
}

FUSED_VECTORS static void norm_sites(double *norms, const spinor *x, int64_t count) {
  for (int64_t i = 0; i < count; i++) {
    spin_pair sum = {0};
    UNROLLED for (int c = 0; c < COLOURS; c++) {
      sum += x[i].upper.colour[c] * x[i].upper.colour[c];
      sum += x[i].lower.colour[c] * x[i].lower.colour[c];
    }
    norms[i] = (sum[0] + sum[2]) + (sum[1] + sum[3]);
  }
}

void spinors_norms(double *norms, const spinor *x, int64_t count) { norm_sites(norms, x, count); }
