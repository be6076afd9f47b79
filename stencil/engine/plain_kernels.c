/* Kernels that copy bytes. */
#include "lattice/core/runs.h"
#include "stencil/engine/copy.h"

enum { RUNS_AHEAD = LAT_ROUGHLY(4) };

LAT_INLINE void sweep(const lat_copy *copy, char *to, const char *from, size_t unit,
                      lat_run_method how, bool twinned) {
  const lat_loop inner = copy->loops[0], outer = copy->loops[1];
  const ptrdiff_t to_twin = copy->to_twin, from_twin = copy->from_twin;
  const size_t run = copy->run;
  for (int64_t j = outer.count; j; j--, to += outer.to, from += outer.from) {
    char *target = to;
    const char *source = from;
    for (int64_t i = inner.count; i; i--, target += inner.to, source += inner.from) {
      if (how == LAT_RUN_LIBRARY && i > RUNS_AHEAD) {
        /* A run's first and last lines are written only in part, so they have to be fetched. */
        lat_prefetch_to_write(target + RUNS_AHEAD * inner.to);
        lat_prefetch_to_write(target + RUNS_AHEAD * inner.to + run - 1);
      }
      lat_copy_run(target, source, run, unit, how);
      if (twinned) lat_copy_run(target + to_twin, source + from_twin, run, unit, how);
    }
  }
}

#define DEFINE(how, unit)                                                                          \
  LAT_CLONED static void copy_##how##_##unit(const lat_copy *copy, char *to, const char *from,     \
                                             lat_op op) {                                          \
    (void)op;                                                                                      \
    if (copy->to_twin)                                                                             \
      sweep(copy, to, from, unit, LAT_RUN_##how, true);                                            \
    else                                                                                           \
      sweep(copy, to, from, unit, LAT_RUN_##how, false);                                           \
  }
#define DEFINE_BOTH(unit) DEFINE(EXACT, unit) DEFINE(ENDS, unit)
#define ENTRY(unit) {copy_EXACT_##unit, copy_ENDS_##unit},

LAT_EVERY_RUN_UNIT(DEFINE_BOTH)
DEFINE(LOOPED, 64)
DEFINE(LIBRARY, 0)

lat_kernel *lat_plain_kernel(const lat_copy *copy) {
  static lat_kernel *const by_unit[][2] = {LAT_EVERY_RUN_UNIT(ENTRY)};
  if (copy->run >= LAT_LEAST_STRING_COPY) return copy_LIBRARY_0;
  if (copy->run >= 128) return copy_LOOPED_64;
  int log = 63 - __builtin_clzll(copy->run);
  return by_unit[log][copy->run > (size_t)1 << log];
}
