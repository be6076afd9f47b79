/* Attributes that are numbers or text. A read that fails leaves the caller's values alone. */
#include "stencil/hdf5/store.h"

#include <stdlib.h>

/* Texts lie in heaps of 4 KiB, and HDF5 starts a new one unless it has met one with room since it
 * opened the file. Reading a text that is about to go makes it meet that text's heap. */
static lat_status recall_heap(hid_t object, const char *name) {
  LAT_HDF5_OWN(attribute, H5Aopen(object, name, H5P_DEFAULT));
  LAT_HDF5_OWN(type, H5Aget_type(attribute));
  LAT_HDF5_OWN(space, H5Aget_space(attribute));
  if (H5Tis_variable_str(type) <= 0 || H5Sget_simple_extent_npoints(space) != 1) return LAT_OK;
  char *text = NULL;
  LAT_HDF5_TRY(H5Aread(attribute, type, &text));
  H5free_memory(text);
  return LAT_OK;
}

static herr_t copy_name(hid_t object, const char *name, const H5A_info_t *about, void *copy) {
  (void)object, (void)about;
  *(char **)copy = malloc(strlen(name) + 1);
  if (*(char **)copy) memcpy(*(char **)copy, name, strlen(name) + 1);
  return 1; /* which stops the search */
}

static lat_status remove_attribute(hid_t object, const char *name) {
  LAT_TRY(recall_heap(object, name));
  LAT_HDF5_TRY(H5Adelete(object, name));
  return LAT_OK;
}

lat_status lat_hdf5_clear_attributes(hid_t object) {
  for (;;) {
    char *name = NULL;
    herr_t has_any = H5Aiterate2(object, H5_INDEX_NAME, H5_ITER_NATIVE, NULL, copy_name, &name);
    LAT_HDF5_TRY(has_any);
    if (!has_any) return LAT_OK;
    lat_status status = name ? remove_attribute(object, name) : LAT_OUT_OF_MEMORY("an attribute");
    free(name);
    LAT_TRY(status);
  }
}

/* Numbers of the same type and shape keep their place, so that the file does not grow. */
static lat_status overwrite(hid_t object, const char *name, hid_t type, hid_t space,
                            const void *values, bool *done) {
  LAT_HDF5_OWN(old, H5Aopen(object, name, H5P_DEFAULT));
  LAT_HDF5_OWN(old_type, H5Aget_type(old));
  LAT_HDF5_OWN(old_space, H5Aget_space(old));
  *done = H5Tequal(type, old_type) > 0 && H5Sextent_equal(space, old_space) > 0 &&
          H5Tget_class(type) != H5T_STRING;
  if (*done) LAT_HDF5_TRY(H5Awrite(old, type, values));
  return LAT_OK;
}

/* One value is a scalar, which h5py gives as a plain number. */
static lat_status replace(hid_t object, const char *name, hid_t type, const void *values,
                          hsize_t count) {
  LAT_HDF5_OWN(space, count == 1 ? H5Screate(H5S_SCALAR) : H5Screate_simple(1, &count, NULL));
  if (H5Aexists(object, name) > 0) {
    bool done = false;
    LAT_TRY(overwrite(object, name, type, space, values, &done));
    if (done) return LAT_OK;
    LAT_TRY(remove_attribute(object, name));
  }
  LAT_HDF5_OWN(attribute, H5Acreate2(object, name, type, space, H5P_DEFAULT, H5P_DEFAULT));
  LAT_HDF5_TRY(H5Awrite(attribute, type, values));
  return LAT_OK;
}

lat_status lat_hdf5_write_numbers(hid_t object, const char *name, const void *values, size_t count,
                                  lat_type type) {
  LAT_HDF5_OWN(datatype, lat_hdf5_type(type, LAT_NATIVE_ENDIAN));
  return replace(object, name, datatype, values, count);
}

static lat_status write_text(hid_t object, const char *name, const char *text) {
  LAT_HDF5_OWN(type, H5Tcopy(H5T_C_S1));
  LAT_HDF5_TRY(H5Tset_size(type, H5T_VARIABLE));
  LAT_HDF5_TRY(H5Tset_cset(type, H5T_CSET_UTF8));
  return replace(object, name, type, &text, 1);
}

lat_status lat_hdf5_count_values(hid_t object, const char *name, size_t *count) {
  *count = 0;
  htri_t exists = H5Aexists(object, name);
  LAT_HDF5_TRY(exists);
  if (!exists) return LAT_OK;
  LAT_HDF5_OWN(attribute, H5Aopen(object, name, H5P_DEFAULT));
  LAT_HDF5_OWN(space, H5Aget_space(attribute));
  hssize_t points = H5Sget_simple_extent_npoints(space);
  LAT_HDF5_TRY(points);
  *count = (size_t)points;
  return LAT_OK;
}

static lat_status check_count(hid_t object, const char *name, size_t wanted) {
  size_t count = 0;
  LAT_TRY(lat_hdf5_count_values(object, name, &count));
  if (count == wanted) return LAT_OK;
  if (!count) return LAT_FAIL(LAT_ERR_IO, "there is no such attribute, or it is empty");
  return LAT_FAIL(LAT_ERR_IO, "\"%s\" has %zu values, not %zu", name, count, wanted);
}

