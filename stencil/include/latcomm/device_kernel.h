/** @file
 *  The body of a device's kernel, in C that OpenMP, CUDA and HIP can all compile.
 *
 *  Include it only in a program that makes a device of its own with lat_device_create. Its one
 *  public call is lat_launch_element; the rest may change with any minor version.
 *
 *  The device gives the same bits as the host if its compiler neither fuses a product with a sum
 *  nor flushes subnormal numbers to zero. This header prevents the fusing for nvcc and clang. GCC
 *  needs -ffp-contract=off. */
#ifndef LATCOMM_DEVICE_KERNEL_H
#define LATCOMM_DEVICE_KERNEL_H

#include <latcomm/device.h>
#include <latcomm/formulas.h>

/** @cond */

#if defined(__CUDACC__) || defined(__HIPCC__)
#define LAT_ON_DEVICE static inline __device__
#else
#define LAT_ON_DEVICE static inline
#endif

#ifdef __clang__
#define LAT_UNFUSED _Pragma("clang fp contract(off)")
#else
#define LAT_UNFUSED
#endif

/** A loop for each axis, and one each for the components, a contiguous run, the strips of a
 *  transposition, and a pair of opposite faces. */
#define LAT_DEVICE_LOOPS (LAT_MAX_DIMS + 4)

/* A nest of strided loops, innermost first, over elements that become scale * source + offset. */
struct lat_device_copy {
  int64_t first; /* its first element's index in the launch */
  int to_array, from_array;
  int64_t to_offset, from_offset; /* in bytes, as the strides are */
  lat_type type;                  /* at the destination */
  bool reads_floats, rounds;      /**< `rounds`: doubles are rounded to float precision */
  bool has_rule, fills, combines; /* a fill has the offset alone, and no source */
  double scale[2], offset[2];
  int depth;
  struct {
    int64_t count, to, from;
  } loops[LAT_DEVICE_LOOPS];
};

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types

/* Volatile, since GCC 12 can drop the two conversions when it vectorises them. */
LAT_ON_DEVICE double lat_rounded_to_float(double x) {
  volatile float rounded = (float)x;
  return rounded;
}

#define LAT_DEFINE_FLOATING(T)                                                                     \
  LAT_ON_DEVICE T lat_read_##T(const struct lat_device_copy *c, const char *from, int half) {      \
    if (c->fills) return (T)c->offset[half];                                                       \
    if (c->reads_floats) return (T)((const float *)from)[half];                                    \
    double x = ((const double *)from)[half];                                                       \
    return (T)(c->rounds ? lat_rounded_to_float(x) : x);                                           \
  }                                                                                                \
  LAT_ON_DEVICE void lat_copy_real_##T(const struct lat_device_copy *c, T *to, const char *from,   \
                                       lat_op op) {                                                \
    LAT_UNFUSED                                                                                    \
    T x = lat_read_##T(c, from, 0);                                                                \
    if (c->has_rule) x = LAT_RULE((T)c->scale[0], x, (T)LAT_ADDEND(c->offset[0]));                 \
    *to = !c->combines    ? x                                                                      \
          : op == LAT_SUM ? LAT_SUM_OF(T, *to, x)                                                  \
          : op == LAT_MIN ? LAT_REAL_MIN_OF(T, *to, x)                                             \
          : op == LAT_MAX ? LAT_REAL_MAX_OF(T, *to, x)                                             \
                          : LAT_PRODUCT_OF(T, *to, x);                                             \
  }                                                                                                \
  LAT_ON_DEVICE void lat_copy_complex_##T(const struct lat_device_copy *c, T *to,                  \
                                          const char *from, lat_op op) {                           \
    LAT_UNFUSED                                                                                    \
    T re = lat_read_##T(c, from, 0), im = lat_read_##T(c, from, 1);                                \
    if (c->has_rule) {                                                                             \
      const T scale = (T)c->scale[0], scale_im = (T)c->scale[1], x = re;                           \
      re = LAT_REAL_PART_BY_RULE(scale, scale_im, x, im, (T)LAT_ADDEND(c->offset[0]));             \
      im = LAT_IMAGINARY_PART_BY_RULE(scale, scale_im, x, im, (T)LAT_ADDEND(c->offset[1]));        \
    }                                                                                              \
    if (c->combines) {                                                                             \
      const T x = re;                                                                              \
      re = op == LAT_SUM ? to[0] + x : LAT_REAL_PART_OF(to[0], to[1], x, im);                      \
      im = op == LAT_SUM ? to[1] + im : LAT_IMAGINARY_PART_OF(to[0], to[1], x, im);                \
    }                                                                                              \
    to[0] = re;                                                                                    \
    to[1] = im;                                                                                    \
  }

