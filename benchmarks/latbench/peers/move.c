#include "peers/move.h"

#include "core/buffers.h"
#include "core/workload.h"

int64_t region_elements(const region *box) {
  int64_t elements = 1;
  for (int a = 0; a < box->axes; a++) elements *= box->count[a];
  return elements;
}

region region_packed(const region *box, void *base, size_t element_bytes) {
  region packed = *box;
  packed.base = base;
  int64_t step = (int64_t)element_bytes;
  for (int a = 0; a < box->axes; step *= box->count[a++]) packed.step[a] = step;
  return packed;
}

move move_between(const region *to, const region *from, move_op op) {
  move loop = {.op = op, .to = to->base, .from = from->base, .run = 1, .count = {1, 1}};
  int64_t to_end = op == MOVE_NARROW ? sizeof(float) : sizeof(double);
  int64_t from_end = op == MOVE_WIDEN ? sizeof(float) : sizeof(double);
  int64_t *outermost = &loop.run;
  for (int a = 0; a < to->axes; a++) {
    if (to->count[a] == 1) continue;
    if (to->step[a] != to_end || from->step[a] != from_end) {
      loop.to_step[loop.axes] = to->step[a];
      loop.from_step[loop.axes] = from->step[a];
      outermost = &loop.count[loop.axes++];
      *outermost = 1;
    }
    *outermost *= to->count[a];
    to_end = to->step[a] * to->count[a];
    from_end = from->step[a] * to->count[a];
  }
  if (loop.axes < 2) loop.axes = 2;
  return loop;
}

/* Volatile, since GCC 12 drops both conversions where it vectorises them two at a time. */
INLINE double rounded(double value) {
  volatile float narrow = (float)value;
  return narrow;
}

INLINE void reflect(double *restrict out, const double *restrict in) {
  out[0] = in[0];
  out[1] = -in[1];
  out[2] = in[2];
}

INLINE uint64_t move_run(move_op op, size_t run, void *restrict to, const void *restrict from) {
  double *out = to;
  const double *in = from;
  // clang-format off
  switch (op) {
  case MOVE_COPY:    memcpy(out, in, run * sizeof(double)); break;
  case MOVE_NEGATE:  for (size_t i = 0; i < run; i++) out[i] = -in[i]; break;
  case MOVE_ADD:     for (size_t i = 0; i < run; i++) out[i] += in[i]; break;
  case MOVE_RAISE:   for (size_t i = 0; i < run; i++) out[i] = in[i] + 1; break;
  case MOVE_REFLECT: for (size_t i = 0; i < run; i += 3) reflect(out + i, in + i); break;
  case MOVE_ZERO:    memset(out, 0, run * sizeof(double)); break;
  case MOVE_ROUND:   for (size_t i = 0; i < run; i++) out[i] = rounded(in[i]); break;
  case MOVE_NARROW:  for (size_t i = 0; i < run; i++) ((float *)to)[i] = (float)in[i]; break;
  case MOVE_WIDEN:   for (size_t i = 0; i < run; i++) out[i] = ((const float *)from)[i]; break;
  case MOVE_REWRITE: for (size_t i = 0; i < run; i++) out[i] = 1.0; break;
  case MOVE_READ:    return xor_of(in, run);
  }
  // clang-format on
  return 0;
}

INLINE void move_plane(move_op op, int64_t run, const move *loop, char *to, const char *from) {
  const int64_t rows = loop->count[0], to_step = loop->to_step[0], from_step = loop->from_step[0];
  uint64_t read = 0;
  for (int64_t j = 0; j < loop->count[1]; j++) {
    char *out = to + j * loop->to_step[1];
    const char *in = from + j * loop->from_step[1];
    for (int64_t i = 0; i < rows; i++)
      read ^= move_run(op, (size_t)run, out + i * to_step, in + i * from_step);
  }
  keep(read);
}

