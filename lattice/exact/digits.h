/* The inside of an accumulator: one fixed-point number that holds any product of two doubles, in
 * signed words of which 32 bits count and the rest take up carries. Every word is additive, so
 * accumulators merge, and reduce over ranks, as plain integers. */
#ifndef LAT_DIGITS_H
#define LAT_DIGITS_H

#include <latcomm/exact.h>
#include <string.h>

enum {
  LAT_DIGIT_BITS = 32,
  LAT_DIGIT_COUNT = 139,
  LAT_WORD_LOAD = LAT_DIGIT_COUNT, /* no digit is past 2^32 times one more than this */
  LAT_WORD_PLUS_INFINITY,
  LAT_WORD_MINUS_INFINITY,
  LAT_WORD_NAN,
  LAT_WORD_SPOILT,
  LAT_WORD_COUNT
};
_Static_assert(LAT_WORD_COUNT * sizeof(int64_t) == sizeof(lat_accumulator), "every word is named");

enum {
  LAT_FRACTION_BITS = 52,
  LAT_SPECIAL_EXPONENT = 2047,
  LAT_SUBNORMAL_PLACE = 1074 /* of 2^-1074; place 0 is worth its square */
};
#define LAT_HIDDEN_BIT (UINT64_C(1) << LAT_FRACTION_BITS)

static inline uint64_t lat_bits_of(double value) {
  uint64_t bits = 0;
  memcpy(&bits, &value, sizeof bits);
  return bits;
}

static inline double lat_double_of(uint64_t bits) {
  double value = 0;
  memcpy(&value, &bits, sizeof value);
  return value;
}

/** Biased, as it is stored. */
static inline unsigned lat_exponent_of(uint64_t bits) { return (unsigned)(bits << 1 >> 53); }

static inline uint64_t lat_significand_of(uint64_t bits) {
  return (bits & (LAT_HIDDEN_BIT - 1)) | (lat_exponent_of(bits) ? LAT_HIDDEN_BIT : 0);
}

/** The place of the last bit of a double with this exponent. */
static inline unsigned lat_place_of(unsigned exponent) {
  return LAT_SUBNORMAL_PLACE + exponent - (exponent > 0);
}

/** Leaves every digit but the last, which has the sign, in 0 .. 2^32 - 1, and the flags 0 or 1. */
void lat_digits_carry(lat_accumulator *sum);

void lat_digits_add(lat_accumulator *sum, uint64_t magnitude, unsigned place, bool negative);

/** Right for all values, and several times slower than the block methods. */
void lat_digits_add_terms(lat_accumulator *sum, const double *terms, size_t count);
void lat_digits_add_products(lat_accumulator *sum, const double *x, const double *y, size_t count);

#endif
