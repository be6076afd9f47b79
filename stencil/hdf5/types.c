/* latcomm's element types as HDF5's. */
#include "stencil/hdf5/store.h"

#include <ctype.h>
#include <stdio.h>
#include <strings.h>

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

static hid_t pair_of(hid_t word, const char *real, const char *imaginary) {
  size_t bytes = H5Tget_size(word);
  hid_t pair = H5Tcreate(H5T_COMPOUND, 2 * bytes);
  if (H5Tinsert(pair, real, 0, word) >= 0 && H5Tinsert(pair, imaginary, bytes, word) >= 0)
    return pair;
  lat_hdf5_drop(&pair);
  return -1;
}

hid_t lat_hdf5_type(lat_type type, lat_byte_order order) {
  __attribute__((cleanup(lat_hdf5_drop))) hid_t word = H5Tcopy(native_word(type));
  if (order && H5Tset_order(word, order == LAT_BIG_ENDIAN ? H5T_ORDER_BE : H5T_ORDER_LE) < 0)
    return -1;
  return H5Tget_size(word) == lat_type_size(type) ? H5Tcopy(word) : pair_of(word, "r", "i");
}

static bool is_native_complex(hid_t datatype) {
#if H5_VERSION_GE(2, 0, 0)
  return H5Tget_class(datatype) == H5T_COMPLEX;
#else
  (void)datatype;
  return false;
#endif
}

static lat_hdf5_element recognise_word(hid_t datatype) {
  lat_byte_order order =
      H5Tget_order(datatype) == H5T_ORDER_BE ? LAT_BIG_ENDIAN : LAT_LITTLE_ENDIAN;
  for (lat_type type = LAT_F64; type <= LAT_BYTE; type++) {
    if (lat_is_complex(type)) continue;
    __attribute__((cleanup(lat_hdf5_drop))) hid_t candidate = lat_hdf5_type(type, order);
    if (H5Tequal(datatype, candidate) > 0)
      return (lat_hdf5_element){type, order, .is_packed = true};
  }
  return (lat_hdf5_element){0};
}

/* A complex number whose two parts are `word`, which it closes. */
static lat_hdf5_element recognise_parts(hid_t word) {
  lat_hdf5_element found = recognise_word(word);
  lat_hdf5_drop(&word);
  found.type = found.type == LAT_F64   ? LAT_COMPLEX_F64
               : found.type == LAT_F32 ? LAT_COMPLEX_F32
                                       : 0;
  return found;
}

typedef struct {
  char text[256];
} member_name;

static member_name name_of(hid_t compound, int member) {
  member_name name;
  char *found = H5Tget_member_name(compound, (unsigned)member);
  snprintf(name.text, sizeof name.text, "%s", found ? found : "");
  H5free_memory(found);
  return name;
}

typedef enum { UNTOLD, REAL_PART, IMAGINARY_PART } meaning;

/* That of the first word of the name that has one: "re", "u_imag" and "ImagPart" all do. */
static meaning meaning_of(const char *name) {
  static const struct {
    const char *word;
    meaning part;
  } words[] = {{"r", REAL_PART},      {"re", REAL_PART},      {"i", IMAGINARY_PART},
               {"j", IMAGINARY_PART}, {"im", IMAGINARY_PART}, {"img", IMAGINARY_PART}};
  for (size_t length = 0; *name; name += length ? length : 1) {
    for (length = 0; isalpha((unsigned char)name[length]);) length++;
    if (!strncasecmp(name, "real", 4)) return REAL_PART;
    if (!strncasecmp(name, "imag", 4)) return IMAGINARY_PART;
    for (size_t i = 0; i < sizeof words / sizeof *words; i++)
      if (length == strlen(words[i].word) && !strncasecmp(name, words[i].word, length))
        return words[i].part;
  }
  return UNTOLD;
}

/* The names decide if both can. Otherwise the first member is real, if nothing speaks against it.
 */
static lat_status recognise_members(hid_t compound, lat_hdf5_element *element) {
  lat_hdf5_element second = recognise_parts(H5Tget_member_type(compound, 1));
  *element = recognise_parts(H5Tget_member_type(compound, 0));
  if (element->type != second.type) element->type = 0;
  if (!element->type) return LAT_OK;
  member_name names[] = {name_of(compound, 0), name_of(compound, 1)};
  meaning parts[] = {meaning_of(names[0].text), meaning_of(names[1].text)};
  int lower = H5Tget_member_offset(compound, 1) < H5Tget_member_offset(compound, 0);
  bool are_told = parts[0] && parts[1] && parts[0] != parts[1];
  if (!are_told && (parts[0] == IMAGINARY_PART || parts[1] == REAL_PART || lower))
    return LAT_FAIL(LAT_ERR_IO,
                    "the order of its members \"%s\" and \"%s\" is ambiguous: their names and "
                    "places do not tell which is the real part",
                    names[0].text, names[1].text);
  element->real_member = parts[1] == REAL_PART;
  element->is_packed = element->real_member == lower && element->order == second.order &&
                       H5Tget_size(compound) == lat_type_size(element->type);
  return LAT_OK;
}

