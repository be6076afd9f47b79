/* Who owns which sites. Nothing in this folder calls MPI or loops over all ranks. */
#ifndef LAT_SITES_H
#define LAT_SITES_H

#include <latcomm/field.h>

/** How one axis is cut. */
typedef struct {
  int64_t extent; /* cells */
  int ranks, coord;
  bool periodic, staggered;
  int64_t multiple;
  const int64_t *starts; /* ranks + 1 of them; NULL: as even as can be */
} lat_axis;

/** The first cell of the ranks at `coord`, which may be one past the last. */
int64_t lat_axis_start(const lat_axis *axis, int coord);

/** The coordinate that owns a point inside the lattice. */
int lat_axis_owner(const lat_axis *axis, int64_t point);

static inline int64_t lat_axis_cells(const lat_axis *axis, int coord) {
  return lat_axis_start(axis, coord + 1) - lat_axis_start(axis, coord);
}

static inline int64_t lat_axis_points(const lat_axis *axis) {
  return axis->extent + (axis->staggered && !axis->periodic);
}

/** The points that `coord` owns. */
static inline int64_t lat_axis_owned(const lat_axis *axis, int coord) {
  int64_t cells = lat_axis_cells(axis, coord);
  bool last = cells > 0 && lat_axis_start(axis, coord + 1) == axis->extent;
  return cells + (last ? lat_axis_points(axis) - axis->extent : 0);
}

/** The points between this rank's ghosts: those it owns, and a staggered one that it shares. */
static inline int64_t lat_axis_held(const lat_axis *axis) {
  return lat_axis_cells(axis, axis->coord) + axis->staggered;
}

/** The sites of a domain or a field, as one rank sees them. */
typedef struct {
  int ndims;
  lat_axis axes[LAT_MAX_DIMS]; /* those past `ndims` have one site and one rank */
  int components;
  lat_parity stored;
} lat_sites;

int64_t lat_local_cells(const lat_sites *sites);

/** The rank at some coordinates, as MPI_Cart numbers them. */
int lat_rank_of(const lat_sites *sites, const int coords[]);

static inline int64_t lat_floor_divide(int64_t value, int64_t divisor) {
  return value / divisor - (value % divisor < 0);
}

static inline int64_t lat_wrap(int64_t value, int64_t period) {
  return value % period + (value % period < 0 ? period : 0);
}

static inline int64_t lat_min(int64_t a, int64_t b) { return a < b ? a : b; }
static inline int64_t lat_max(int64_t a, int64_t b) { return a > b ? a : b; }

#endif
