#include "lattice/core/types.h"

#include "lattice/core/simd.h"

#include <complex.h>
#include <latcomm/formulas.h>

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types and lists

typedef double _Complex complex_f64;
typedef float _Complex complex_f32;

/* X(type's name, C type, arithmetic type, operator's name, formula, identity) */
#define ARITHMETIC(X, N, T, W) X(N, T, W, SUM, SUM, 0) X(N, T, W, PRODUCT, PRODUCT, 1)
#define REAL(X, N, T)                                                                              \
  ARITHMETIC(X, N, T, T) X(N, T, T, MIN, REAL_MIN, INFINITY) X(N, T, T, MAX, REAL_MAX, -INFINITY)
#define INTEGER(X, N, T, W, least, most)                                                           \
  ARITHMETIC(X, N, T, W)                                                                           \
  X(N, T, W, MIN, MIN, most)                                                                       \
  X(N, T, W, MAX, MAX, least)                                                                      \
  X(N, T, W, XOR, XOR, 0)                                                                          \
  X(N, T, W, BIT_AND, BIT_AND, -1)                                                                 \
  X(N, T, W, BIT_OR, BIT_OR, 0)                                                                    \
  X(N, T, W, LOGICAL_AND, LOGICAL_AND, 1)                                                          \
  X(N, T, W, LOGICAL_OR, LOGICAL_OR, 0)
#define EVERY_PAIR(X)                                                                              \
  REAL(X, F64, double)                                                                             \
  REAL(X, F32, float)                                                                              \
  REAL(X, LONG_DOUBLE, long double)                                                                \
  ARITHMETIC(X, COMPLEX_F64, complex_f64, complex_f64)                                             \
  ARITHMETIC(X, COMPLEX_F32, complex_f32, complex_f32)                                             \
  INTEGER(X, I32, int32_t, uint32_t, INT32_MIN, INT32_MAX)                                         \
  INTEGER(X, I64, int64_t, uint64_t, INT64_MIN, INT64_MAX)                                         \
  INTEGER(X, U32, uint32_t, uint32_t, 0, UINT32_MAX)                                               \
  INTEGER(X, U64, uint64_t, uint64_t, 0, UINT64_MAX)                                               \
  INTEGER(X, BYTE, uint8_t, uint32_t, 0, UINT8_MAX)

#define DEFINE(N, T, W, OP, FORMULA, identity)                                                     \
  LAT_CLONED static void combine_##N##_##OP(void *result, const void *left, const void *right,     \
                                            size_t count) {                                        \
    for (size_t i = 0; i < count; i++) {                                                           \
      T a = ((const T *)left)[i], b = ((const T *)right)[i];                                       \
      ((T *)result)[i] = (T)LAT_##FORMULA##_OF(W, a, b);                                           \
    }                                                                                              \
  }                                                                                                \
  static void accumulate_##N##_##OP(char *to, ptrdiff_t to_step, const char *from,                 \
                                    ptrdiff_t from_step, size_t rows, size_t count) {              \
    for (; rows; rows--, to += to_step, from += from_step) {                                       \
      if (count == 1) {                                                                            \
        T a = *(T *)to, b = *(const T *)from;                                                      \
        *(T *)to = (T)LAT_##FORMULA##_OF(W, a, b);                                                 \
      } else {                                                                                     \
        combine_##N##_##OP(to, to, from, count);                                                   \
      }                                                                                            \
    }                                                                                              \
  }                                                                                                \
  static void fill_##N##_##OP(void *values, size_t count) {                                        \
    for (size_t i = 0; i < count; i++) ((T *)values)[i] = (T)(identity);                           \
  }
EVERY_PAIR(DEFINE)

#define ENTRY(N, T, W, OP, FORMULA, identity)                                                      \
  [LAT_##N][LAT_##OP] = {combine_##N##_##OP, accumulate_##N##_##OP, fill_##N##_##OP},
const lat_combiner lat_combiners[LAT_TYPE_LIMIT][LAT_OP_LIMIT] = {EVERY_PAIR(ENTRY)};

// NOLINTEND(bugprone-macro-parentheses)

size_t lat_type_size(lat_type type) { return lat_element_bytes(type); }

#define NAMED(value) [value] = #value

const char *lat_type_name(lat_type type) {
  static const char *const names[LAT_TYPE_LIMIT] = {
      NAMED(LAT_F64),  NAMED(LAT_F32),        NAMED(LAT_COMPLEX_F64), NAMED(LAT_COMPLEX_F32),
      NAMED(LAT_I32),  NAMED(LAT_I64),        NAMED(LAT_U32),         NAMED(LAT_U64),
      NAMED(LAT_BYTE), NAMED(LAT_LONG_DOUBLE)};
  return names[type];
}

const char *lat_op_name(lat_op op) {
  static const char *const names[LAT_OP_LIMIT] = {
      NAMED(LAT_SUM),    NAMED(LAT_MIN),         NAMED(LAT_MAX),
      NAMED(LAT_XOR),    NAMED(LAT_PRODUCT),     NAMED(LAT_BIT_AND),
      NAMED(LAT_BIT_OR), NAMED(LAT_LOGICAL_AND), NAMED(LAT_LOGICAL_OR)};
  return names[op];
}
