/* Integer arithmetic only, so that no floating-point mode matters. */
#include "lattice/exact/digits.h"

#include <math.h>

#define DIGIT_MASK INT64_C(0xffffffff)
#define LOAD_LIMIT (INT64_C(1) << 28)
#define INFINITY_BITS ((uint64_t)LAT_SPECIAL_EXPONENT << LAT_FRACTION_BITS)

void lat_digits_carry(lat_accumulator *sum) {
  int64_t carry = 0;
  for (int i = 0; i < LAT_DIGIT_COUNT - 1; i++) {
    carry += sum->words[i];
    sum->words[i] = carry & DIGIT_MASK;
    carry >>= LAT_DIGIT_BITS;
  }
  sum->words[LAT_DIGIT_COUNT - 1] += carry;
  sum->words[LAT_WORD_LOAD] = 0;
  for (int i = LAT_WORD_LOAD + 1; i < LAT_WORD_COUNT; i++) sum->words[i] = sum->words[i] != 0;
}

static void add_load(lat_accumulator *sum) {
  if (++sum->words[LAT_WORD_LOAD] >= LOAD_LIMIT) lat_digits_carry(sum);
}

void lat_digits_add(lat_accumulator *sum, uint64_t magnitude, unsigned place, bool negative) {
  int64_t *digits = sum->words + place / LAT_DIGIT_BITS, sign = 1 - 2 * (int64_t)negative;
  unsigned shift = place % LAT_DIGIT_BITS;
  uint64_t upper = magnitude >> (LAT_DIGIT_BITS - shift);
  digits[0] += sign * (int64_t)(magnitude << shift & DIGIT_MASK);
  digits[1] += sign * (int64_t)(upper & DIGIT_MASK);
  digits[2] += sign * (int64_t)(upper >> LAT_DIGIT_BITS);
  add_load(sum);
}

static bool is_special(uint64_t bits) { return lat_exponent_of(bits) == LAT_SPECIAL_EXPONENT; }
static bool is_nan(uint64_t bits) { return bits << 1 > INFINITY_BITS << 1; }
static bool is_zero(uint64_t bits) { return !(bits << 1); }

static void add_special(lat_accumulator *sum, bool nan, bool negative) {
  sum->words[nan ? LAT_WORD_NAN : negative ? LAT_WORD_MINUS_INFINITY : LAT_WORD_PLUS_INFINITY] = 1;
}

void lat_digits_add_terms(lat_accumulator *sum, const double *terms, size_t count) {
  for (size_t i = 0; i < count; i++) {
    uint64_t bits = lat_bits_of(terms[i]);
    if (is_special(bits))
      add_special(sum, is_nan(bits), bits >> 63);
    else
      lat_digits_add(sum, lat_significand_of(bits), lat_place_of(lat_exponent_of(bits)),
                     bits >> 63);
  }
}

void lat_digits_add_products(lat_accumulator *sum, const double *x, const double *y, size_t count) {
  for (size_t i = 0; i < count; i++) {
    uint64_t a = lat_bits_of(x[i]), b = lat_bits_of(y[i]);
    bool negative = (a ^ b) >> 63;
    if (is_special(a) || is_special(b)) {
      add_special(sum, is_nan(a) || is_nan(b) || is_zero(a) || is_zero(b), negative);
      continue;
    }
    __uint128_t product = (__uint128_t)lat_significand_of(a) * lat_significand_of(b);
    unsigned place = lat_place_of(lat_exponent_of(a)) + lat_place_of(lat_exponent_of(b)) -
                     2 * LAT_SUBNORMAL_PLACE;
    lat_digits_add(sum, (uint64_t)product, place, negative);
    lat_digits_add(sum, (uint64_t)(product >> 64), place + 64, negative);
  }
}

void lat_accumulator_merge(lat_accumulator *into, const lat_accumulator *from) {
  for (int i = 0; i < LAT_WORD_COUNT; i++) into->words[i] += from->words[i];
  lat_digits_carry(into);
}

static bool has_bits_below(const int64_t *digits, int place) {
  int64_t any = digits[place / LAT_DIGIT_BITS] & ((INT64_C(1) << place % LAT_DIGIT_BITS) - 1);
  for (int i = 0; i < place / LAT_DIGIT_BITS; i++) any |= digits[i];
  return any;
}

static uint64_t bits_from(const int64_t *digits, int place) {
  __uint128_t window = 0;
  for (int i = 2; i >= 0; i--)
    window = window << LAT_DIGIT_BITS | (uint64_t)digits[place / LAT_DIGIT_BITS + i];
  return (uint64_t)(window >> place % LAT_DIGIT_BITS);
}

/* The bits of the double nearest to carried digits that are not negative. */
static uint64_t round_digits(const int64_t *digits) {
  int top = LAT_DIGIT_COUNT - 1;
  while (top >= 0 && !digits[top]) top--;
  if (top < 0) return 0;
  int last = top * LAT_DIGIT_BITS + 63 - __builtin_clzll((uint64_t)digits[top]) - LAT_FRACTION_BITS;
  if (last < LAT_SUBNORMAL_PLACE) last = LAT_SUBNORMAL_PLACE;
  if (last >= (int)lat_place_of(LAT_SPECIAL_EXPONENT)) return INFINITY_BITS;

  uint64_t halves = bits_from(digits, last - 1), significand = halves >> 1;
  if (halves & 1) significand += (significand & 1) || has_bits_below(digits, last - 1);
  /* The hidden bit, and a carry out of the rounding, each raise the exponent. */
  return ((uint64_t)(last - LAT_SUBNORMAL_PLACE) << LAT_FRACTION_BITS) + significand;
}

double lat_accumulator_value(const lat_accumulator *accumulator) {
  lat_accumulator sum = *accumulator;
  bool plus = sum.words[LAT_WORD_PLUS_INFINITY], minus = sum.words[LAT_WORD_MINUS_INFINITY];
  if (sum.words[LAT_WORD_NAN] || sum.words[LAT_WORD_SPOILT] || (plus && minus)) return NAN;
  if (plus || minus) return plus ? INFINITY : -INFINITY;

  lat_digits_carry(&sum);
  bool negative = sum.words[LAT_DIGIT_COUNT - 1] < 0;
  if (negative) {
    for (int i = 0; i < LAT_DIGIT_COUNT; i++) sum.words[i] = -sum.words[i];
    lat_digits_carry(&sum);
  }
  return lat_double_of(round_digits(sum.words) | (uint64_t)negative << 63);
}
