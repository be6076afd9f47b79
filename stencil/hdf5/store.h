/* A file that a rank has open in HDF5, and what it does there. All calls are local. */
#ifndef LAT_HDF5_STORE_H
#define LAT_HDF5_STORE_H

#include "lattice/core/types.h"
#include "stencil/hdf5/driver.h"
#include "stencil/hdf5/request.h"

/* The attributes that say where a dataset's points lie in their field. */
#define LAT_VERSION_ATTRIBUTE "latcomm_version"
#define LAT_START_ATTRIBUTE "latcomm_start"
#define LAT_STEP_ATTRIBUTE "latcomm_step"
#define LAT_STAGGERED_ATTRIBUTE "latcomm_staggered"
#define LAT_PARITY_ATTRIBUTE "latcomm_parity"

/** The dataset that is being fetched from, and the part of it that holds the field's region. */
typedef struct {
  hid_t dataset, type; /* the type of its values in memory */
  int rank;
  hsize_t start[H5S_MAX_RANK], count[H5S_MAX_RANK];
  int field_axis[H5S_MAX_RANK]; /* for each of its axes; -1 for one that is not of sites */
} lat_hdf5_source;

#define LAT_NO_SOURCE ((lat_hdf5_source){.dataset = -1, .type = -1})

typedef struct {
  lat_hdf5_disk disk;
  hid_t driver, root;
  hid_t links;                             /* the access list for every look-up by name */
  bool may_follow_link, has_followed_link; /* to another file */
  lat_hdf5_source source;
} lat_hdf5_store;

/** Words the failure of the last HDF5 call. */
lat_status lat_hdf5_failure(void);

/** Returns from the calling function if HDF5's `result` is negative. */
#define LAT_HDF5_TRY(result)                                                                       \
  do {                                                                                             \
    if ((result) < 0) return lat_hdf5_failure();                                                   \
  } while (0)

static inline void lat_hdf5_drop(const hid_t *id) {
  if (*id >= 0) H5Idec_ref(*id);
}

/** Declares `id` as what `call` opens, to be closed at the end of the block. */
// NOLINTBEGIN(bugprone-macro-parentheses): a declaration
#define LAT_HDF5_OWN(id, call)                                                                     \
  __attribute__((cleanup(lat_hdf5_drop))) hid_t id = (call);                                       \
  LAT_HDF5_TRY(id)
// NOLINTEND(bugprone-macro-parentheses)

/** A new datatype. A complex number is a pair with the members "r" and "i", as in h5py. */
hid_t lat_hdf5_type(lat_type type, lat_byte_order order);

/** What a datatype holds. */
typedef struct {
  lat_type type; /* 0 if latcomm has no such type */
  lat_byte_order order;
  bool is_packed;  /* its bytes are those of `type` in that order, as in a plain file */
  int real_member; /* of a compound */
} lat_hdf5_element;

/** Fails only for a pair of reals of which either could be the real part. */
lat_status lat_hdf5_recognise(hid_t datatype, lat_hdf5_element *element);

/** A new datatype, through which HDF5 converts the `stored` elements to `type`. */
hid_t lat_hdf5_type_to_read(hid_t stored, const lat_hdf5_element *element, lat_type type);

/** Names a datatype for a message, such as "float16". The result may lie in `text`. */
enum { LAT_TYPE_TEXT_BYTES = 192 };
const char *lat_hdf5_spell(hid_t datatype, char text[LAT_TYPE_TEXT_BYTES]);
#define LAT_HDF5_SPELL(datatype) lat_hdf5_spell(datatype, (char[LAT_TYPE_TEXT_BYTES]){""})

lat_status lat_hdf5_create_dataset(const lat_hdf5_store *store, lat_hdf5_request *request);

/** Where the values of a contiguous dataset start in its file. */
lat_status lat_hdf5_locate(hid_t dataset, int64_t *offset);

/** If the dataset needs fetching, it stays open as the store's source. */
lat_status lat_hdf5_find_dataset(lat_hdf5_store *store, lat_hdf5_request *request);
lat_status lat_hdf5_fetch(lat_hdf5_store *store, lat_hdf5_request *request);
void lat_hdf5_close_source(lat_hdf5_store *store);

/** Any of the four calls on attributes. */
lat_status lat_hdf5_move_attribute(const lat_hdf5_store *store, const lat_hdf5_request *request);

lat_status lat_hdf5_clear_attributes(hid_t object);

lat_status lat_hdf5_write_numbers(hid_t object, const char *name, const void *values, size_t count,
                                  lat_type type);
lat_status lat_hdf5_read_numbers(hid_t object, const char *name, void *values, size_t count,
                                 lat_type type);

/** The number of an attribute's values; 0 if there is no such attribute. */
lat_status lat_hdf5_count_values(hid_t object, const char *name, size_t *count);

/** Writes the XDMF text to the file's companion. */
lat_status lat_hdf5_describe(const lat_hdf5_store *store);

#endif
