/* Agreeing on a call's outcome and arguments, where that must be quick. */
#ifndef LAT_AGREE_H
#define LAT_AGREE_H

#include "lattice/grid/grid.h"

lat_status lat_compare_outcomes(lat_grid *grid, lat_status status, const lat_arguments *arguments);

/** lat_grid_agree and then lat_same_arguments, in one short reduction when all is well. Even a rank
 *  that has failed lists the same names. `arguments` may be NULL. */
static inline lat_status lat_grid_agree_on(lat_grid *grid, lat_status status,
                                           const lat_arguments *arguments) {
  return lat_first_failure(lat_compare_outcomes(grid, status, arguments), status);
}

#endif
