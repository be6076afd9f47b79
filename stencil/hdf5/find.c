/* Finding a dataset, checking that it suits a field, and telling how its values can be read. */
#include "stencil/hdf5/place.h"
#include "stencil/hdf5/shape.h"

#include <inttypes.h>

/* HDF5 keeps some KiB for each chunk that one read touches. */
enum { CHUNKS_IN_A_FETCH = 256 };

/* Other programs may keep the two parts of a complex number along a last axis. */
static bool may_have_axis_of_parts(hid_t dataset, const lat_place *place) {
  __attribute__((cleanup(lat_hdf5_drop))) hid_t space = H5Dget_space(dataset);
  hsize_t lengths[H5S_MAX_RANK];
  int rank = H5Sget_simple_extent_dims(space, lengths, NULL);
  return !place->axes && rank > 0 && lengths[rank - 1] == 2;
}

static lat_status match_type(hid_t dataset, const lat_place *place, lat_hdf5_request *request,
                             lat_hdf5_element *element) {
  LAT_HDF5_OWN(datatype, H5Dget_type(dataset));
  LAT_TRY(lat_hdf5_recognise(datatype, element));
  lat_type own = request->field->desc.type, found = element->type;
  if (lat_is_complex(own) && (found == LAT_F64 || found == LAT_F32) &&
      may_have_axis_of_parts(dataset, place))
    found = found == LAT_F64 ? LAT_COMPLEX_F64 : LAT_COMPLEX_F32;
  request->found.type = found;
  if (lat_can_store_as(own, found)) return LAT_OK;
  LAT_HDF5_OWN(wanted, lat_hdf5_type(own, LAT_NATIVE_ENDIAN));
  return LAT_FAIL(LAT_ERR_IO, "it holds %s, but the field holds %s", LAT_HDF5_SPELL(datatype),
                  LAT_HDF5_SPELL(wanted));
}

static const char *spell(const lat_shape *shape, char text[LAT_LIST_BYTES]) {
  int64_t values[H5S_MAX_RANK] = {0};
  for (int i = 0; i < shape->rank; i++) values[i] = (int64_t)shape->lengths[i];
  return lat_spell_list(values, shape->rank, text);
}

/* Pairs the dataset's axes from `first` on with those wanted, leaving out any of length 1. */
static bool pair_axes(const lat_shape *found, int first, const lat_shape *wanted, int site_axes,
                      int field_axis[]) {
  int next = 0;
  for (int i = 0; i < found->rank; i++) {
    field_axis[i] = -1;
    if (i < first || found->lengths[i] == 1) continue;
    while (next < wanted->rank && wanted->lengths[next] == 1) next++;
    if (next == wanted->rank || wanted->lengths[next] != found->lengths[i]) return false;
    if (next++ < site_axes) field_axis[i] = site_axes - next;
  }
  while (next < wanted->rank && wanted->lengths[next] == 1) next++;
  return next == wanted->rank;
}

static lat_status pick_record(lat_hdf5_source *source, int64_t record) {
  int64_t records = source->rank ? (int64_t)source->count[0] : 0;
  if (record < -records || record >= records)
    return LAT_FAIL(LAT_ERR_IO, "it has %" PRId64 " records, so there is no record %" PRId64,
                    records, record);
  source->start[0] = (hsize_t)(record < 0 ? record + records : record);
  source->count[0] = 1;
  return LAT_OK;
}

static lat_status match_shape(lat_hdf5_source *source, const lat_hdf5_request *request,
                              bool has_axis_of_parts) {
  LAT_HDF5_OWN(space, H5Dget_space(source->dataset));
  if (H5Sget_simple_extent_type(space) == H5S_NULL) return LAT_FAIL(LAT_ERR_IO, "it is empty");
  lat_shape wanted = lat_shape_of(request->field), found = {0};
  if (has_axis_of_parts) wanted.lengths[wanted.rank++] = 2;
  LAT_HDF5_TRY(source->rank = found.rank = H5Sget_simple_extent_dims(space, found.lengths, NULL));
  memcpy(source->count, found.lengths, sizeof source->count);
  int site_axes = lat_site_axes(request->field);
  if (pair_axes(&found, request->has_record, &wanted, site_axes, source->field_axis))
    return request->has_record ? pick_record(source, request->record) : LAT_OK;

  const char *remark = "";
  if (request->has_record)
    remark = "; the dataset needs one more axis before those, for its records";
  else if (pair_axes(&found, 1, &wanted, site_axes, source->field_axis))
    remark = "; if its first axis is time, read one record of it";
  else if (has_axis_of_parts)
    remark = ", counting the real and the imaginary part";
  char texts[2][LAT_LIST_BYTES];
  return LAT_FAIL(LAT_ERR_IO,
                  "its shape is (%s), but that of the region, last axis first, is (%s)%s",
                  spell(&found, texts[0]), spell(&wanted, texts[1]), remark);
}

