/* The datasets of a file that XDMF can show: real or integer, on a box of up to three axes. */
#ifndef LAT_HDF5_OUTLINE_H
#define LAT_HDF5_OUTLINE_H

#include "stencil/hdf5/store.h"

enum { LAT_SHOWN_AXES = 3 };

/** Which points of a field. Zero past `axes`, and without padding, so that memcmp compares two. */
typedef struct {
  int64_t axes;
  int64_t start[LAT_SHOWN_AXES], step[LAT_SHOWN_AXES], count[LAT_SHOWN_AXES];
  int64_t staggered[LAT_SHOWN_AXES];
} lat_points;

typedef struct {
  char *path;       /* from the root, without the first slash */
  const char *name; /* its last part */
  bool is_timed;
  double time;
  lat_points points;
  int64_t components;
  lat_type type;
} lat_shown;

/** Start it zeroed. */
typedef struct {
  lat_shown *items;
  size_t count;
} lat_outline;

/** Sorted by time, those without one first, and then by mesh. Free it even after a failure. */
lat_status lat_outline_read(const lat_hdf5_store *store, lat_outline *outline);
void lat_outline_free(lat_outline *outline);

/* 0 if the two have the same time; and also the same group and points. */
int lat_compare_times(const lat_shown *a, const lat_shown *b);
int lat_compare_meshes(const lat_shown *a, const lat_shown *b);

/** Where the points lie along an axis, by the attributes of the file. */
lat_status lat_outline_positions(const lat_hdf5_store *store, const lat_points *points, int axis,
                                 double positions[]);

#endif
