/* Adds long arrays block by block. A block whose exponents lie close together is cut into slices
 * that vector units sum exactly; any other goes into one integer bin for each sign and exponent. */
#include "lattice/core/large_count.h"
#include "lattice/core/simd.h"
#include "lattice/exact/digits.h"

#include <fenv.h>
#include <float.h>
#include <math.h>

enum {
  BLOCK = 512,
  FEW_TERMS = 16,
  BIN_COUNT = 4096,
  SLICE_BITS = 52,
  MOST_PASSES = 3,
  /* Between these, slices and rounding errors are neither subnormal nor infinite. */
  LOWEST_SAFE_EXPONENT = 4 * SLICE_BITS,
  HIGHEST_SAFE_EXPONENT = 2040
};

typedef struct {
  lat_accumulator *sum;
  bool may_slice, may_bin, has_bins;
  uint64_t bins[BIN_COUNT];
} adder;

/* Bounds on the exponents of the terms that are not zero; low > high if there are none. */
typedef struct {
  int low, high;
} exponent_range;

/* The exponent leads, and only a zero gives 0. Half the width keeps more in a vector. */
LAT_INLINE uint32_t key_of(double value) {
  uint64_t bits = lat_bits_of(value);
  return (uint32_t)(bits >> 32) << 1 | ((uint32_t)bits != 0);
}

LAT_INLINE uint32_t least(uint32_t a, uint32_t b) { return a < b ? a : b; }
LAT_INLINE uint32_t greatest(uint32_t a, uint32_t b) { return a > b ? a : b; }

LAT_INLINE exponent_range range_of_keys(uint32_t low, uint32_t high) {
  return (exponent_range){(int)(low >> 21), (int)(high >> 21)};
}

LAT_CLONED static exponent_range find_range(const double *terms, size_t count) {
  uint32_t low = UINT32_MAX, high = 0;
  for (size_t i = 0; i < count; i++) {
    low = least(low, key_of(terms[i]) - 1);
    high = greatest(high, key_of(terms[i]));
  }
  return range_of_keys(low, high);
}

/* Adding 1.5 * 2^k rounds a small term to a fixed last place, and the bits of the result count
 * those places. */
static uint64_t rounder_bits(int exponent) {
  return (uint64_t)exponent << LAT_FRACTION_BITS | LAT_HIDDEN_BIT >> 1;
}

static void add_slice(lat_accumulator *sum, uint64_t total, size_t count, int exponent) {
  int64_t places = (int64_t)(total - count * rounder_bits(exponent));
  lat_digits_add(sum, (uint64_t)(places < 0 ? -places : places), lat_place_of((unsigned)exponent),
                 places < 0);
}

/* Takes two slices off each term, and leaves what remains in `rest`, which may be `terms`. */
LAT_CLONED static void slice_twice(lat_accumulator *sum, const double *terms, double *rest,
                                   size_t count, int exponent) {
  double coarse = lat_double_of(rounder_bits(exponent));
  double fine = lat_double_of(rounder_bits(exponent - SLICE_BITS));
  uint64_t coarse_total = 0, fine_total = 0;
  for (size_t i = 0; i < count; i++) {
    double first = terms[i] + coarse, remainder = terms[i] - (first - coarse);
    double second = remainder + fine;
    rest[i] = remainder - (second - fine);
    coarse_total += lat_bits_of(first);
    fine_total += lat_bits_of(second);
  }
  add_slice(sum, coarse_total, count, exponent);
  add_slice(sum, fine_total, count, exponent - SLICE_BITS);
}

static bool add_by_slices(adder *a, const double *terms, size_t count, exponent_range range) {
  int first = range.high + 2, passes = (first - range.low + 3 * SLICE_BITS - 1) / (2 * SLICE_BITS);
  if (!a->may_slice || passes > MOST_PASSES || range.low < LOWEST_SAFE_EXPONENT ||
      range.high > HIGHEST_SAFE_EXPONENT)
    return false;
  _Alignas(64) double rest[BLOCK];
  for (int pass = 0; pass < passes; pass++)
    slice_twice(a->sum, pass ? rest : terms, rest, count, first - 2 * SLICE_BITS * pass);
  return true;
}

static void add_to_place_of_bin(adder *a, size_t bin, uint64_t magnitude, unsigned shift) {
  lat_digits_add(a->sum, magnitude, lat_place_of(bin % (BIN_COUNT / 2)) + shift,
                 bin >= BIN_COUNT / 2);
}