static lat_status check_filters(hid_t layout) {
  for (int i = 0; i < H5Pget_nfilters(layout); i++) {
    char name[64] = "";
    H5Z_filter_t filter =
        H5Pget_filter2(layout, (unsigned)i, NULL, &(size_t){0}, NULL, sizeof name, name, NULL);
    LAT_HDF5_TRY(filter);
    if (H5Zfilter_avail(filter) <= 0)
      return LAT_FAIL(LAT_ERR_IO,
                      "it needs the filter %d (%s), which this HDF5 lacks: set HDF5_PLUGIN_PATH to "
                      "the folder of its plugin",
                      filter, name);
  }
  return LAT_OK;
}

/* HDF5 decodes a filtered chunk whole, and would read an unfiltered one number by number if it
 * holds only some of a site's components. Its cache must then keep all the chunks of one site, from
 * one fetch to the next. Other chunks it reads in parts. */
static lat_status tile_by_chunks(const lat_hdf5_store *store, lat_hdf5_source *source, hid_t layout,
                                 lat_hdf5_request *request) {
  lat_tiling *tiling = &request->found.tiling;
  hsize_t chunk[H5S_MAX_RANK];
  LAT_HDF5_TRY(H5Pget_chunk(layout, H5S_MAX_RANK, chunk));
  LAT_HDF5_OWN(datatype, H5Dget_type(source->dataset));
  size_t bytes = H5Tget_size(datatype), in_a_site = 1;
  int64_t sites = 1;
  for (int i = 0; i < source->rank; i++) {
    bytes *= chunk[i];
    if (source->field_axis[i] < 0)
      in_a_site *= (source->count[i] + chunk[i] - 1) / chunk[i];
    else
      sites *= tiling->grain[source->field_axis[i]] =
          (int64_t)(chunk[i] < source->count[i] ? chunk[i] : source->count[i]);
  }
  tiling->most_sites = sites * (int64_t)((CHUNKS_IN_A_FETCH + in_a_site - 1) / in_a_site);
  if (in_a_site == 1 && !H5Pget_nfilters(layout)) return LAT_OK;
  LAT_HDF5_OWN(access, H5Pcopy(store->links));
  LAT_HDF5_TRY(H5Pset_chunk_cache(access, 2 * in_a_site + 1, bytes * in_a_site, 1));
  lat_hdf5_drop(&source->dataset); /* the cache is set by a dataset's first opening */
  LAT_HDF5_TRY(source->dataset = H5Dopen2(store->root, request->object, access));
  return LAT_OK;
}

/* HDF5 gives fill values in place of a file that it cannot open, and reports nothing. It opens each
 * at the first read that needs it, and keeps it open. */
static lat_status open_mapped_file(lat_hdf5_store *store, hid_t layout, size_t mapping) {
  const lat_hdf5_source *source = &store->source;
  hsize_t first[H5S_MAX_RANK], last[H5S_MAX_RANK], single[H5S_MAX_RANK];
  LAT_HDF5_OWN(mapped, H5Pget_virtual_vspace(layout, mapping));
  LAT_HDF5_OWN(space, H5Dget_space(source->dataset));
  if (!source->rank || H5Sget_select_bounds(mapped, first, last) < 0) return LAT_OK; /* no box */
  for (int i = 0; i < source->rank; i++) {
    if (last[i] < source->start[i] || first[i] >= source->start[i] + source->count[i])
      return LAT_OK;
    single[i] = 1;
  }
  LAT_HDF5_OWN(room, H5Screate_simple(source->rank, single, NULL));
  LAT_HDF5_TRY(H5Sselect_hyperslab(space, H5S_SELECT_SET, first, NULL, single, NULL));
  store->disk.open_has_failed = false;
  LAT_HDF5_TRY(H5Dread(source->dataset, source->type, room, space, H5P_DEFAULT, (double[2]){0}));
  if (!store->disk.open_has_failed) return LAT_OK;
  char name[256] = "";
  H5Pget_virtual_filename(layout, mapping, name, sizeof name);
  return LAT_FAIL(LAT_ERR_IO,
                  "it is virtual, and HDF5 cannot open \"%s\", which holds a part of it", name);
}

static lat_status check_values_exist(lat_hdf5_store *store, hid_t layout) {
  if (H5Pget_layout(layout) != H5D_VIRTUAL)
    return H5Dget_storage_size(store->source.dataset)
               ? LAT_OK
               : LAT_FAIL(LAT_ERR_IO, "its values were never written");
  size_t mappings = 0;
  LAT_HDF5_TRY(H5Pget_virtual_count(layout, &mappings));
  for (size_t i = 0; i < mappings; i++) LAT_TRY(open_mapped_file(store, layout, i));
  return LAT_OK;
}

