#include "core/buffers.h"

WIDE_VECTORS static uint64_t wide_xor(const double *values, size_t count) {
  return xor_of(values, count);
}

WIDE_VECTORS static void wide_fill(double *values, size_t count) {
  for (size_t i = 0; i < count; i++) values[i] = 1.0;
}

void read_all(const double *values, size_t count) { keep(wide_xor(values, count)); }

void rewrite_all(double *values, size_t count) { wide_fill(values, count); }

double known_value(int rank, size_t index, int salt) {
  return (double)(rank + 1) * 0x1p26 + (double)index * 4 + salt;
}

void fill_known(double *values, size_t count, int rank, size_t first, int salt) {
  for (size_t i = 0; i < count; i++) values[i] = known_value(rank, first + i, salt);
}

bool holds_known(const double *values, size_t count, int rank, size_t first, int salt) {
  for (size_t i = 0; i < count; i++)
    if (values[i] != known_value(rank, first + i, salt)) return false;
  return true;
}
