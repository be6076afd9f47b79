/* The loops around a kernel: plain, through a buffer, or shared among threads. */
#include "stencil/engine/copy.h"

#include "lattice/core/cache.h"

enum { BUFFER_BYTES = 16 << 10 }; /* stays in the first-level cache */

static void run_loops(const lat_copy *copy, int level, char *to, const char *from, lat_op op) {
  if (level < 2) {
    copy->kernel(copy, to, from, op);
    return;
  }
  lat_loop loop = copy->loops[level];
  for (int64_t i = 0; i < loop.count; i++)
    run_loops(copy, level - 1, to + i * loop.to, from + i * loop.from, op);
}

/* The loops outside `level` have a count of 1. */
static void run_buffered(lat_copy *copy, int level, char *to, const char *from, char *buffer) {
  const lat_loop loop = copy->loops[level];
  int64_t step = lat_max(1, BUFFER_BYTES / loop.to);
  for (int64_t i = 0; i < loop.count; i += step) {
    copy->loops[level].count = lat_min(step, loop.count - i);
    if (loop.to > BUFFER_BYTES) {
      run_buffered(copy, level - 1, to + i * loop.to, from + i * loop.from, buffer);
      continue;
    }
    run_loops(copy, level, buffer, from + i * loop.from, LAT_SUM);
    lat_copy_over(to + i * loop.to, buffer, (size_t)(copy->loops[level].count * loop.to));
  }
  copy->loops[level] = loop;
}

#define LEAST_BYTES_PER_THREAD ((size_t)64 << 10)

/* Of the program's own OpenMP runtime, and null if it has none: merely loading one may pin the
 * process. The runtimes of GCC, LLVM and Intel all have GCC's call for a parallel region. */
__attribute__((weak)) void GOMP_parallel(void (*work)(void *), void *data, unsigned threads,
                                         unsigned flags);
__attribute__((weak)) int omp_get_thread_num(void);
__attribute__((weak)) int omp_get_num_threads(void);

/* Shares are of the longest loop, or of the run itself if it is long and they are not. */
static void run_share(lat_copy copy, char *to, const char *from, lat_op op, int share, int shares) {
  lat_loop *longest = &copy.loops[0];
  for (int level = 1; level < copy.depth; level++)
    if (copy.loops[level].count >= longest->count) longest = &copy.loops[level];
  ptrdiff_t size = (ptrdiff_t)lat_type_size(copy.type);
  lat_loop run = {(int64_t)copy.run / size, size, size};
  if (copy.action == LAT_ACTION_NARROW) run.from = 2 * size;
  if (copy.action == LAT_ACTION_WIDEN) run.from = size / 2;
  if (longest->count < shares && copy.run >= LEAST_BYTES_PER_THREAD) longest = &run;

  int64_t first = longest->count * share / shares, end = longest->count * (share + 1) / shares;
  longest->count = end - first;
  if (longest == &run) copy.run = (size_t)(run.count * run.to);
  if (end > first)
    run_loops(&copy, copy.depth - 1, to + first * longest->to, from + first * longest->from, op);
}

typedef struct {
  const lat_copy *copy;
  char *to;
  const char *from;
  lat_op op;
} shared_copy;

static void run_own_share(void *data) {
  const shared_copy *job = data;
  run_share(*job->copy, job->to, job->from, job->op, omp_get_thread_num(), omp_get_num_threads());
}

void lat_run_loop_nest(const lat_copy *copy, char *to, const char *from, lat_copy_options options) {
  int64_t threads = lat_min(options.threads, (int64_t)(copy->bytes / LEAST_BYTES_PER_THREAD));
  if (threads > 1 && GOMP_parallel) {
    GOMP_parallel(run_own_share, &(shared_copy){copy, to, from, options.op}, (unsigned)threads, 0);
    return;
  }
  if (!copy->buffered) {
    run_loops(copy, copy->depth - 1, to, from, options.op);
    return;
  }
  _Alignas(LAT_LINE) char buffer[BUFFER_BYTES];
  lat_copy part = *copy;
  run_buffered(&part, copy->depth - 1, to, from, buffer);
}
