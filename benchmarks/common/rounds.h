/* Times taken in rounds. A machine's speed drifts, so methods take turns within each round, are
 * compared round by round, and are summed up by medians. */
#ifndef BENCHMARKS_ROUNDS_H
#define BENCHMARKS_ROUNDS_H

#include <stddef.h>

/** Collective over the world. The greatest of the ranks' times. */
double slowest(double seconds);

void sort_ascending(double *values, size_t count);

/* Of at least one round. These leave the values in their order. */
double median(const double *values, size_t count);
double median_ratio(const double *dividends, const double *divisors, size_t count);

#endif
