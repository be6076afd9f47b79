/* Minima and maxima with their places: reductions of pairs, in batches that fit the stack. */
#include "lattice/collective/call_order.h"
#include "lattice/observe/call.h"

#include <latcomm/collective.h>
#include <math.h>

enum { BATCH_BYTES = LAT_ROUGHLY(32 << 10) };

typedef lat_status locator(lat_team *team, void *values, int64_t places[], size_t count, lat_op op);

// NOLINTBEGIN(bugprone-macro-parentheses,misc-redundant-expression): types, and tests for NaN

/* As in LAT_MIN and LAT_MAX, a NaN wins and -0 is below +0. Multiplying by 1.0F lets isnan and
 * signbit take integers too. */
#define IS_NAN(x) isnan((x)*1.0F)
#define IS_BELOW(a, b) ((a) < (b) || ((a) == (b) && signbit((a)*1.0F) && !signbit((b)*1.0F)))
#define MIN_WINS(a, b) (IS_BELOW(a, b) || (IS_NAN(a) && !IS_NAN(b)))
#define MAX_WINS(a, b) (IS_BELOW(b, a) || (IS_NAN(a) && !IS_NAN(b)))

#define DEFINE_CHOICE(N, OP)                                                                       \
  static void choose_##N##_##OP(const void *lower, void *upper, size_t count, void *context) {     \
    const pair_##N *a = lower;                                                                     \
    pair_##N *b = upper;                                                                           \
    (void)context;                                                                                 \
    for (size_t i = 0; i < count; i++)                                                             \
      if (OP##_WINS(a[i].value, b[i].value) ||                                                     \
          (!OP##_WINS(b[i].value, a[i].value) && a[i].place < b[i].place))                         \
        b[i] = a[i];                                                                               \
  }

#define DEFINE(N, T)                                                                               \
  typedef struct {                                                                                 \
    T value;                                                                                       \
    int64_t place;                                                                                 \
  } pair_##N;                                                                                      \
  DEFINE_CHOICE(N, MIN)                                                                            \
  DEFINE_CHOICE(N, MAX)                                                                            \
  static lat_status locate_##N(lat_team *team, void *values, int64_t places[], size_t count,       \
                               lat_op op) {                                                        \
    pair_##N pairs[BATCH_BYTES / sizeof(pair_##N)];                                                \
    lat_reducer reducer = {sizeof *pairs,                                                          \
                           .function = op == LAT_MIN ? choose_##N##_MIN : choose_##N##_MAX};       \
    for (T *next = values; count;) {                                                               \
      size_t batch = lat_min_size(count, sizeof pairs / sizeof *pairs);                            \
      for (size_t i = 0; i < batch; i++) pairs[i] = (pair_##N){next[i], places[i]};                \
      LAT_TRY(lat_team_reduce(team, pairs, batch, &reducer));                                      \
      for (size_t i = 0; i < batch; i++, count--) {                                                \
        *next++ = pairs[i].value;                                                                  \
        *places++ = pairs[i].place;                                                                \
      }                                                                                            \
    }                                                                                              \
    return LAT_OK;                                                                                 \
  }

#define EVERY_ORDERED_TYPE(X)                                                                      \
  X(F64, double)                                                                                   \
  X(F32, float)                                                                                    \
  X(LONG_DOUBLE, long double)                                                                      \
  X(I32, int32_t)                                                                                  \
  X(I64, int64_t)                                                                                  \
  X(U32, uint32_t)                                                                                 \
  X(U64, uint64_t)                                                                                 \
  X(BYTE, uint8_t)
EVERY_ORDERED_TYPE(DEFINE)

#define ENTRY(N, T) [LAT_##N] = locate_##N,
static locator *const locators[LAT_TYPE_LIMIT] = {EVERY_ORDERED_TYPE(ENTRY)};

// NOLINTEND(bugprone-macro-parentheses,misc-redundant-expression)

static lat_status check(const void *values, const int64_t places[], size_t count, lat_type type,
                        lat_op op) {
  LAT_TRY(lat_check_reduction(values, count, type, op));
  LAT_REQUIRE(op == LAT_MIN || op == LAT_MAX, "op is %s, but must be LAT_MIN or LAT_MAX",
              lat_op_name(op));
  LAT_REQUIRE(places || !count, "places is NULL");
  size_t bytes = 0;
  LAT_TRY(lat_multiply_sizes(count, sizeof *places, "count", &bytes));
  LAT_REQUIRE(!lat_ranges_overlap(values, count * lat_element_bytes(type), places, bytes),
              "values and places overlap");
  return LAT_OK;
}

lat_status lat_allreduce_located(lat_grid *grid, void *values, int64_t places[], size_t count,
                                 lat_type type, lat_op op) {
  LAT_CALL(grid);
  LAT_REQUIRE_SET(grid);
  lat_signature call = {LAT_CALL_LOCATED_REDUCTION, count, .type = (int)type, .op = (int)op};
  LAT_TRY(lat_begin_collective(&grid->collectives->everyone, call,
                               check(values, places, count, type, op)));
  if (!count) return lat_end_empty_call(&grid->collectives->everyone);
  return locators[type](&grid->collectives->everyone, values, places, count, op);
}
