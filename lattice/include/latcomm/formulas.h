/** @file
 *  The arithmetic of the operators and the boundary rules, which the host and devices share so that
 *  they give the same bits. <latcomm/device_kernel.h> needs it; programs do not. */
#ifndef LATCOMM_FORMULAS_H
#define LATCOMM_FORMULAS_H

#include <math.h>

/** @cond */

/* A product is rounded before it is added to. Other compilers are told so by a pragma or a flag. */
#ifdef __NVCC__
#ifdef __CUDA_ARCH__
#define LAT_TIMES(a, b) lat_times(a, b)
static inline __device__ float lat_times(float a, float b) { return __fmul_rn(a, b); }
static inline __device__ double lat_times(double a, double b) { return __dmul_rn(a, b); }
template <class Integer> static inline __device__ Integer lat_times(Integer a, Integer b) {
  return a * b;
}
#endif
#endif
#ifndef LAT_TIMES
#define LAT_TIMES(a, b) ((a) * (b))
#endif

/* Integer arithmetic is done in the unsigned type W, so that it wraps. */
#define LAT_SUM_OF(W, a, b) ((W)(a) + (W)(b))
#define LAT_PRODUCT_OF(W, a, b) LAT_TIMES((W)(a), (W)(b))
#define LAT_MIN_OF(W, a, b) ((b) < (a) ? (b) : (a))
#define LAT_MAX_OF(W, a, b) ((b) > (a) ? (b) : (a))
#define LAT_XOR_OF(W, a, b) ((a) ^ (b))
#define LAT_BIT_AND_OF(W, a, b) ((a) & (b))
#define LAT_BIT_OR_OF(W, a, b) ((a) | (b))
#define LAT_LOGICAL_AND_OF(W, a, b) (((a) != 0) & ((b) != 0))
#define LAT_LOGICAL_OR_OF(W, a, b) (((a) != 0) | ((b) != 0))
/* NaN wins, and -0 is below +0, so that the order of the operands does not matter. */
#define LAT_REAL_MIN_OF(W, a, b)                                                                   \
  (((b) < (a)) | isnan(b) | (((b) == (a)) & (copysign(1., (double)(b)) < 0)) ? (b) : (a))
#define LAT_REAL_MAX_OF(W, a, b)                                                                   \
  (((b) > (a)) | isnan(b) | (((b) == (a)) & (copysign(1., (double)(b)) > 0)) ? (b) : (a))

/* The two halves of a complex product. Both are sums, since GCC 12 fuses a difference beside a sum
 * for AVX-512, whatever its flags say. */
#define LAT_REAL_PART_OF(a_re, a_im, b_re, b_im) (LAT_TIMES(a_re, b_re) + LAT_TIMES(-(a_im), b_im))
#define LAT_IMAGINARY_PART_OF(a_re, a_im, b_re, b_im)                                              \
  (LAT_TIMES(a_re, b_im) + LAT_TIMES(a_im, b_re))

/* A rule's offset as it is added. Adding -0 changes nothing, where adding 0 turns -0 into 0. */
#define LAT_ADDEND(offset) ((offset) == 0 ? -0.0 : (offset))

#define LAT_RULE(scale, x, addend) (LAT_TIMES(scale, x) + (addend))

/* A real scale multiplies each half alone, so that an infinite half does not spoil the other. */
#define LAT_REAL_PART_BY_RULE(scale, scale_im, re, im, addend)                                     \
  (((scale_im) == 0 ? LAT_TIMES(scale, re) : LAT_REAL_PART_OF(scale, scale_im, re, im)) + (addend))
#define LAT_IMAGINARY_PART_BY_RULE(scale, scale_im, re, im, addend)                                \
  (((scale_im) == 0 ? LAT_TIMES(scale, im) : LAT_IMAGINARY_PART_OF(scale, scale_im, re, im)) +     \
   (addend))

/** @endcond */

#endif