/* HDF5 would cut off a fraction, and clamp a value that is out of range. A long double holds any
 * 64-bit integer. `scratch` has room for twice `count`. */
static lat_status check_exact(hid_t attribute, hid_t type, size_t count, long double *scratch) {
  long double *stored = scratch, *converted = scratch + count;
  LAT_HDF5_TRY(H5Aread(attribute, H5T_NATIVE_LDOUBLE, stored));
  LAT_HDF5_TRY(H5Aread(attribute, type, converted));
  LAT_HDF5_TRY(H5Tconvert(type, H5T_NATIVE_LDOUBLE, count, converted, NULL, H5P_DEFAULT));
  for (size_t i = 0; i < count; i++)
    if (stored[i] != converted[i])
      return LAT_FAIL(LAT_ERR_IO, "it holds %.20Lg, which that integer type cannot", stored[i]);
  return LAT_OK;
}

static lat_status check_kind(hid_t stored, const char *name, lat_type type,
                             lat_hdf5_element *element) {
  H5T_class_t kind = H5Tget_class(stored);
  LAT_TRY(lat_hdf5_recognise(stored, element));
  if (lat_is_complex(type) ? lat_is_complex(element->type)
                           : kind == H5T_INTEGER || kind == H5T_FLOAT)
    return LAT_OK;
  return LAT_FAIL(LAT_ERR_IO, "\"%s\" does not hold %s numbers, but %s", name,
                  lat_is_complex(type) ? "complex" : "real", LAT_HDF5_SPELL(stored));
}

lat_status lat_hdf5_read_numbers(hid_t object, const char *name, void *values, size_t count,
                                 lat_type type) {
  LAT_TRY(check_count(object, name, count));
  LAT_HDF5_OWN(attribute, H5Aopen(object, name, H5P_DEFAULT));
  LAT_HDF5_OWN(stored, H5Aget_type(attribute));
  lat_hdf5_element element;
  LAT_TRY(check_kind(stored, name, type, &element));
  LAT_HDF5_OWN(wanted, lat_hdf5_type_to_read(stored, &element, type));
  if (H5Tget_class(wanted) == H5T_INTEGER) {
    long double *scratch = calloc(2 * count, sizeof *scratch);
    if (!scratch) return LAT_OUT_OF_MEMORY("an attribute");
    lat_status status = check_exact(attribute, wanted, count, scratch);
    free(scratch);
    LAT_TRY(status);
  }
  LAT_HDF5_TRY(H5Aread(attribute, wanted, values));
  return LAT_OK;
}

static lat_status copy_text(const char *found, char *text, size_t room) {
  size_t length = strlen(found);
  LAT_REQUIRE(length < room, "it has %zu bytes, but there is room for %zu", length, room - 1);
  memset(mempcpy(text, found, length), 0, room - length);
  return LAT_OK;
}

/* As Fortran and NumPy write it: padded with blanks or NULs, which the conversion drops. */
static lat_status read_fixed_text(hid_t attribute, hid_t type, char *text, size_t room) {
  size_t bytes = H5Tget_size(type) + 1;
  LAT_HDF5_TRY(H5Tset_size(type, bytes));
  LAT_HDF5_TRY(H5Tset_strpad(type, H5T_STR_NULLTERM));
  char *found = calloc(1, bytes);
  if (!found) return LAT_OUT_OF_MEMORY("an attribute");
  lat_status status =
      H5Aread(attribute, type, found) < 0 ? lat_hdf5_failure() : copy_text(found, text, room);
  free(found);
  return status;
}

static lat_status read_text(hid_t object, const char *name, char *text, size_t room) {
  LAT_TRY(check_count(object, name, 1));
  LAT_HDF5_OWN(attribute, H5Aopen(object, name, H5P_DEFAULT));
  LAT_HDF5_OWN(stored, H5Aget_type(attribute));
  if (H5Tget_class(stored) != H5T_STRING)
    return LAT_FAIL(LAT_ERR_IO, "it does not hold text, but %s", LAT_HDF5_SPELL(stored));
  LAT_HDF5_OWN(type, H5Tcopy(stored));
  if (H5Tis_variable_str(type) <= 0) return read_fixed_text(attribute, type, text, room);
  char *found = NULL;
  LAT_HDF5_TRY(H5Aread(attribute, type, &found));
  lat_status status = copy_text(found ? found : "", text, room);
  H5free_memory(found);
  return status;
}

lat_status lat_hdf5_move_attribute(const lat_hdf5_store *store, const lat_hdf5_request *request) {
  LAT_HDF5_OWN(object, H5Oopen(store->root, request->object, store->links));
  const char *name = request->attribute;
  switch (request->call) {
  case LAT_WRITE_TEXT: return write_text(object, name, request->values);
  case LAT_READ_TEXT: return read_text(object, name, request->values, request->count);
  case LAT_WRITE_ATTRIBUTE:
    return lat_hdf5_write_numbers(object, name, request->values, request->count, request->type);
  default:
    return lat_hdf5_read_numbers(object, name, request->values, request->count, request->type);
  }
}
