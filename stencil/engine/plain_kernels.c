/* Kernels that copy bytes. A run of a size known at compile time is a few vector moves, where
 * memcpy would spend longer deciding what to do. */
#include "lattice/core/cache.h"
#include "lattice/core/simd.h"
#include "stencil/engine/copy.h"

#include <string.h>

enum { RUNS_AHEAD = 3 };

typedef char vector __attribute__((vector_size(32), aligned(1), may_alias));

LAT_INLINE void move_fixed(char *to, const char *from, size_t bytes) {
  if (bytes < sizeof(vector)) {
    memcpy(to, from, bytes);
    return;
  }
  for (size_t i = 0; i < bytes / sizeof(vector); i++) ((vector *)to)[i] = ((const vector *)from)[i];
}

typedef enum {
  EXACT,  /* the run is `unit` */
  ENDS,   /* up to twice that: its two ends, overlapping */
  LOOPED, /* longer */
  LIBRARY
} method;

LAT_INLINE void move_run(char *to, const char *from, size_t run, size_t unit, method how) {
  if (how == LIBRARY) {
    lat_copy_over(to, from, run);
    return;
  }
  move_fixed(to, from, unit);
  if (how == LOOPED)
    for (size_t at = unit; at < run - unit; at += unit) move_fixed(to + at, from + at, unit);
  if (how != EXACT) move_fixed(to + run - unit, from + run - unit, unit);
}

LAT_INLINE void sweep(const lat_copy *copy, char *to, const char *from, size_t unit, method how,
                      bool twinned) {
  const lat_loop inner = copy->loops[0], outer = copy->loops[1];
  const ptrdiff_t to_twin = copy->to_twin, from_twin = copy->from_twin;
  const size_t run = copy->run;
  for (int64_t j = outer.count; j; j--, to += outer.to, from += outer.from) {
    char *target = to;
    const char *source = from;
    for (int64_t i = inner.count; i; i--, target += inner.to, source += inner.from) {
      if (how == LIBRARY && i > RUNS_AHEAD) {
        /* A run's first and last lines are written only in part, so they have to be fetched. */
        lat_prefetch_to_write(target + RUNS_AHEAD * inner.to);
        lat_prefetch_to_write(target + RUNS_AHEAD * inner.to + run - 1);
      }
      move_run(target, source, run, unit, how);
      if (twinned) move_run(target + to_twin, source + from_twin, run, unit, how);
    }
  }
}

#define DEFINE(how, unit)                                                                          \
  LAT_CLONED static void copy_##how##_##unit(const lat_copy *copy, char *to, const char *from,     \
                                             lat_op op) {                                          \
    (void)op;                                                                                      \
    if (copy->to_twin)                                                                             \
      sweep(copy, to, from, unit, how, true);                                                      \
    else                                                                                           \
      sweep(copy, to, from, unit, how, false);                                                     \
  }
#define DEFINE_BOTH(unit) DEFINE(EXACT, unit) DEFINE(ENDS, unit)
#define ENTRY(unit) {copy_EXACT_##unit, copy_ENDS_##unit},
#define EVERY_UNIT(X) X(1) X(2) X(4) X(8) X(16) X(32) X(64)

EVERY_UNIT(DEFINE_BOTH)
DEFINE(LOOPED, 64)
DEFINE(LIBRARY, 0)

lat_kernel *lat_plain_kernel(const lat_copy *copy) {
  static lat_kernel *const by_unit[][2] = {EVERY_UNIT(ENTRY)};
  if (copy->run >= LAT_LEAST_STRING_COPY) return copy_LIBRARY_0;
  if (copy->run >= 128) return copy_LOOPED_64;
  int log = 63 - __builtin_clzll(copy->run);
  return by_unit[log][copy->run > (size_t)1 << log];
}
