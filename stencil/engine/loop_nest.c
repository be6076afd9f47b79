/* The loops around a kernel: plain, or through a buffer. */
#include "stencil/engine/copy.h"

#include "lattice/core/cache.h"

enum { BUFFER_BYTES = LAT_ROUGHLY(16 << 10) }; /* stays in the first-level cache */

static void run_loops(const lat_copy *copy, int level, char *to, const char *from,
                      lat_copy_mode mode) {
  if (level < 2) {
    copy->kernel(copy, to, from, mode);
    return;
  }
  lat_loop loop = copy->loops[level];
  for (int64_t i = 0; i < loop.count; i++)
    run_loops(copy, level - 1, to + i * loop.to, from + i * loop.from, mode);
}

/* The loops outside `level` have a count of 1. */
static void run_buffered(lat_copy *copy, int level, char *to, const char *from, char *buffer,
                         lat_copy_mode mode) {
  const lat_loop loop = copy->loops[level];
  int64_t step = lat_max(1, BUFFER_BYTES / loop.to);
  for (int64_t i = 0; i < loop.count; i += step) {
    copy->loops[level].count = lat_min(step, loop.count - i);
    if (loop.to > BUFFER_BYTES) {
      run_buffered(copy, level - 1, to + i * loop.to, from + i * loop.from, buffer, mode);
      continue;
    }
    run_loops(copy, level, buffer, from + i * loop.from, mode);
    lat_copy_over(to + i * loop.to, buffer, (size_t)(copy->loops[level].count * loop.to));
  }
  copy->loops[level] = loop;
}

void lat_run_loop_nest(const lat_copy *copy, char *to, const char *from, lat_copy_mode mode) {
  if (!copy->buffered) {
    run_loops(copy, copy->depth - 1, to, from, mode);
    return;
  }
  _Alignas(LAT_LINE) char buffer[BUFFER_BYTES];
  lat_copy part = *copy;
  run_buffered(&part, copy->depth - 1, to, from, buffer, mode);
}
