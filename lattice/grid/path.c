/* The path along which `reorder` lays the nodes. A rank finds its place from its own step alone. */
#include "lattice/grid/layout.h"

#include <math.h>

/* Shares the nodes out so that each is as near a cube as whole strips allow. The axis with the most
 * ranks comes last, and the strips run along it, since there the cuts need not come out even. */
static void cut_for_unequal_nodes(const lat_grid_desc *desc, int node_count, lat_path *path) {
  bool done[LAT_MAX_DIMS] = {false};
  double volume_per_node = 1.0 / node_count;
  for (int axis = 0; axis < path->ndims; axis++) volume_per_node *= lat_guiding_extent(desc, axis);
  for (int left = path->ndims; left > 0; left--) {
    int axis = 0;
    for (int i = 1; i < path->ndims; i++)
      if (!done[i] && (done[axis] || path->ranks[i] < path->ranks[axis])) axis = i;
    double extent = lat_guiding_extent(desc, axis), side = pow(volume_per_node, 1.0 / left);
    path->strips[axis] = (int)fmin(fmax(round(extent / side), 1), path->ranks[axis]);
    volume_per_node /= extent / path->strips[axis];
    path->long_axis = axis;
    done[axis] = true;
  }
}

lat_path lat_plan_path(const lat_grid_desc *desc, const int node_block[], int node_count) {
  lat_path path = {.ndims = desc->ndims, .size = 1};
  for (int axis = 0; axis < path.ndims; axis++) {
    path.ranks[axis] = desc->ranks[axis];
    path.size *= desc->ranks[axis];
    path.strips[axis] = node_block[0] ? desc->ranks[axis] / node_block[axis] : 1;
  }
  if (!node_block[0]) cut_for_unequal_nodes(desc, node_count, &path);
  path.strips[path.long_axis] = 1;
  return path;
}

int lat_path_rank(const lat_path *path, int step) {
  int start[LAT_MAX_DIMS], width[LAT_MAX_DIMS], volume = path->size;
  bool backwards = false;
  for (int axis = 0; axis < path->ndims; axis++) {
    if (axis == path->long_axis) continue;
    int64_t ranks = path->ranks[axis], strips = path->strips[axis];
    int layer_volume = volume / path->ranks[axis];
    int64_t layer = backwards ? ranks - 1 - step / layer_volume : step / layer_volume;
    int64_t strip = ((layer + 1) * strips - 1) / ranks;
    start[axis] = (int)(strip * ranks / strips);
    width[axis] = (int)((strip + 1) * ranks / strips) - start[axis];
    step -= (backwards ? (int)ranks - start[axis] - width[axis] : start[axis]) * layer_volume;
    volume = width[axis] * layer_volume;
    backwards ^= strip % 2;
  }

  int length = path->ranks[path->long_axis], along = step / (volume / length);
  start[path->long_axis] = backwards ? length - 1 - along : along;
  width[path->long_axis] = 1;
  int rank = 0;
  for (int axis = path->ndims - 1, stride = 1; axis >= 0; stride *= path->ranks[axis--]) {
    rank += (start[axis] + step % width[axis]) * stride;
    step /= width[axis];
  }
  return rank;
}
