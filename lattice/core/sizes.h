/* Arithmetic on sizes and ranges of bytes. */
#ifndef LAT_SIZES_H
#define LAT_SIZES_H

#include "lattice/core/error.h"
#include "shm/memory/align.h"

/** `count * size`, or LAT_ERR_LIMIT naming `what` if that is more than memory can hold. */
static inline lat_status lat_multiply_sizes(size_t count, size_t size, const char *what,
                                            size_t *bytes) {
  if (!__builtin_mul_overflow(count, size, bytes) && *bytes <= (size_t)1 << 60) return LAT_OK;
  return LAT_FAIL(LAT_ERR_LIMIT, "%s is too large: %zu times %zu bytes is past the limit of 2^60",
                  what, count, size);
}

static inline bool lat_ranges_overlap(const void *a, size_t a_bytes, const void *b,
                                      size_t b_bytes) {
  return a_bytes && b_bytes &&
         ((uintptr_t)a - (uintptr_t)b < b_bytes || (uintptr_t)b - (uintptr_t)a < a_bytes);
}

/** The exponent of the greatest power of two that is at most `bytes`; 0 for none. */
static inline int lat_size_class(size_t bytes) { return 63 - __builtin_clzll(bytes | 1); }

static inline size_t lat_min_size(size_t a, size_t b) { return a < b ? a : b; }

#endif