/* W is the unsigned type in which T's arithmetic is done. */
#define LAT_DEFINE_INTEGER(T, W)                                                                   \
  LAT_ON_DEVICE void lat_copy_##T(const struct lat_device_copy *c, T *to, const char *from,        \
                                  lat_op op) {                                                     \
    T x = c->fills ? (T)(int64_t)c->offset[0] : *(const T *)from;                                  \
    if (c->has_rule) x = (T)LAT_RULE((W)(int64_t)c->scale[0], (W)x, (W)(int64_t)c->offset[0]);     \
    *to = !c->combines        ? x                                                                  \
          : op == LAT_SUM     ? (T)LAT_SUM_OF(W, *to, x)                                           \
          : op == LAT_MIN     ? (T)LAT_MIN_OF(W, *to, x)                                           \
          : op == LAT_MAX     ? (T)LAT_MAX_OF(W, *to, x)                                           \
          : op == LAT_XOR     ? (T)LAT_XOR_OF(W, *to, x)                                           \
          : op == LAT_BIT_AND ? (T)LAT_BIT_AND_OF(W, *to, x)                                       \
          : op == LAT_BIT_OR  ? (T)LAT_BIT_OR_OF(W, *to, x)                                        \
                              : (T)LAT_PRODUCT_OF(W, *to, x);                                       \
  }

LAT_DEFINE_FLOATING(double)
LAT_DEFINE_FLOATING(float)
LAT_DEFINE_INTEGER(int32_t, uint32_t)
LAT_DEFINE_INTEGER(int64_t, uint64_t)
LAT_DEFINE_INTEGER(uint32_t, uint32_t)
LAT_DEFINE_INTEGER(uint64_t, uint64_t)
LAT_DEFINE_INTEGER(uint8_t, uint32_t)

// NOLINTEND(bugprone-macro-parentheses)

LAT_ON_DEVICE const struct lat_device_copy *lat_copy_at(const lat_launch *launch, int64_t index) {
  const struct lat_device_copy *copy = launch->copies;
  for (int64_t left = launch->copy_count; left > 1; left -= left / 2)
    if (copy[left / 2].first <= index) copy += left / 2;
  return copy;
}

/** @endcond */

/** Copies one element of a launch, on the device. Neighbouring indices mostly write neighbouring
 *  addresses, so give them to neighbouring threads. */
LAT_ON_DEVICE void lat_launch_element(const lat_launch *launch, int64_t index) {
  const struct lat_device_copy *c = lat_copy_at(launch, index);
  char *to = launch->arrays[c->to_array] + c->to_offset;
  const char *from = launch->arrays[c->from_array] + c->from_offset;
  uint64_t rest = (uint64_t)(index - c->first);
  for (int i = 0; i < c->depth; i++) {
    /* A GPU divides 32 bits several times faster than 64. */
    uint64_t count = (uint64_t)c->loops[i].count;
    uint64_t outer = (rest | count) >> 32 ? rest / count : (uint32_t)rest / (uint32_t)count;
    to += (int64_t)(rest - outer * count) * c->loops[i].to;
    from += (int64_t)(rest - outer * count) * c->loops[i].from;
    rest = outer;
  }
  switch (c->type) {
  case LAT_F64: lat_copy_real_double(c, (double *)to, from, launch->op); break;
  case LAT_F32: lat_copy_real_float(c, (float *)to, from, launch->op); break;
  case LAT_COMPLEX_F64: lat_copy_complex_double(c, (double *)to, from, launch->op); break;
  case LAT_COMPLEX_F32: lat_copy_complex_float(c, (float *)to, from, launch->op); break;
  case LAT_I32: lat_copy_int32_t(c, (int32_t *)to, from, launch->op); break;
  case LAT_I64: lat_copy_int64_t(c, (int64_t *)to, from, launch->op); break;
  case LAT_U32: lat_copy_uint32_t(c, (uint32_t *)to, from, launch->op); break;
  case LAT_U64: lat_copy_uint64_t(c, (uint64_t *)to, from, launch->op); break;
  default: lat_copy_uint8_t(c, (uint8_t *)to, from, launch->op);
  }
}

#endif
