#include "lattice/exact/digits.h"
#include "tests/support/harness.h"

#include <fenv.h>
#include <float.h>
#include <math.h>
#include <mpfr.h>
#include <stdlib.h>
#ifdef __SSE2__
#include <xmmintrin.h>
#endif

enum { MOST = 20000 };
static double xs[MOST], ys[MOST];

/* Of terms if `y` is NULL. The precision holds every such sum whole. */
static double sum_by_mpfr(const double *x, const double *y, size_t count) {
  mpfr_t sum, term;
  mpfr_init2(sum, 4400);
  mpfr_init2(term, 106);
  mpfr_set_zero(sum, 1);
  for (size_t i = 0; i < count; i++) {
    mpfr_set_d(term, x[i], MPFR_RNDN);
    if (y) mpfr_mul_d(term, term, y[i], MPFR_RNDN);
    mpfr_add(sum, sum, term, MPFR_RNDN);
  }
  double rounded = mpfr_get_d(sum, MPFR_RNDN);
  mpfr_clears(sum, term, NULL);
  return rounded;
}

static double sum_in_pieces(const double *x, const double *y, size_t count, size_t piece) {
  lat_accumulator halves[2] = {0};
  for (size_t done = 0; done < count; done += piece) {
    size_t n = count - done < piece ? count - done : piece;
    if (y)
      lat_accumulate_products(&halves[done / piece % 2], x + done, y + done, n);
    else
      lat_accumulate(&halves[done / piece % 2], x + done, n);
  }
  lat_accumulator_merge(&halves[0], &halves[1]);
  return lat_accumulator_value(&halves[0]);
}

static void check_same(double got, double expected) {
  CHECK(lat_bits_of(got) == lat_bits_of(expected) || (isnan(got) && isnan(expected)),
        "got %a, expected %a", got, expected);
}

static void check_pieces(const double *x, const double *y, size_t count, double expected) {
  static const size_t pieces[] = {1, 37, 1000, MOST};
  for (int i = 0; i < 4; i++) check_same(sum_in_pieces(x, y, count, pieces[i]), expected);
}

static void fill_random(double *values, size_t count, int low, int span, uint64_t *state) {
  for (size_t i = 0; i < count; i++) {
    uint64_t exponent = (uint64_t)low + random_below(state, (uint64_t)span);
    uint64_t kind = random_below(state, 16), fraction = random_below(state, LAT_HIDDEN_BIT);
    if (kind < 3) fraction = kind == 2 ? LAT_HIDDEN_BIT - 1 : kind;
    values[i] = lat_double_of(random_below(state, 2) << 63 |
                              (kind == 3 ? 0 : exponent << LAT_FRACTION_BITS | fraction));
  }
}

static size_t draw_case(uint64_t *state) {
  static const int spans[] = {1, 20, 50, 51, 52, 53, 155, 156, 259, 260, 900, 2047};
  size_t count = 1 + random_below(state, random_below(state, 4) ? 700 : MOST);
  for (int i = 0; i < 2; i++) {
    int span = spans[random_below(state, 12)], room = 2048 - span;
    int lows[] = {0, room - 1, room / 2, (int)random_below(state, (uint64_t)room)};
    fill_random(i ? ys : xs, count, lows[random_below(state, 4)], span, state);
  }
  return count;
}

/* Taking off the rounded sum again and again brings every bit of the exact one to light. */
static void check_every_bit(bool products, size_t count) {
  for (int turn = 0; turn < 8 && count < MOST; turn++) {
    double expected = sum_by_mpfr(xs, products ? ys : NULL, count);
    check_pieces(xs, products ? ys : NULL, count, expected);
    if (expected == 0 || isinf(expected)) return;
    xs[count] = -expected;
    ys[count++] = 1;
  }
}

Test(exact, random_terms_and_products_match_mpfr) {
  uint64_t state = 1;
  for (int turn = 0; turn < 600; turn++) check_every_bit(turn % 2, draw_case(&state));
}

Test(exact, cancellation_leaves_the_one_small_term) {
  uint64_t state = 2;
  for (int turn = 0; turn < 300; turn++) {
    size_t half = (draw_case(&state) - 1) / 2;
    for (size_t i = 0; i < half; i++) {
      xs[2 * half - 1 - i] = -ys[i];
      xs[i] = ys[i];
    }
    xs[2 * half] = DBL_TRUE_MIN;
    check_pieces(xs, NULL, 2 * half + 1, DBL_TRUE_MIN);
  }
}

/* Alone, and spread through an array that is long enough for the block methods. */
static void check_corner(const double x[3], const double y[3], double expected) {
  check_pieces(x, y, 3, expected);
  memset(xs, 0, sizeof xs);
  memset(ys, 0, sizeof ys);
  for (size_t i = 0; i < 3; i++) {
    xs[300 * i] = x[i];
    if (y) ys[300 * i] = y[i];
  }
  check_pieces(xs, y ? ys : NULL, MOST, expected);
}

