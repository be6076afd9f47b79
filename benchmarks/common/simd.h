/* One source for all instruction sets, so that a portable build runs like one made for the
 * processor at hand. The loader picks the best copy of a function, which must be static. Sanitizers
 * are not yet running when it does so. */
#ifndef BENCHMARKS_SIMD_H
#define BENCHMARKS_SIMD_H

#include <stdint.h> /* for __GLIBC__ */

/* FUSED_VECTORS also allows fused multiply-add, which changes the rounding. */
#if !defined(__x86_64__) || !defined(__GLIBC__) || defined(LAT_NO_CLONES)
#define WIDE_VECTORS
#define FUSED_VECTORS
#else
#define WIDE_VECTORS __attribute__((target_clones("avx2", "default")))
#if __GNUC__ >= 12
#define FUSED_VECTORS __attribute__((target_clones("arch=x86-64-v4", "arch=x86-64-v3", "default")))
#else
#define FUSED_VECTORS __attribute__((target_clones("fma", "default")))
#endif
#endif

/** For what such a function calls, so that it gets the same instructions. */
#define INLINE static inline __attribute__((always_inline))

#endif
