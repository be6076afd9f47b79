/* A transfer needs one box: the owned sites of the target's region. */
#include "stencil/geometry/moves.h"
#include "stencil/geometry/region.h"

lat_status lat_add_transfer(lat_moves *moves, const lat_sites *to, const lat_region *to_region,
                            const lat_sites *from, const lat_region *from_region,
                            const int64_t shift[]) {
  lat_box owned;
  for (int axis = 0; axis < LAT_MAX_DIMS; axis++) {
    owned.start[axis] = lat_axis_start(&to->axes[axis], to->axes[axis].coord);
    owned.count[axis] = lat_axis_owned(&to->axes[axis], to->axes[axis].coord);
  }
  lat_box indices = lat_region_indices(to_region, &owned);
  lat_move move = lat_box_move(0, to, &indices);
  for (int axis = 0; axis < LAT_MAX_DIMS; axis++) {
    if (!indices.count[axis]) return LAT_OK;
    int64_t points = lat_axis_points(&from->axes[axis]), first = indices.start[axis];
    int64_t distance = from->axes[axis].periodic ? shift[axis] % points
                                                 : lat_max(-points, lat_min(shift[axis], points));
    move.to.step[axis] = to_region->step[axis];
    move.to.start[axis] = to_region->start[axis] + first * move.to.step[axis] - owned.start[axis];
    move.from.step[axis] = from_region->step[axis];
    move.from.start[axis] = from_region->start[axis] + first * move.from.step[axis] + distance;
  }
  return lat_add_need(moves, &(lat_need){.to = to, .from = from, .parity = to->stored}, move);
}
