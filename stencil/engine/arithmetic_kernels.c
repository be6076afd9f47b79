/* Kernels that change what they copy: precision, boundary rules and reverse halos. */
#include "lattice/core/simd.h"
#include "stencil/engine/copy.h"

#include <complex.h>
#include <latcomm/formulas.h>

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types and statements

/* Defines a kernel that does `statement` for each `t[k]` and `f[k]` of every run, `group` at a
 * time. Short runs get loops of a constant length, since the set-up of a vector loop would take
 * longer than the run. */
#define DEFINE(name, To, From, group, set_up, statement)                                           \
  LAT_INLINE void sweep_##name(const lat_copy *copy, char *to, const char *from, size_t count) {   \
    const lat_loop inner = copy->loops[0], outer = copy->loops[1];                                 \
    const ptrdiff_t to_twin = copy->to_twin, from_twin = copy->from_twin;                          \
    set_up;                                                                                        \
    for (int64_t j = 0; j < outer.count; j++) {                                                    \
      for (int64_t i = 0; i < inner.count; i++) {                                                  \
        To *t = (To *)(to + j * outer.to + i * inner.to);                                          \
        const From *f = (const From *)(from + j * outer.from + i * inner.from);                    \
        for (size_t k = 0; k < count; k += (group)) statement;                                     \
        if (!to_twin) continue;                                                                    \
        t = (To *)((char *)t + to_twin);                                                           \
        f = (const From *)((const char *)f + from_twin);                                           \
        (void)f;                                                                                   \
        for (size_t k = 0; k < count; k += (group)) statement;                                     \
      }                                                                                            \
    }                                                                                              \
  }                                                                                                \
  LAT_CLONED static void long_##name(const lat_copy *copy, char *to, const char *from) {           \
    sweep_##name(copy, to, from, copy->run / sizeof(To));                                          \
  }                                                                                                \
  static void name(const lat_copy *copy, char *to, const char *from, lat_copy_mode mode) {         \
    (void)mode;                                                                                    \
    switch (copy->run / sizeof(To) / (group)) {                                                    \
    case 1: sweep_##name(copy, to, from, (size_t)1 * (group)); break;                              \
    case 2: sweep_##name(copy, to, from, (size_t)2 * (group)); break;                              \
    case 3: sweep_##name(copy, to, from, (size_t)3 * (group)); break;                              \
    default: long_##name(copy, to, from);                                                          \
    }                                                                                              \
  }

DEFINE(narrow, float, double, 1, , t[k] = (float)f[k])
DEFINE(widen, double, float, 1, , t[k] = f[k])
/* Volatile, since GCC 12 can drop the two conversions when it vectorises them. */
DEFINE(round_to_float, double, double, 1, volatile float rounded = 0,
       (rounded = (float)f[k], t[k] = rounded))

#define REAL_RULE(T)                                                                               \
  const T scale = (T)creal(copy->rule.scale);                                                      \
  const T offset = (T)LAT_ADDEND(creal(copy->rule.offset))
#define COMPLEX_RULE(T)                                                                            \
  REAL_RULE(T);                                                                                    \
  const T scale_im = (T)cimag(copy->rule.scale);                                                   \
  const T imaginary_offset = (T)LAT_ADDEND(cimag(copy->rule.offset))
#define INTEGER_RULE(T)                                                                            \
  const T scale = (T)(int64_t)creal(copy->rule.scale);                                             \
  const T offset = (T)(int64_t)creal(copy->rule.offset)