Test(exact, ties_overflow_subnormals_infinities_and_nan) {
  static const double terms[][4] = {{0x1p53, 1, 0, 0x1p53},
                                    {0x1p53, 3, 0, 0x1p53 + 4},
                                    {0x1p53, 1, DBL_TRUE_MIN, 0x1p53 + 2},
                                    {-0x1p53, -3, DBL_TRUE_MIN, -0x1p53 - 2},
                                    {DBL_MAX, DBL_MAX, -DBL_MAX, DBL_MAX},
                                    {DBL_MAX, 0x1p970, 0, INFINITY},
                                    {DBL_MAX, 0x1p970, -DBL_TRUE_MIN, DBL_MAX},
                                    {-DBL_MAX, -DBL_MAX, 0, -INFINITY},
                                    {DBL_MIN, -DBL_TRUE_MIN, 0, DBL_MIN - DBL_TRUE_MIN},
                                    {1, -1, -0.0, 0},
                                    {INFINITY, -DBL_MAX, -DBL_MAX, INFINITY},
                                    {1, -INFINITY, -INFINITY, -INFINITY},
                                    {INFINITY, 1, -INFINITY, NAN},
                                    {INFINITY, NAN, 1, NAN}};
  for (size_t i = 0; i < sizeof terms / sizeof *terms; i++)
    check_corner(terms[i], NULL, terms[i][3]);

  static const double products[][7] = {
      {DBL_MAX, DBL_MAX, 3, DBL_MAX, -DBL_MAX, 2, 6},
      {DBL_TRUE_MIN, 0, 0, 0.5, 0, 0, 0},
      {DBL_TRUE_MIN, 0, 0, -0.25, 0, 0, -0.0},
      {DBL_TRUE_MIN, DBL_TRUE_MIN, 0, 0.5, DBL_TRUE_MIN, 0, DBL_TRUE_MIN},
      {1 + 0x1p-52, 1, 0, 1 - 0x1p-52, -1, 0, -0x1p-104},
      {INFINITY, 1, 1, 0, 1, 1, NAN},
      {INFINITY, 1, 1, -DBL_TRUE_MIN, 1, 1, -INFINITY}};
  for (size_t i = 0; i < sizeof products / sizeof *products; i++)
    check_corner(products[i], products[i] + 3, products[i][6]);
}

Test(exact, full_bins_and_full_digits_carry) {
  for (size_t i = 0; i < MOST; i++) xs[i] = i % 100 ? -0x1.fffffffffffffp500 : 0x1p-500;
  check_every_bit(false, MOST - 8);

  lat_accumulator sum = {0};
  lat_accumulate(&sum, &(double){0x1.fffffffffffffp0}, 1);
  for (int i = 0; i < 60; i++) lat_accumulator_merge(&sum, &sum);
  check_same(lat_accumulator_value(&sum), 0x1.fffffffffffffp60);
}

Test(exact, floating_point_modes_change_nothing) {
  static const int modes[] = {FE_UPWARD, FE_DOWNWARD, FE_TOWARDZERO, FE_TONEAREST};
  uint64_t state = 3;
  for (int turn = 0; turn < 400; turn++) {
    size_t count = draw_case(&state);
    const double *y = turn % 8 < 4 ? ys : NULL;
    double expected = sum_by_mpfr(xs, y, count);
    fenv_t usual;
    fegetenv(&usual);
    fesetround(modes[turn % 4]);
#ifdef __SSE2__
    _mm_setcsr(_mm_getcsr() | 0x8040); /* subnormals are read and written as zero */
#endif
    double got = sum_in_pieces(xs, y, count, MOST);
    fesetenv(&usual);
    check_same(got, expected);
  }
}

static double sum_over_ranks(lat_grid *grid, const double *terms, size_t count) {
  size_t parts = (size_t)world_size * (size_t)world_size, rank = (size_t)world_rank;
  size_t first = count * rank * rank / parts, end = count * (rank + 1) * (rank + 1) / parts;
  double sum = 0;
  OK(lat_exact_sum(grid, terms + first, end - first, &sum));
  return sum;
}

MPI_TEST(exact, same_bits_on_every_layout, "1 2 3 4") {
  enum { MILLION = 1000000, SEVERAL = 50 };
  lat_grid *grid = ring_grid();
  check_same(sum_over_ranks(grid, (double[]){0x1p53, 1, 1, -0x1p53}, 4), 2);
  check_same(sum_over_ranks(grid, (double[]){INFINITY, 1, 1, -INFINITY}, 4), NAN);

  static double terms[MILLION], expected;
  if (route == ROUTE_SHARED) {
    fill_random(terms, MILLION, 0, 2000, &(uint64_t){4});
    expected = sum_by_mpfr(terms, NULL, MILLION);
  }
  check_same(sum_over_ranks(grid, terms, MILLION), expected);

  lat_accumulator several[SEVERAL] = {0};
  double sums[SEVERAL];
  for (size_t i = 0; i < SEVERAL; i++) lat_accumulate(&several[i], terms + i + world_rank, 1);
  OK(lat_accumulators_reduce(grid, several, SEVERAL, sums));
  for (size_t i = 0; i < SEVERAL; i++)
    check_same(sums[i], sum_by_mpfr(terms + i, NULL, (size_t)world_size));

  FAILS(lat_exact_sum(grid, world_rank ? terms : NULL, 1, sums), LAT_ERR_ARGUMENT, "NULL");
  FAILS(lat_exact_sum(grid, terms, 1, world_rank ? sums : NULL), LAT_ERR_ARGUMENT, "NULL");
  OK(lat_grid_destroy(&grid));
}
