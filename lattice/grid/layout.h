/* The geometry of rank grids and of the nodes in them: pure functions. */
#ifndef LAT_LAYOUT_H
#define LAT_LAYOUT_H

#include <latcomm/layout.h>

/** What a face site costs if it leaves its node, beside one that stays: about the ratio of a node's
 *  copying speed to its network's. */
#define LAT_OFF_NODE_WEIGHT 8

static inline int64_t lat_gcd(int64_t a, int64_t b) { return b ? lat_gcd(b, a % b) : a; }

/** Checks the lattice and the ranks of a description, and tidies the axes past `ndims`. */
lat_status lat_resolve_geometry(const lat_grid_desc *given, lat_grid_desc *desc);

/** Whether any grid of `size` ranks suits `ranks` and `multiple`; if not, why. */
lat_status lat_check_fit(const lat_grid_desc *desc, int size);

/** Whether `ranks` and `multiple` allow so many ranks along the axis. */
bool lat_axis_allows(const lat_grid_desc *desc, int axis, int ranks);

/** The extent, or what stands for one that is not given. */
double lat_guiding_extent(const lat_grid_desc *desc, int axis);

/** The planes between `parts` parts of an axis. */
static inline double lat_cuts(const lat_grid_desc *desc, int axis, double parts) {
  return parts <= 1 ? 0 : desc->periodic[axis] ? parts : parts - 1;
}

/** A path through a rank grid on which any node's worth of consecutive steps is compact. The grid
 *  is cut into strips as wide as a node, and the path runs up one strip and down the next. */
typedef struct {
  int ndims, size;
  int ranks[LAT_MAX_DIMS];
  int strips[LAT_MAX_DIMS]; /* side by side along each axis but `long_axis` */
  int long_axis;
} lat_path;

/** `desc` has its ranks filled in. `node_block` is a lat_layout's; if it is not 0, each node's
 *  stretch of the path is exactly such a block. */
lat_path lat_plan_path(const lat_grid_desc *desc, const int node_block[], int node_count);

/** The grid rank at a step of the path. Step 0 is rank 0. */
int lat_path_rank(const lat_path *path, int step);

#endif
