/* Regions: evenly spaced sites of a field. */
#ifndef LAT_REGION_H
#define LAT_REGION_H

#include "stencil/geometry/sites.h"

/** Checks `region` against a field of `extent` points, and fills in its defaults. Every count is
 *  then at least 1, and the step is 1 where the count is, as on the axes past `ndims`. `name` is
 *  the argument's, for a message. */
lat_status lat_region_resolve(const char *name, int ndims, const int64_t extent[],
                              lat_region *region);

/** The indices i of a resolved region whose sites lie in a box of global sites. */
lat_box lat_region_indices(const lat_region *region, const lat_box *sites);

#endif