static lat_status locate_record(const lat_hdf5_source *source, lat_hdf5_request *request) {
  const lat_stored_field *field = request->field;
  LAT_TRY(lat_hdf5_locate(source->dataset, &request->found.offset));
  request->found.offset += (int64_t)source->start[0] * lat_stored_sites(field, &field->whole) *
                           field->desc.components * (int64_t)lat_type_size(request->found.type);
  return LAT_OK;
}

static lat_status choose_method(lat_hdf5_store *store, lat_hdf5_request *request,
                                const lat_hdf5_element *element) {
  lat_hdf5_source *source = &store->source;
  LAT_HDF5_OWN(layout, H5Dget_create_plist(source->dataset));
  LAT_TRY(check_filters(layout));
  if (request->call == LAT_READ_DATASET) LAT_TRY(check_values_exist(store, layout));
  H5D_layout_t kind = H5Pget_layout(layout);
  bool is_elsewhere =
      store->has_followed_link || kind == H5D_VIRTUAL || H5Pget_external_count(layout) > 0;
  if (kind == H5D_CONTIGUOUS && element->is_packed && !is_elsewhere) {
    request->found.order = element->order;
    return locate_record(source, request);
  }

  /* Only the boss knows what it has written, and which other files its working folder leads to. */
  request->found.needs_fetching = true;
  lat_tiling *tiling = &request->found.tiling;
  *tiling = (lat_tiling){.most_sites = INT64_MAX,
                         .boss_alone = is_elsewhere || store->disk.file->mode != LAT_FILE_READ};
  for (int axis = 0; axis < LAT_MAX_DIMS; axis++) tiling->grain[axis] = 1;
  return kind == H5D_CHUNKED ? tile_by_chunks(store, source, layout, request) : LAT_OK;
}

static lat_status open_source(lat_hdf5_store *store, lat_hdf5_request *request) {
  lat_hdf5_source *source = &store->source;
  lat_hdf5_element element = {0};
  store->has_followed_link = false;
  LAT_HDF5_TRY(source->dataset = H5Dopen2(store->root, request->object, store->links));
  lat_place place;
  LAT_TRY(lat_place_read(source->dataset, &place));
  /* A record of one of latcomm's datasets is a layer of its last axis. */
  if (request->has_record && place.axes && !place.parity) place.count[place.axes - 1] = 1;
  LAT_TRY(match_type(source->dataset, &place, request, &element));
  LAT_TRY(lat_place_match(&place, request->field));
  LAT_TRY(match_shape(source, request, request->found.type != element.type));
  if (!lat_stored_sites(request->field, &request->field->whole)) return LAT_OK;
  LAT_HDF5_OWN(datatype, H5Dget_type(source->dataset));
  LAT_HDF5_TRY(source->type = lat_hdf5_type_to_read(datatype, &element, element.type));
  return choose_method(store, request, &element);
}

lat_status lat_hdf5_find_dataset(lat_hdf5_store *store, lat_hdf5_request *request) {
  lat_hdf5_close_source(store);
  lat_status status = open_source(store, request);
  if (status != LAT_OK || !request->found.needs_fetching) lat_hdf5_close_source(store);
  return status;
}

void lat_hdf5_close_source(lat_hdf5_store *store) {
  lat_hdf5_drop(&store->source.dataset);
  lat_hdf5_drop(&store->source.type);
  store->source = LAT_NO_SOURCE;
}

lat_status lat_hdf5_fetch(lat_hdf5_store *store, lat_hdf5_request *request) {
  if (store->source.dataset < 0) LAT_TRY(lat_hdf5_find_dataset(store, request));
  const lat_hdf5_source *source = &store->source;
  const lat_stored_field *field = request->field;
  lat_box box = *request->box;
  if (field->desc.parity != LAT_BOTH_PARITIES) {
    box.start[0] = lat_stored_before(field, &field->whole, request->box->start);
    box.count[0] = lat_stored_sites(field, request->box);
  }
  hsize_t start[H5S_MAX_RANK], count[H5S_MAX_RANK];
  for (int i = 0; i < source->rank; i++) {
    int axis = source->field_axis[i];
    start[i] = axis < 0 ? source->start[i] : (hsize_t)box.start[axis];
    count[i] = axis < 0 ? source->count[i] : (hsize_t)box.count[axis];
  }
  LAT_HDF5_OWN(room, H5Screate_simple(source->rank, count, NULL));
  LAT_HDF5_OWN(space, H5Dget_space(source->dataset));
  if (source->rank)
    LAT_HDF5_TRY(H5Sselect_hyperslab(space, H5S_SELECT_SET, start, NULL, count, NULL));
  /* HDF5 skips what was never written, if the dataset has no fill value. */
  memset(request->values, 0, lat_stored_bytes(field, request->box));
  LAT_HDF5_TRY(H5Dread(source->dataset, source->type, room, space, H5P_DEFAULT, request->values));
  return LAT_OK;
}
