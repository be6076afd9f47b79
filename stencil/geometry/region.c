#include "stencil/geometry/region.h"

#include "lattice/core/error.h"

#include <inttypes.h>

lat_status lat_region_resolve(const char *name, int ndims, const int64_t extent[],
                              lat_region *region) {
  for (int axis = 0; axis < LAT_MAX_DIMS; axis++) {
    int64_t points = axis < ndims ? extent[axis] : 1, start = region->start[axis];
    int64_t count = region->count[axis], step = region->step[axis] ? region->step[axis] : 1;
    LAT_REQUIRE(start >= 0 && start < points,
                "%s.start[%d] is %" PRId64 ", but the field's sites are 0 to %" PRId64
                " along that axis",
                name, axis, start, points - 1);
    int64_t fitting = 1 + (step > 0 ? points - 1 - start : -start) / step;
    LAT_REQUIRE(count >= 0 && count <= fitting,
                "%s.count[%d] is %" PRId64 ", but must be 0 to %" PRId64
                ": no more sites fit from %" PRId64 " in steps of %" PRId64,
                name, axis, count, fitting, start, step);
    region->count[axis] = count ? count : fitting;
    region->step[axis] = region->count[axis] == 1 ? 1 : step;
  }
  return LAT_OK;
}

lat_box lat_region_indices(const lat_region *region, const lat_box *sites) {
  lat_box indices;
  for (int axis = 0; axis < LAT_MAX_DIMS; axis++) {
    int64_t step = region->step[axis], length = step > 0 ? step : -step;
    int64_t low = sites->start[axis] - region->start[axis], high = low + sites->count[axis] - 1;
    int64_t nearest = step > 0 ? low : -high, farthest = step > 0 ? high : -low;
    int64_t first = lat_max(-lat_floor_divide(-nearest, length), 0);
    int64_t end = lat_min(lat_floor_divide(farthest, length) + 1, region->count[axis]);
    indices.start[axis] = first;
    indices.count[axis] = lat_max(end - first, 0);
  }
  return indices;
}