lat_status lat_hdf5_recognise(hid_t datatype, lat_hdf5_element *element) {
  H5T_class_t kind = H5Tget_class(datatype);
  if (kind == H5T_COMPOUND && H5Tget_nmembers(datatype) == 2)
    return recognise_members(datatype, element);
  bool has_parts = kind == H5T_ARRAY || is_native_complex(datatype);
  *element = has_parts ? recognise_parts(H5Tget_super(datatype)) : recognise_word(datatype);
  if (H5Tget_size(datatype) != lat_type_size(element->type)) element->type = 0;
  return LAT_OK;
}

/* HDF5 converts only between types of one class, and matches members by their names. */
hid_t lat_hdf5_type_to_read(hid_t stored, const lat_hdf5_element *element, lat_type type) {
  hid_t word = native_word(type);
  if (!lat_is_complex(type)) return H5Tcopy(word);
#if H5_VERSION_GE(2, 0, 0)
  if (is_native_complex(stored)) return H5Tcomplex_create(word);
#endif
  if (H5Tget_class(stored) == H5T_COMPOUND) {
    member_name real = name_of(stored, element->real_member);
    member_name imaginary = name_of(stored, !element->real_member);
    return pair_of(word, real.text, imaginary.text);
  }
  hsize_t lengths[H5S_MAX_RANK];
  int rank = H5Tget_array_dims2(stored, lengths);
  return rank < 0 ? -1 : H5Tarray_create2(word, (unsigned)rank, lengths);
}

static void spell_members(hid_t compound, char text[LAT_TYPE_TEXT_BYTES]) {
  int used = snprintf(text, LAT_TYPE_TEXT_BYTES, "a compound of");
  for (int i = 0; i < H5Tget_nmembers(compound) && used < LAT_TYPE_TEXT_BYTES; i++) {
    __attribute__((cleanup(lat_hdf5_drop))) hid_t member =
        H5Tget_member_type(compound, (unsigned)i);
    member_name name = name_of(compound, i);
    used += snprintf(text + used, (size_t)(LAT_TYPE_TEXT_BYTES - used), "%s %s \"%s\"",
                     i ? "," : "", LAT_HDF5_SPELL(member), name.text);
  }
}

const char *lat_hdf5_spell(hid_t datatype, char text[LAT_TYPE_TEXT_BYTES]) {
  lat_hdf5_element element = {0};
  H5T_class_t kind = H5Tget_class(datatype);
  size_t bytes = H5Tget_size(datatype);
  bool is_complex =
      lat_hdf5_recognise(datatype, &element) == LAT_OK && lat_is_complex(element.type);
  if (is_complex || is_native_complex(datatype)) {
    snprintf(text, LAT_TYPE_TEXT_BYTES, "complex%zu",
             8 * (is_complex ? lat_type_size(element.type) : bytes));
  } else if (kind == H5T_FLOAT || kind == H5T_INTEGER) {
    const char *integer = H5Tget_sign(datatype) == H5T_SGN_NONE ? "uint" : "int";
    snprintf(text, LAT_TYPE_TEXT_BYTES, "%s%zu", kind == H5T_FLOAT ? "float" : integer,
             H5Tget_precision(datatype));
  } else if (kind == H5T_COMPOUND) {
    spell_members(datatype, text);
  } else if (kind == H5T_ARRAY) {
    __attribute__((cleanup(lat_hdf5_drop))) hid_t word = H5Tget_super(datatype);
    snprintf(text, LAT_TYPE_TEXT_BYTES, "arrays of %zu %.128s",
             word < 0 ? 0 : bytes / H5Tget_size(word), LAT_HDF5_SPELL(word));
  } else {
    switch (kind) {
    case H5T_STRING: return "text";
    case H5T_ENUM: return "an enumeration";
    case H5T_BITFIELD: return "bit fields";
    case H5T_REFERENCE: return "references";
    case H5T_VLEN: return "lists of varying length";
    default: return "opaque data";
    }
  }
  return text;
}
