/* Which owned sites can be worked on while a halo is in flight. */
#include "stencil/geometry/boxes.h"
#include "stencil/geometry/pieces.h"

static void shrink(lat_box *box, int axis, int64_t low, int64_t high) {
  box->start[axis] = lat_min(low, box->count[axis]);
  box->count[axis] = lat_max(box->count[axis] - low - high, 0);
}

/* The layers that a reflection reads, next to its own wall. */
static int64_t reflected_layers(const lat_edge *edge, int depth) {
  return lat_reflects(edge->rule) && depth ? depth + lat_reflects_about_vertex(edge->rule) : 0;
}

/* Whether the plan writes the ghosts at a wall: sideways, it does even for the user's values. */
static bool fills(const lat_edge *edge) { return edge->rule != LAT_EDGE_DEFAULT; }

lat_overlap lat_find_overlap(const lat_sites *sites, const lat_part *part) {
  lat_box owned = {0};
  for (int axis = 0; axis < LAT_MAX_DIMS; axis++)
    owned.count[axis] = lat_axis_owned(&sites->axes[axis], sites->axes[axis].coord);
  lat_overlap overlap = {.interior = owned, .writable = owned};

  for (int axis = 0; axis < sites->ndims; axis++) {
    const lat_axis *along = &sites->axes[axis];
    int64_t below = lat_axis_start(along, along->coord);
    int64_t above = lat_axis_points(along) - below - owned.count[axis];
    bool low_neighbour = along->periodic || below > 0,
         high_neighbour = along->periodic || above > 0;
    int low = part->depth_low[axis], high = part->depth_high[axis];
    const lat_edge *low_edge = &part->edge_low[axis], *high_edge = &part->edge_high[axis];
    /* A shared staggered point is one more layer of high ghosts. */
    int64_t reach_up = (int64_t)high + along->staggered;

    shrink(&overlap.interior, axis, low_neighbour || fills(low_edge) ? low : 0,
           high_neighbour     ? reach_up
           : fills(high_edge) ? high
                              : 0);
    shrink(&overlap.writable, axis,
           lat_max(low_neighbour ? reach_up : 0, reflected_layers(low_edge, low) - below),
           lat_max(high_neighbour ? low : 0, reflected_layers(high_edge, high) - above));
  }
  overlap.rim_count = lat_box_difference(owned, &overlap.interior, overlap.rim);
  return overlap;
}
