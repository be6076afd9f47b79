/* A transfer needs one box: all the owned sites. */
#include "stencil/geometry/moves.h"

lat_status lat_add_transfer(lat_moves *moves, const lat_sites *to, const lat_sites *from,
                            const int64_t shift[]) {
  lat_need need = {.to = to, .from = from, .parity = to->stored};
  bool flips_parity = false;
  for (int axis = 0; axis < LAT_MAX_DIMS; axis++) {
    need.box.count[axis] = lat_axis_owned(&to->axes[axis], to->axes[axis].coord);
    int64_t points = lat_axis_points(&from->axes[axis]);
    need.shift[axis] = from->axes[axis].periodic ? shift[axis] % points
                                                 : lat_max(-points, lat_min(shift[axis], points));
    flips_parity ^= shift[axis] % 2 != 0;
  }
  if (from->stored) need.parity = (from->stored == LAT_EVEN) != flips_parity ? LAT_EVEN : LAT_ODD;
  return lat_add_need(moves, &need);
}
