/* Touching and verifying contiguous doubles. */
#ifndef LATBENCH_BUFFERS_H
#define LATBENCH_BUFFERS_H

#include "common/simd.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

/** Makes the compiler work out `bits`, at no cost. */
static inline void keep(uint64_t bits) { __asm__ volatile("" : : "r"(bits)); }

/** Reads every double. Unlike a sum, this vectorises without leave to reorder. */
static inline uint64_t xor_of(const double *values, size_t count) {
  uint64_t all = 0;
  for (size_t i = 0; i < count; i++) {
    uint64_t bits = 0;
    memcpy(&bits, &values[i], sizeof bits);
    all ^= bits;
  }
  return all;
}

void read_all(const double *values, size_t count);
void rewrite_all(double *values, size_t count);

/** A whole number that tells apart ranks, places and salts; sums over ranks are exact. */
double known_value(int rank, size_t index, int salt);

/* With the known values of `rank`, from index `first` on. */
void fill_known(double *values, size_t count, int rank, size_t first, int salt);
bool holds_known(const double *values, size_t count, int rank, size_t first, int salt);

#endif
