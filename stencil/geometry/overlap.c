/* Which owned sites can be worked on while a halo is in flight. */
#include "stencil/geometry/boxes.h"
#include "stencil/geometry/edges.h"

static void shrink(lat_box *box, int axis, int64_t low, int64_t high) {
  box->start[axis] = lat_min(low, box->count[axis]);
  box->count[axis] = lat_max(box->count[axis] - low - high, 0);
}

/* The layers that a rule reads, next to its own wall. */
static int64_t layers_read(const lat_sites *sites, const lat_edge *edge, int64_t depth) {
  int64_t layers = 0;
  for (int c = 0; depth && c < lat_distinct_edges(edge, sites); c++) {
    lat_edge_rule rule = lat_component_edge(edge, c)->rule;
    if (lat_reflects(rule)) layers = lat_max(layers, depth + lat_reflects_about_vertex(rule));
    if (rule == LAT_EDGE_NEAREST) layers = lat_max(layers, 1);
  }
  return layers;
}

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

    /* Any rule fills the ghosts at a wall: sideways, even that for the user's values does. */
    shrink(&overlap.interior, axis, low_neighbour || lat_edge_is_set(low_edge) ? low : 0,
           high_neighbour               ? reach_up
           : lat_edge_is_set(high_edge) ? high
                                        : 0);
    shrink(&overlap.writable, axis,
           lat_max(low_neighbour ? reach_up : 0, layers_read(sites, low_edge, low) - below),
           lat_max(high_neighbour ? low : 0, layers_read(sites, high_edge, high) - above));
  }
  overlap.rim_count = lat_box_difference(owned, &overlap.interior, overlap.rim);
  return overlap;
}
