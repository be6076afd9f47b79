/* Agreeing on a call's outcome and arguments, where that must be quick. */
#ifndef LAT_AGREE_H
#define LAT_AGREE_H

#include "lattice/grid/grid.h"

/** Of a value in which ranks may differ. */
typedef struct {
  int64_t least, most;
} lat_value_range;

lat_status lat_compare_outcomes(lat_grid *grid, lat_status status, const lat_arguments *arguments,
                                lat_value_range *range);

/** lat_grid_agree_on, whose reduction also finds the range of `value` over the ranks. */
static inline lat_status lat_grid_agree_and_poll(lat_grid *grid, lat_status status,
                                                 const lat_arguments *arguments, int64_t value,
                                                 lat_value_range *range) {
  *range = (lat_value_range){value, value};
  return lat_first_failure(lat_compare_outcomes(grid, status, arguments, range), status);
}

/** lat_grid_agree and then lat_same_arguments, in one short reduction when all is well. Even a rank
 *  that has failed lists the same names. `arguments` may be NULL. */
static inline lat_status lat_grid_agree_on(lat_grid *grid, lat_status status,
                                           const lat_arguments *arguments) {
  return lat_grid_agree_and_poll(grid, status, arguments, 0, &(lat_value_range){0});
}

#endif
