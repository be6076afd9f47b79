/* latcomm's element types as HDF5's. */
#include "stencil/hdf5/store.h"

static hid_t native_word(lat_type type) {
  switch (type) {
  case LAT_F64:
  case LAT_COMPLEX_F64: return H5T_NATIVE_DOUBLE;
  case LAT_F32:
  case LAT_COMPLEX_F32: return H5T_NATIVE_FLOAT;
  case LAT_I32: return H5T_NATIVE_INT32;
  case LAT_I64: return H5T_NATIVE_INT64;
  case LAT_U32: return H5T_NATIVE_UINT32;
  case LAT_U64: return H5T_NATIVE_UINT64;
  default: return H5T_NATIVE_UINT8;
  }
}

static hid_t pair_of(hid_t word) {
  size_t bytes = H5Tget_size(word);
  hid_t pair = H5Tcreate(H5T_COMPOUND, 2 * bytes);
  if (H5Tinsert(pair, "r", 0, word) >= 0 && H5Tinsert(pair, "i", bytes, word) >= 0) return pair;
  lat_hdf5_drop(&pair);
  return -1;
}

hid_t lat_hdf5_type(lat_type type, lat_byte_order order) {
  __attribute__((cleanup(lat_hdf5_drop))) hid_t word = H5Tcopy(native_word(type));
  if (order && H5Tset_order(word, order == LAT_BIG_ENDIAN ? H5T_ORDER_BE : H5T_ORDER_LE) < 0)
    return -1;
  return H5Tget_size(word) == lat_type_size(type) ? H5Tcopy(word) : pair_of(word);
}

lat_type lat_hdf5_recognise(hid_t datatype, lat_byte_order *order) {
  *order = H5Tget_order(datatype) == H5T_ORDER_BE ? LAT_BIG_ENDIAN : LAT_LITTLE_ENDIAN;
  for (lat_type type = LAT_F64; type <= LAT_BYTE; type++) {
    __attribute__((cleanup(lat_hdf5_drop))) hid_t candidate = lat_hdf5_type(type, *order);
    if (H5Tequal(datatype, candidate) > 0) return type;
  }
  return 0;
}
