/* The two ways in which codes exchange a halo by hand. */
#ifndef LATBENCH_HALO_PATTERNS_H
#define LATBENCH_HALO_PATTERNS_H

#include "peers/pattern.h"
#include "stencil/halo_case.h"

typedef struct {
  const halo_case *shape;
  const lat_grid *grid;
  const array *blocks;
  int block_count;
} halo_arrays;

/** Every face, edge and corner at once, straight from its owner. */
pattern *halo_direct_pattern(workload *work, const halo_arrays *on);

/** One step of the exchange that goes axis by axis. Faces take the ghosts of earlier axes along,
 *  which fills the corners, and makes those of the slowest axis whole planes. */
pattern *halo_axis_pattern(workload *work, const halo_arrays *on, int axis);

/** Whether going axis by axis is right for the case, and could be the faster way. */
bool halo_suits_axes(const halo_case *shape);

#endif
