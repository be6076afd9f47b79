/* Kernels that copy bytes. */
#include "lattice/core/runs.h"
#include "stencil/engine/copy.h"

enum { RUNS_AHEAD = LAT_ROUGHLY(4), SPARSE_RUNS_AHEAD = LAT_ROUGHLY(40) };

LAT_INLINE void prefetch_ends(const char *start, size_t run, bool to_write) {
  if (to_write) {
    lat_prefetch_to_write(start);
    lat_prefetch_to_write(start + run - 1);
  } else {
    __builtin_prefetch(start);
    __builtin_prefetch(start + run - 1);
  }
}

/* Past the end of its loop this reaches into the next plane, whose runs mostly follow. */
LAT_INLINE void prefetch_if_sparse(const char *start, ptrdiff_t stride, ptrdiff_t twin, size_t run,
                                   bool to_write) {
  if (!lat_is_sparse(stride, run)) return;
  prefetch_ends(start + SPARSE_RUNS_AHEAD * stride, run, to_write);
  if (twin) prefetch_ends(start + SPARSE_RUNS_AHEAD * stride + twin, run, to_write);
}

LAT_INLINE void sweep(const lat_copy *copy, char *to, const char *from, size_t unit,
                      lat_run_method how, bool twinned, bool prefetches) {
  const lat_loop inner = copy->loops[0], outer = copy->loops[1];
  const ptrdiff_t to_twin = copy->to_twin, from_twin = copy->from_twin;
  const size_t run = copy->run;
  for (int64_t j = outer.count; j; j--, to += outer.to, from += outer.from) {
    char *target = to;
    const char *source = from;
    for (int64_t i = inner.count; i; i--, target += inner.to, source += inner.from) {
      /* A run's first and last lines are written only in part, so they have to be fetched. */
      if (how == LAT_RUN_LIBRARY && i > RUNS_AHEAD)
        prefetch_ends(target + RUNS_AHEAD * inner.to, run, true);
      if (prefetches) {
        prefetch_if_sparse(target, inner.to, to_twin, run, true);
        prefetch_if_sparse(source, inner.from, from_twin, run, false);
      }
      lat_copy_run(target, source, run, unit, how);
      if (twinned) lat_copy_run(target + to_twin, source + from_twin, run, unit, how);
    }
  }
}

#define DEFINE(how, unit)                                                                          \
  LAT_CLONED static void copy_##how##_##unit(const lat_copy *copy, char *to, const char *from,     \
                                             lat_copy_mode mode) {                                 \
    if (mode.prefetches)                                                                           \
      sweep(copy, to, from, unit, LAT_RUN_##how, copy->to_twin, true);                             \
    else if (copy->to_twin)                                                                        \
      sweep(copy, to, from, unit, LAT_RUN_##how, true, false);                                     \
    else                                                                                           \
      sweep(copy, to, from, unit, LAT_RUN_##how, false, false);                                    \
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