#define DEFINE_SCALAR(name, T, RULE)                                                               \
  DEFINE(affine_##name, T, T, 1, RULE(T), t[k] = (T)LAT_RULE(scale, f[k], offset))                 \
  DEFINE(fill_##name, T, T, 1, const T value = FILL_VALUE_##RULE(T), t[k] = value)
#define FILL_VALUE_REAL_RULE(T) (T) creal(copy->rule.offset)
#define FILL_VALUE_INTEGER_RULE(T) (T)(int64_t) creal(copy->rule.offset)

#define DEFINE_COMPLEX(name, T)                                                                    \
  LAT_INLINE void apply_##name(T *t, T re, T im, T scale, T scale_im, T offset,                    \
                               T imaginary_offset) {                                               \
    t[0] = LAT_REAL_PART_BY_RULE(scale, scale_im, re, im, offset);                                 \
    t[1] = LAT_IMAGINARY_PART_BY_RULE(scale, scale_im, re, im, imaginary_offset);                  \
  }                                                                                                \
  DEFINE(affine_##name, T, T, 2, COMPLEX_RULE(T),                                                  \
         apply_##name(t + k, f[k], f[k + 1], scale, scale_im, offset, imaginary_offset))           \
  DEFINE(fill_##name, T _Complex, T, 1, const T _Complex value = copy->rule.offset, t[k] = value)

DEFINE_SCALAR(f64, double, REAL_RULE)
DEFINE_SCALAR(f32, float, REAL_RULE)
DEFINE_COMPLEX(complex_f64, double)
DEFINE_COMPLEX(complex_f32, float)
DEFINE_SCALAR(u64, uint64_t, INTEGER_RULE)
DEFINE_SCALAR(u32, uint32_t, INTEGER_RULE)
DEFINE_SCALAR(u8, uint8_t, INTEGER_RULE)

// NOLINTEND(bugprone-macro-parentheses)

static const struct {
  lat_kernel *affine, *fill;
} by_type[LAT_TYPE_LIMIT] = {
    [LAT_F64] = {affine_f64, fill_f64},
    [LAT_F32] = {affine_f32, fill_f32},
    [LAT_COMPLEX_F64] = {affine_complex_f64, fill_complex_f64},
    [LAT_COMPLEX_F32] = {affine_complex_f32, fill_complex_f32},
    [LAT_I32] = {affine_u32, fill_u32},
    [LAT_I64] = {affine_u64, fill_u64},
    [LAT_U32] = {affine_u32, fill_u32},
    [LAT_U64] = {affine_u64, fill_u64},
    [LAT_BYTE] = {affine_u8, fill_u8},
};

static void accumulate(const lat_copy *copy, char *to, const char *from, lat_copy_mode mode) {
  const lat_combiner *combiner = lat_combiner_of(copy->type, mode.op);
  const lat_loop inner = copy->loops[0], outer = copy->loops[1];
  size_t count = copy->run / lat_type_size(copy->type);
  for (int64_t j = 0; j < outer.count; j++)
    combiner->accumulate(to + j * outer.to, inner.to, from + j * outer.from, inner.from,
                         (size_t)inner.count, count);
}

/* A batch at a time goes through the rule into a buffer, and from there through the combiner. */
static void accumulate_scaled(const lat_copy *copy, char *to, const char *from,
                              lat_copy_mode mode) {
  double buffer[512];
  const lat_loop inner = copy->loops[0], outer = copy->loops[1];
  lat_copy scaling = *copy, adding = *copy;
  scaling.loops[1].count = adding.loops[1].count = 1;
  for (size_t done = 0; done < copy->run; done += sizeof buffer) {
    ptrdiff_t run = lat_min((int64_t)(copy->run - done), sizeof buffer);
    int64_t batch = (ptrdiff_t)sizeof buffer / run;
    scaling.run = adding.run = (size_t)run;
    for (int64_t j = 0; j < outer.count; j++) {
      for (int64_t i = 0; i < inner.count; i += batch) {
        scaling.loops[0] = (lat_loop){lat_min(batch, inner.count - i), run, inner.from};
        adding.loops[0] = (lat_loop){scaling.loops[0].count, inner.to, run};
        by_type[copy->type].affine(&scaling, (char *)buffer,
                                   from + j * outer.from + i * inner.from + done, mode);
        accumulate(&adding, to + j * outer.to + i * inner.to + done, (char *)buffer, mode);
      }
    }
  }
}

lat_kernel *lat_arithmetic_kernel(const lat_copy *copy) {
  switch (copy->action) {
  case LAT_ACTION_NARROW: return narrow;
  case LAT_ACTION_WIDEN: return widen;
  case LAT_ACTION_ROUND: return round_to_float;
  case LAT_ACTION_AFFINE: return by_type[copy->type].affine;
  case LAT_ACTION_FILL: return by_type[copy->type].fill;
  default: return lat_is_unchanged(copy->rule) ? accumulate : accumulate_scaled;
  }
}
