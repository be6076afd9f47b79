/* Laying out a contiguous dataset, whose values the ranks then write. */
#include "stencil/hdf5/padded.h"
#include "stencil/hdf5/place.h"
#include "stencil/hdf5/shape.h"

lat_status lat_hdf5_locate(hid_t dataset, int64_t *offset) {
  LAT_HDF5_OWN(type, H5Dget_type(dataset));
  LAT_HDF5_OWN(space, H5Dget_space(dataset));
  hsize_t bytes = (hsize_t)H5Sget_simple_extent_npoints(space) * H5Tget_size(type);
  haddr_t address = bytes ? H5Dget_offset(dataset) : 0;
  if (H5Dget_storage_size(dataset) != bytes || bytes > INT64_MAX || address > INT64_MAX - bytes)
    return LAT_FAIL(LAT_ERR_IO, "it is damaged: its values do not fill its shape");
  *offset = (int64_t)address;
  return LAT_OK;
}

static bool has_other_names(hid_t object) {
#if H5_VERSION_GE(1, 12, 0)
  H5O_info2_t about;
  return H5Oget_info3(object, &about, H5O_INFO_BASIC) < 0 || about.rc != 1;
#else
  H5O_info_t about;
  return H5Oget_info(object, &about) < 0 || about.rc != 1;
#endif
}

/* HDF5 forgets a file's free space at its close, so a dataset is overwritten where it can be. What
 * a soft link or a second name leads to must keep its values. */
static bool is_reusable(const lat_hdf5_store *store, const char *name, hid_t old, hid_t type,
                        hid_t space) {
  H5L_info_t link;
  if (H5Lget_info(store->root, name, &link, store->links) < 0 || link.type != H5L_TYPE_HARD ||
      has_other_names(old))
    return false;
  __attribute__((cleanup(lat_hdf5_drop))) hid_t old_type = H5Dget_type(old),
                                                old_space = H5Dget_space(old),
                                                layout = H5Dget_create_plist(old);
  return H5Tequal(type, old_type) > 0 && H5Sextent_equal(space, old_space) > 0 &&
         H5Pget_layout(layout) == H5D_CONTIGUOUS && !H5Pget_external_count(layout) &&
         H5Dget_storage_size(old);
}

static lat_status create(const lat_hdf5_store *store, const char *name, hid_t type, hid_t space) {
  LAT_HDF5_OWN(naming, H5Pcreate(H5P_LINK_CREATE));
  LAT_HDF5_TRY(H5Pset_create_intermediate_group(naming, true));
  LAT_HDF5_TRY(H5Pset_char_encoding(naming, H5T_CSET_UTF8));
  LAT_HDF5_OWN(layout, H5Pcreate(H5P_DATASET_CREATE));
  LAT_HDF5_TRY(H5Pset_alloc_time(layout, H5D_ALLOC_TIME_EARLY));
  LAT_HDF5_TRY(H5Pset_fill_time(layout, H5D_FILL_TIME_NEVER));
  /* By default more than 8 attributes get a heap, which loses space each time they are renewed. */
  LAT_HDF5_TRY(H5Pset_attr_phase_change(layout, 256, 192));
  LAT_HDF5_OWN(dataset, H5Dcreate2(store->root, name, type, space, naming, layout, store->links));
  return LAT_OK;
}

/* Leaves a dataset without attributes under the name. */
static lat_status renew(const lat_hdf5_store *store, const lat_hdf5_request *request, hid_t type,
                        hid_t space) {
  const char *name = request->object;
  __attribute__((cleanup(lat_hdf5_drop))) hid_t old = H5Oopen(store->root, name, store->links);
  if (old >= 0) { /* if the name is unusable, creating it says why */
    LAT_REQUIRE(H5Iget_type(old) == H5I_DATASET, "a group or a type has that name");
    if (is_reusable(store, name, old, type, space)) return lat_hdf5_clear_attributes(old);
    lat_hdf5_drop(&old);
    old = -1;
    LAT_HDF5_TRY(H5Ldelete(store->root, name, store->links));
  }
  LAT_TRY(create(store, name, type, space));
  return lat_padded_follow(store, name, request->field->desc.components == LAT_PADDED_COMPONENTS);
}

lat_status lat_hdf5_create_dataset(const lat_hdf5_store *store, lat_hdf5_request *request) {
  const lat_stored_field *field = request->field;
  lat_shape wanted = lat_shape_of(field);
  LAT_HDF5_OWN(space, H5Screate_simple(wanted.rank, wanted.lengths, NULL));
  LAT_HDF5_OWN(type, lat_hdf5_type(field->part.type, field->part.order));
  LAT_TRY(renew(store, request, type, space));
  LAT_HDF5_OWN(dataset, H5Dopen2(store->root, request->object, store->links));
  LAT_TRY(lat_place_write(dataset, field));
  return lat_hdf5_locate(dataset, &request->found.offset);
}
