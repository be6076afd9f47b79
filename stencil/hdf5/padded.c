#include "stencil/hdf5/padded.h"

#include <stdlib.h>

typedef struct {
  char *view;   /* its path */
  char *source; /* the dataset's, as a mapping spells it: % would start a pattern */
} names;        /* both in the allocation of the first */

static lat_status make_names(const char *path, names *made) {
  size_t length = strlen(path);
  made->view = malloc(sizeof LAT_PADDED_GROUP + 3 * length + 1);
  if (!made->view) return LAT_OUT_OF_MEMORY("a dataset's name");
  char *at = made->source = stpcpy(stpcpy(made->view, LAT_PADDED_GROUP), path) + 1;
  for (; *path; path++) {
    if (*path == '%') *at++ = '%';
    *at++ = *path;
  }
  *at = '\0';
  return LAT_OK;
}

static lat_status create_view(const lat_hdf5_store *store, const char *path, const names *named) {
  LAT_HDF5_OWN(dataset, H5Dopen2(store->root, path, store->links));
  LAT_HDF5_OWN(type, H5Dget_type(dataset));
  LAT_HDF5_OWN(pairs, H5Dget_space(dataset));
  hsize_t lengths[H5S_MAX_RANK], corner[H5S_MAX_RANK] = {0};
  int rank = H5Sget_simple_extent_dims(pairs, lengths, NULL);
  if (rank < 1) return lat_hdf5_failure();
  lengths[rank - 1] = 3;
  LAT_HDF5_OWN(triples, H5Screate_simple(rank, lengths, NULL));
  lengths[rank - 1] = LAT_PADDED_COMPONENTS;
  LAT_HDF5_TRY(H5Sselect_hyperslab(triples, H5S_SELECT_SET, corner, NULL, lengths, NULL));
  LAT_HDF5_OWN(layout, H5Pcreate(H5P_DATASET_CREATE));
  LAT_HDF5_TRY(H5Pset_fill_value(layout, H5T_NATIVE_INT, &(int){0}));
  LAT_HDF5_TRY(H5Pset_virtual(layout, triples, ".", named->source, pairs));
  LAT_HDF5_OWN(naming, H5Pcreate(H5P_LINK_CREATE));
  LAT_HDF5_TRY(H5Pset_create_intermediate_group(naming, true));
  LAT_HDF5_OWN(view,
               H5Dcreate2(store->root, named->view, type, triples, naming, layout, store->links));
  return LAT_OK;
}

static lat_status renew(const lat_hdf5_store *store, const char *path, bool if_old, bool if_new) {
  names named;
  LAT_TRY(make_names(path, &named));
  /* This fails if a group on the way is missing, which means the same here. */
  bool is_old = H5Lexists(store->root, named.view, store->links) > 0;
  lat_status status = LAT_OK;
  if (is_old && H5Ldelete(store->root, named.view, store->links) < 0)
    status = lat_hdf5_failure();
  else if (is_old ? if_old : if_new)
    status = create_view(store, path, &named);
  free(named.view);
  return status;
}

lat_status lat_padded_create(const lat_hdf5_store *store, const char *path) {
  return renew(store, path, true, true);
}

lat_status lat_padded_follow(const lat_hdf5_store *store, const char *path, bool holds_pairs) {
  return renew(store, path, holds_pairs, false);
}