LAT_CLONED static void add_by_bins(adder *a, const double *terms, size_t count) {
  if (!a->has_bins) memset(a->bins, 0, sizeof a->bins);
  a->has_bins = true;
  _Alignas(64) uint64_t significands[BLOCK];
  for (size_t i = 0; i < count; i++) significands[i] = lat_significand_of(lat_bits_of(terms[i]));
#pragma GCC unroll 4
  for (size_t i = 0; i < count; i++) {
    size_t bin = lat_bits_of(terms[i]) >> LAT_FRACTION_BITS;
    if (__builtin_expect(__builtin_add_overflow(a->bins[bin], significands[i], &a->bins[bin]), 0))
      add_to_place_of_bin(a, bin, 1, 64);
  }
}

/* Memory would otherwise stand idle while a block is worked on in the cache. */
LAT_INLINE void fetch_next_block(const double *block) {
  for (size_t i = BLOCK; i < (size_t)2 * BLOCK; i += 8) __builtin_prefetch(block + i);
}

static void add_block(adder *a, const double *terms, size_t count, exponent_range range) {
  if (range.low > range.high || add_by_slices(a, terms, count, range)) return;
  if (a->may_bin && range.high != LAT_SPECIAL_EXPONENT)
    add_by_bins(a, terms, count);
  else
    lat_digits_add_terms(a->sum, terms, count);
}

/* Gives the range of the rounded products, in which one that underflows to zero does count. */
LAT_CLONED_FMA static exponent_range split_products(const double *x, const double *y,
                                                    double *restrict rounded,
                                                    double *restrict errors, size_t count) {
  uint32_t low = UINT32_MAX, high = 0;
  for (size_t i = 0; i < count; i++) {
    rounded[i] = x[i] * y[i];
    errors[i] = fma(x[i], y[i], -rounded[i]);
    uint32_t key = (uint32_t)(lat_bits_of(rounded[i]) >> 32) << 1;
    uint32_t has_zero = (uint32_t)(lat_bits_of(x[i]) << 1 == 0) | (lat_bits_of(y[i]) << 1 == 0);
    low = least(low, key | -has_zero);
    high = greatest(high, key);
  }
  return range_of_keys(low, high);
}

static void add_block_of_products(adder *a, const double *x, const double *y, size_t count) {
  _Alignas(64) double rounded[BLOCK], errors[BLOCK];
  exponent_range range = split_products(x, y, rounded, errors, count);
  if (range.low < LOWEST_SAFE_EXPONENT || range.high > HIGHEST_SAFE_EXPONENT) {
    lat_digits_add_products(a->sum, x, y, count);
    return;
  }
  fetch_next_block(x);
  add_block(a, rounded, count, range);
  fetch_next_block(y);
  /* An error has no bit outside those of a double that lies just below its product's last. */
  add_block(a, errors, count,
            (exponent_range){range.low - DBL_MANT_DIG, range.high - DBL_MANT_DIG});
}

static void add_block_of_terms(adder *a, const double *terms, size_t count) {
  exponent_range range = find_range(terms, count);
  fetch_next_block(terms);
  add_block(a, terms, count, range);
}

/* Terms if `y` is NULL, else products. */
static void add_blocks(lat_accumulator *sum, const double *x, const double *y, size_t count) {
  adder a; /* the bins are cleared only if they are needed */
  a.sum = sum;
  a.may_slice = fegetround() == FE_TONEAREST;
  a.may_bin = count >= BIN_COUNT;
  a.has_bins = false;
  for (size_t done = 0; done < count; done += BLOCK) {
    size_t block = lat_min_size(BLOCK, count - done);
    if (y)
      add_block_of_products(&a, x + done, y + done, block);
    else
      add_block_of_terms(&a, x + done, block);
  }
  for (size_t bin = 0; a.has_bins && bin < BIN_COUNT; bin++)
    if (a.bins[bin]) add_to_place_of_bin(&a, bin, a.bins[bin], 0);
}

void lat_accumulate(lat_accumulator *accumulator, const double *terms, size_t count) {
  if (count && !terms)
    accumulator->words[LAT_WORD_SPOILT] = 1;
  else if (count < FEW_TERMS)
    lat_digits_add_terms(accumulator, terms, count);
  else
    add_blocks(accumulator, terms, NULL, count);
}

void lat_accumulate_products(lat_accumulator *accumulator, const double *x, const double *y,
                             size_t count) {
  if (count && (!x || !y))
    accumulator->words[LAT_WORD_SPOILT] = 1;
  else if (count < FEW_TERMS)
    lat_digits_add_products(accumulator, x, y, count);
  else
    add_blocks(accumulator, x, y, count);
}
