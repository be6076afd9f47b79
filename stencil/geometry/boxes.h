/* Boxes as sets of sites. */
#ifndef LAT_BOXES_H
#define LAT_BOXES_H

#include "stencil/geometry/sites.h"

static inline bool lat_box_is_empty(const lat_box *box) {
  for (int axis = 0; axis < LAT_MAX_DIMS; axis++)
    if (box->count[axis] <= 0) return true;
  return false;
}

static inline lat_box lat_box_intersection(const lat_box *a, const lat_box *b) {
  lat_box both;
  for (int axis = 0; axis < LAT_MAX_DIMS; axis++) {
    int64_t end = lat_min(a->start[axis] + a->count[axis], b->start[axis] + b->count[axis]);
    both.start[axis] = lat_max(a->start[axis], b->start[axis]);
    both.count[axis] = lat_max(end - both.start[axis], 0);
  }
  return both;
}

/** The sites of `box` outside `hole`, as disjoint boxes with long rows. Gives how many. */
static inline int lat_box_difference(lat_box box, const lat_box *hole,
                                     lat_box rest[2 * LAT_MAX_DIMS]) {
  lat_box inner = lat_box_intersection(&box, hole);
  if (lat_box_is_empty(&inner)) {
    rest[0] = box;
    return !lat_box_is_empty(&box);
  }
  int count = 0;
  for (int axis = LAT_MAX_DIMS - 1; axis >= 0; axis--) {
    lat_box below = box, above = box;
    below.count[axis] = inner.start[axis] - box.start[axis];
    above.start[axis] = inner.start[axis] + inner.count[axis];
    above.count[axis] -= below.count[axis] + inner.count[axis];
    if (below.count[axis]) rest[count++] = below;
    if (above.count[axis]) rest[count++] = above;
    box.start[axis] = inner.start[axis];
    box.count[axis] = inner.count[axis];
  }
  return count;
}

#endif
