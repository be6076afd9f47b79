/* The shape of the dataset that holds a field's region. */
#ifndef LAT_HDF5_SHAPE_H
#define LAT_HDF5_SHAPE_H

#include "stencil/hdf5/store.h"

typedef struct {
  int rank;
  hsize_t lengths[H5S_MAX_RANK];
} lat_shape;

/** The sites of one parity are no box, so they lie along one axis. */
static inline int lat_site_axes(const lat_stored_field *field) {
  return field->desc.parity == LAT_BOTH_PARITIES ? field->ndims : 1;
}

/** The axes of sites, last first, and then the components if there are several. */
static inline lat_shape lat_shape_of(const lat_stored_field *field) {
  lat_shape made = {0};
  for (int axis = lat_site_axes(field) - 1; axis >= 0; axis--)
    made.lengths[made.rank++] =
        (hsize_t)(field->desc.parity ? lat_stored_sites(field, &field->whole)
                                     : field->whole.count[axis]);
  if (field->desc.components > 1) made.lengths[made.rank++] = (hsize_t)field->desc.components;
  return made;
}

#endif
