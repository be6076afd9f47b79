/* Sums that are rounded once, to nearest even, and so have the same bits in any order, on any
 * number of ranks and threads. Only the final rounding can overflow or underflow. A NaN, or
 * infinities of both signs, give NaN; an exact zero is +0. The caller's rounding mode and
 * flush-to-zero setting change nothing. */
#ifndef LATCOMM_EXACT_H
#define LATCOMM_EXACT_H

#include <latcomm/grid.h>

/** Collective. The sum of all ranks' terms. Counts may differ. */
LAT_API LAT_CHECKED lat_status lat_exact_sum(lat_grid *grid, const double *terms, size_t count,
                                             double *sum);

/** An unrounded sum of up to 2^64 terms. All zero bytes are the empty sum: start it as {0}. It may
 *  be copied, needs no release, and belongs to no grid. The words are the library's. */
typedef struct {
  int64_t words[144];
} lat_accumulator;

/* The next four are local, and any threads may call them on different accumulators. A NULL array
 * with a count above 0 spoils the accumulator: its value is NaN, and its reduction fails. */

/** Fastest with some hundreds of terms or more in a call. */
LAT_API void lat_accumulate(lat_accumulator *accumulator, const double *terms, size_t count);

/** Adds each x[i] * y[i] without rounding it. `x` may be `y`. */
LAT_API void lat_accumulate_products(lat_accumulator *accumulator, const double *x, const double *y,
                                     size_t count);
LAT_API void lat_accumulator_merge(lat_accumulator *into, const lat_accumulator *from);
LAT_API double lat_accumulator_value(const lat_accumulator *accumulator);

/** Collective, with the same `count` on all ranks. sums[i] is the value of all ranks'
 *  accumulators[i] together. The accumulators stay as they are. */
LAT_API LAT_CHECKED lat_status lat_accumulators_reduce(lat_grid *grid,
                                                       const lat_accumulator accumulators[],
                                                       size_t count, double sums[]);

#endif
