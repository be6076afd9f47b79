/* One source for several instruction sets: the loader picks a LAT_CLONED function's best copy. */
#ifndef LAT_SIMD_H
#define LAT_SIMD_H

#include <stdint.h> /* for __GLIBC__ */

/* Sanitizers are not yet running when the loader makes that choice. */
#if defined(__x86_64__) && defined(__GLIBC__) && !defined(LAT_NO_CLONES)
#define LAT_CLONED __attribute__((target_clones("avx512f", "avx2", "default")))
#define LAT_CLONED_FMA __attribute__((target_clones("avx512f", "fma", "default")))
#else
#define LAT_CLONED
#define LAT_CLONED_FMA
#endif

#define LAT_INLINE static inline __attribute__((always_inline))

#endif
