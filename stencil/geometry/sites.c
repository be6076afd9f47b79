#include "stencil/geometry/sites.h"

int64_t lat_axis_start(const lat_axis *axis, int coord) {
  if (axis->starts) return axis->starts[coord];
  int64_t units = axis->extent / axis->multiple;
  return (units / axis->ranks * coord + lat_min(coord, units % axis->ranks)) * axis->multiple;
}

int lat_axis_owner(const lat_axis *axis, int64_t point) {
  int64_t cell = lat_min(point, axis->extent - 1);
  int low = 0, high = axis->ranks - 1;
  while (low < high) {
    int middle = low + (high - low) / 2;
    if (lat_axis_start(axis, middle + 1) > cell)
      high = middle;
    else
      low = middle + 1;
  }
  return low;
}

int64_t lat_local_cells(const lat_sites *sites) {
  int64_t cells = 1;
  for (int a = 0; a < sites->ndims; a++)
    cells *= lat_axis_cells(&sites->axes[a], sites->axes[a].coord);
  return cells;
}

int lat_rank_of(const lat_sites *sites, const int coords[]) {
  int rank = 0;
  for (int a = 0; a < sites->ndims; a++) rank = rank * sites->axes[a].ranks + coords[a];
  return rank;
}