/* A code knows its components and its width when it is compiled, so short runs are constants. */
// clang-format off
#define FIXED(op, run) case run: move_plane(op, run, loop, to, from); break;
#define FIXED_4(op, n) FIXED(op, (n) + 1) FIXED(op, (n) + 2) FIXED(op, (n) + 3) FIXED(op, (n) + 4)
#define FIXED_12(op, n) FIXED_4(op, n) FIXED_4(op, (n) + 4) FIXED_4(op, (n) + 8)
#define FIXED_24(op, n) FIXED_12(op, n) FIXED_12(op, (n) + 12)
#define KERNEL(name, op, FIXED_RUNS)                                                               \
  WIDE_VECTORS static void name(const move *loop, char *to, const char *from) {                    \
    switch (loop->run) {                                                                           \
      FIXED_RUNS(op, 0)                                                                            \
      default: move_plane(op, loop->run, loop, to, from);                                          \
    }                                                                                              \
  }
KERNEL(copy_plane, MOVE_COPY, FIXED_24)
KERNEL(negate_plane, MOVE_NEGATE, FIXED_4)
KERNEL(add_plane, MOVE_ADD, FIXED_4)
KERNEL(raise_plane, MOVE_RAISE, FIXED_4)
KERNEL(reflect_plane, MOVE_REFLECT, FIXED_4)
KERNEL(zero_plane, MOVE_ZERO, FIXED_4)
KERNEL(round_plane, MOVE_ROUND, FIXED_4)
KERNEL(narrow_plane, MOVE_NARROW, FIXED_4)
KERNEL(widen_plane, MOVE_WIDEN, FIXED_4)
KERNEL(rewrite_plane, MOVE_REWRITE, FIXED_12)
KERNEL(read_plane, MOVE_READ, FIXED_12)
// clang-format on

static void walk(const move *loop, int axis, char *to, const char *from) {
  if (axis > 1) {
    for (int64_t i = 0; i < loop->count[axis]; i++)
      walk(loop, axis - 1, to + i * loop->to_step[axis], from + i * loop->from_step[axis]);
    return;
  }
  switch (loop->op) {
  case MOVE_COPY: copy_plane(loop, to, from); break;
  case MOVE_NEGATE: negate_plane(loop, to, from); break;
  case MOVE_ADD: add_plane(loop, to, from); break;
  case MOVE_RAISE: raise_plane(loop, to, from); break;
  case MOVE_REFLECT: reflect_plane(loop, to, from); break;
  case MOVE_ZERO: zero_plane(loop, to, from); break;
  case MOVE_ROUND: round_plane(loop, to, from); break;
  case MOVE_NARROW: narrow_plane(loop, to, from); break;
  case MOVE_WIDEN: widen_plane(loop, to, from); break;
  case MOVE_REWRITE: rewrite_plane(loop, to, from); break;
  case MOVE_READ: read_plane(loop, to, from); break;
  }
}

/* Below this, waking a thread costs more than it saves. */
enum { THREADED_ELEMENTS = 1 << 13 };

static void walk_with_threads(const move *loop, int threads) {
  int axis = loop->count[1] > 1 ? loop->axes - 1 : 0;
  int64_t elements = loop->run, count = loop->count[axis];
  for (int a = 0; a < loop->axes; a++) elements *= loop->count[a];
  if (elements < THREADED_ELEMENTS) {
    walk(loop, loop->axes - 1, loop->to, loop->from);
    return;
  }
#ifdef _OPENMP
#pragma omp parallel for num_threads(threads)
#endif
  for (int t = 0; t < threads; t++) {
    int64_t first = count * t / threads;
    move share = *loop;
    share.count[axis] = count * (t + 1) / threads - first;
    walk(&share, share.axes - 1, share.to + first * share.to_step[axis],
         share.from + first * share.from_step[axis]);
  }
}

void moves_add(move_list *list, move loop) {
  list->items = reallocate(list->items, (size_t)list->count + 1, sizeof loop);
  list->items[list->count++] = loop;
}

void moves_run(const move_list *list, int threads) {
  for (int i = 0; i < list->count; i++) {
    const move *loop = &list->items[i];
    if (threads > 1)
      walk_with_threads(loop, threads);
    else
      walk(loop, loop->axes - 1, loop->to, loop->from);
  }
}
