/** @file
 * Sums that are rounded once, to nearest even, and so have the same bits in any order, on any
 * number of ranks and threads. Only the final rounding can overflow or underflow. A NaN, or
 * infinities of both signs, give NaN; an exact zero is +0. The caller's rounding mode and
 * flush-to-zero setting change nothing. */
#ifndef LATCOMM_EXACT_H
#define LATCOMM_EXACT_H

#include <latcomm/grid.h>

/** Collective. The sum of all ranks' terms, rounded once. Counts may differ between ranks. */
LAT_API LAT_CHECKED lat_status lat_exact_sum(lat_grid *grid, const double *terms, size_t count,
                                             double *sum);

/** An unrounded sum of up to 2^64 terms. All zero bytes are the empty sum: start it as {0}. It may
 *  be copied, needs no release, and belongs to no grid. Any threads may work on different
 *  accumulators at once. Giving a NULL array with a count above 0 spoils an accumulator: its value
 *  is then NaN, and its reduction fails. */
typedef struct {
  int64_t words[144]; /**< private */
} lat_accumulator;

/** Local. Adds the terms without rounding. It is fastest with hundreds of terms or more in a
 *  call. */
LAT_API void lat_accumulate(lat_accumulator *accumulator, const double *terms, size_t count);

/** Local. Adds each x[i] * y[i] without rounding it. `x` may be `y`. */
LAT_API void lat_accumulate_products(lat_accumulator *accumulator, const double *x, const double *y,
                                     size_t count);

/** Local. Adds the sum in `from` to that in `into`, without rounding. */
LAT_API void lat_accumulator_merge(lat_accumulator *into, const lat_accumulator *from);

/** Local. The sum so far, rounded to a double. The accumulator stays as it is. */
LAT_API double lat_accumulator_value(const lat_accumulator *accumulator);

/** Collective, with the same `count` on all ranks. sums[i] is the value of all ranks'
 *  accumulators[i] together. The accumulators stay as they are. */
LAT_API LAT_CHECKED lat_status lat_accumulators_reduce(lat_grid *grid,
                                                       const lat_accumulator accumulators[],
                                                       size_t count, double sums[]);

#endif
