/* Exact sums over ranks. Carried digits are below 2^32, so those of 2^31 ranks still fit a word. */
#include "lattice/collective/call_order.h"
#include "lattice/core/large_count.h"
#include "lattice/exact/digits.h"
#include "lattice/observe/call.h"

#include <latcomm/collective.h>

enum { BATCH = 24 };

/* A rank with a NULL array still takes part, so that all ranks learn of it. */
static lat_status reduce_batch(lat_grid *grid, const lat_accumulator *accumulators, size_t count,
                               double *sums) {
  lat_accumulator totals[BATCH];
  for (size_t i = 0; i < count; i++) {
    totals[i] =
        accumulators && sums ? accumulators[i] : (lat_accumulator){.words[LAT_WORD_SPOILT] = 1};
    lat_digits_carry(&totals[i]);
  }
  lat_reducer sum = lat_reducer_of(LAT_I64, LAT_SUM);
  LAT_TRY(lat_team_reduce(&grid->collectives->everyone, totals, count * LAT_WORD_COUNT, &sum));
  for (size_t i = 0; i < count; i++) {
    LAT_REQUIRE(sums && !totals[i].words[LAT_WORD_SPOILT],
                "the arguments of an exact sum are NULL or wrong on some rank");
    sums[i] = lat_accumulator_value(&totals[i]);
  }
  return LAT_OK;
}

lat_status lat_accumulators_reduce(lat_grid *grid, const lat_accumulator accumulators[],
                                   size_t count, double sums[]) {
  LAT_CALL(grid);
  LAT_REQUIRE_SET(grid);
  lat_signature call = {.kind = LAT_CALL_EXACT_SUM, .count = count};
  LAT_TRY(lat_begin_collective(&grid->collectives->everyone, call, LAT_OK));
  if (!count) return lat_end_empty_call(&grid->collectives->everyone);
  for (size_t done = 0; done < count; done += BATCH)
    LAT_TRY(reduce_batch(grid, accumulators ? accumulators + done : NULL,
                         lat_min_size(BATCH, count - done), sums ? sums + done : NULL));
  return LAT_OK;
}

lat_status lat_exact_sum(lat_grid *grid, const double *terms, size_t count, double *sum) {
  LAT_CALL(grid);
  lat_accumulator accumulator = {0};
  lat_accumulate(&accumulator, terms, count);
  return lat_accumulators_reduce(grid, &accumulator, 1, sum);
}
