/* Laying out and finding contiguous datasets, whose values the ranks then move. */
#include "stencil/hdf5/padded.h"
#include "stencil/hdf5/place.h"

typedef struct {
  int rank;
  hsize_t lengths[H5S_MAX_RANK];
} shape;

/* The sites of one parity are no box, so they lie along one axis. */
static shape shape_of(const lat_stored_field *field) {
  shape made = {0};
  if (field->desc.parity != LAT_BOTH_PARITIES)
    made.lengths[made.rank++] = (hsize_t)lat_stored_sites(field, &field->whole);
  else
    for (int axis = field->ndims - 1; axis >= 0; axis--)
      made.lengths[made.rank++] = (hsize_t)field->whole.count[axis];
  if (field->desc.components > 1) made.lengths[made.rank++] = (hsize_t)field->desc.components;
  return made;
}

static lat_status locate_values(hid_t dataset, hsize_t bytes, lat_hdf5_request *request) {
  if (!bytes) return LAT_OK;
  haddr_t offset = H5Dget_offset(dataset);
  hsize_t stored = H5Dget_storage_size(dataset);
  if (!stored) return LAT_FAIL(LAT_ERR_IO, "its values were never written");
  if (stored != bytes || offset > INT64_MAX)
    return LAT_FAIL(LAT_ERR_IO, "it is damaged: its values do not fill its shape");
  request->found.offset = (int64_t)offset;
  return LAT_OK;
}

static lat_status remove_old(const lat_hdf5_store *store, const char *name) {
  hid_t old = H5Oopen(store->root, name, store->links);
  if (old < 0) return LAT_OK; /* if the name is unusable, creating it says why */
  bool is_dataset = H5Iget_type(old) == H5I_DATASET;
  lat_hdf5_drop(&old);
  LAT_REQUIRE(is_dataset, "a group or a type has that name");
  LAT_HDF5_TRY(H5Ldelete(store->root, name, store->links));
  return LAT_OK;
}

lat_status lat_hdf5_create_dataset(const lat_hdf5_store *store, lat_hdf5_request *request) {
  const lat_stored_field *field = request->field;
  LAT_TRY(remove_old(store, request->object));
  shape wanted = shape_of(field);
  LAT_HDF5_OWN(space, H5Screate_simple(wanted.rank, wanted.lengths, NULL));
  LAT_HDF5_OWN(type, lat_hdf5_type(field->part.type, field->part.order));
  LAT_HDF5_OWN(naming, H5Pcreate(H5P_LINK_CREATE));
  LAT_HDF5_TRY(H5Pset_create_intermediate_group(naming, true));
  LAT_HDF5_TRY(H5Pset_char_encoding(naming, H5T_CSET_UTF8));
  LAT_HDF5_OWN(layout, H5Pcreate(H5P_DATASET_CREATE));
  LAT_HDF5_TRY(H5Pset_alloc_time(layout, H5D_ALLOC_TIME_EARLY));
  LAT_HDF5_TRY(H5Pset_fill_time(layout, H5D_FILL_TIME_NEVER));
  LAT_HDF5_OWN(dataset,
               H5Dcreate2(store->root, request->object, type, space, naming, layout, store->links));
  LAT_TRY(lat_place_write(dataset, field));
  LAT_TRY(
      lat_padded_follow(store, request->object, field->desc.components == LAT_PADDED_COMPONENTS));
  return locate_values(dataset, (hsize_t)lat_stored_sites(field, &field->whole) * field->site_bytes,
                       request);
}

static lat_status check_storage(hid_t dataset) {
  LAT_HDF5_OWN(layout, H5Dget_create_plist(dataset));
  H5D_layout_t kind = H5Pget_layout(layout);
  if (H5Pget_external_count(layout) > 0 || kind == H5D_VIRTUAL)
    return LAT_FAIL(LAT_ERR_IO, "it is %s: its values lie in other files",
                    kind == H5D_VIRTUAL ? "virtual" : "external");
  if (kind == H5D_CONTIGUOUS) return LAT_OK;
  const char *name = kind == H5D_COMPACT ? "compact" : "chunked";
  return LAT_FAIL(LAT_ERR_IO, "it is %s%s, but must be contiguous, as after h5repack -l CONTI",
                  name, H5Pget_nfilters(layout) > 0 ? " and compressed or filtered" : "");
}

static lat_status match_type(hid_t dataset, lat_hdf5_request *request) {
  static const char *const names[] = {"another type", "float64", "float32", "complex128",
                                      "complex64",    "int32",   "int64",   "uint32",
                                      "uint64",       "uint8"};
  LAT_HDF5_OWN(datatype, H5Dget_type(dataset));
  lat_type own = request->field->desc.type;
  lat_type found = request->found.type = lat_hdf5_recognise(datatype, &request->found.order);
  if (lat_can_store_as(own, found)) return LAT_OK;
  return LAT_FAIL(LAT_ERR_IO, "it holds %s, but the field holds %s", names[found], names[own]);
}

static shape squeezed(shape all) {
  shape kept = {0};
  for (int i = 0; i < all.rank; i++)
    if (all.lengths[i] != 1) kept.lengths[kept.rank++] = all.lengths[i];
  return kept;
}

static const char *spell(const shape *lengths, char text[LAT_LIST_BYTES]) {
  int64_t values[H5S_MAX_RANK] = {0};
  for (int i = 0; i < lengths->rank; i++) values[i] = (int64_t)lengths->lengths[i];
  return lat_spell_list(values, lengths->rank, text);
}

static lat_status match_shape(hid_t dataset, const lat_stored_field *field) {
  LAT_HDF5_OWN(space, H5Dget_space(dataset));
  shape wanted = shape_of(field), found = {0};
  LAT_HDF5_TRY(found.rank = H5Sget_simple_extent_dims(space, found.lengths, NULL));
  shape a = squeezed(wanted), b = squeezed(found);
  if (a.rank == b.rank && !memcmp(a.lengths, b.lengths, sizeof a.lengths)) return LAT_OK;
  char texts[2][LAT_LIST_BYTES];
  return LAT_FAIL(LAT_ERR_IO, "its shape is (%s), but that of the region, last axis first, is (%s)",
                  spell(&found, texts[0]), spell(&wanted, texts[1]));
}

lat_status lat_hdf5_find_dataset(const lat_hdf5_store *store, lat_hdf5_request *request) {
  const lat_stored_field *field = request->field;
  LAT_HDF5_OWN(dataset, H5Dopen2(store->root, request->object, store->links));
  LAT_TRY(check_storage(dataset));
  lat_place place;
  LAT_TRY(lat_place_read(dataset, &place));
  LAT_TRY(match_type(dataset, request));
  LAT_TRY(lat_place_match(&place, field));
  LAT_TRY(match_shape(dataset, field));
  hsize_t elements = (hsize_t)lat_stored_sites(field, &field->whole) * field->desc.components;
  return locate_values(dataset, elements * lat_type_size(request->found.type), request);
}
