/* A file that the boss has open in HDF5, and what it does there. All calls are local. */
#ifndef LAT_HDF5_STORE_H
#define LAT_HDF5_STORE_H

#include "stencil/hdf5/driver.h"
#include "stencil/hdf5/request.h"

/* The attributes that say where a dataset's points lie in their field. */
#define LAT_VERSION_ATTRIBUTE "latcomm_version"
#define LAT_START_ATTRIBUTE "latcomm_start"
#define LAT_STEP_ATTRIBUTE "latcomm_step"
#define LAT_STAGGERED_ATTRIBUTE "latcomm_staggered"
#define LAT_PARITY_ATTRIBUTE "latcomm_parity"

typedef struct {
  lat_hdf5_disk disk;
  hid_t driver, root;
  hid_t links; /* the access list for every look-up by name */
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

/** The inverse; 0 if latcomm has no such type. */
lat_type lat_hdf5_recognise(hid_t datatype, lat_byte_order *order);

lat_status lat_hdf5_create_dataset(const lat_hdf5_store *store, lat_hdf5_request *request);
lat_status lat_hdf5_find_dataset(const lat_hdf5_store *store, lat_hdf5_request *request);

/** Any of the four calls on attributes. */
lat_status lat_hdf5_move_attribute(const lat_hdf5_store *store, const lat_hdf5_request *request);

lat_status lat_hdf5_write_numbers(hid_t object, const char *name, const void *values, size_t count,
                                  lat_type type);
lat_status lat_hdf5_read_numbers(hid_t object, const char *name, void *values, size_t count,
                                 lat_type type);

/** The number of an attribute's values; 0 if there is no such attribute. */
lat_status lat_hdf5_count_values(hid_t object, const char *name, size_t *count);

/** Writes the XDMF text to the file's companion. */
lat_status lat_hdf5_describe(const lat_hdf5_store *store);

#endif
