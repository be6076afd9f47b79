/* ParaView's XDMF 3 readers take only triples as vectors. So XDMF shows them a dataset of pairs
 * through a padded view: a virtual dataset, which stores no values, whose third component is 0. */
#ifndef LAT_HDF5_PADDED_H
#define LAT_HDF5_PADDED_H

#include "stencil/hdf5/store.h"

/** A view's path is this and then its dataset's. */
#define LAT_PADDED_GROUP "/latcomm_vectors/"

/** Of the datasets that have views. */
enum { LAT_PADDED_COMPONENTS = 2 };

/** Makes the view of the dataset `path`, whose last axis has length 2, in place of any old one. */
lat_status lat_padded_create(const lat_hdf5_store *store, const char *path);

/** For a dataset that has been replaced: if it had a view, renews it or else removes it. */
lat_status lat_padded_follow(const lat_hdf5_store *store, const char *path, bool holds_pairs);

#endif
