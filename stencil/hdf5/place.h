/* Which sites of a field a dataset holds: recorded in its attributes, and checked by a read. */
#ifndef LAT_HDF5_PLACE_H
#define LAT_HDF5_PLACE_H

#include "stencil/hdf5/store.h"

typedef struct {
  int axes; /* 0: the dataset records no place, as those of other programs */
  lat_parity parity;
  int64_t components; /* 0: the dataset's shape does not fit its attributes */
  int64_t start[LAT_MAX_DIMS], step[LAT_MAX_DIMS], staggered[LAT_MAX_DIMS];
  int64_t count[LAT_MAX_DIMS]; /* zeros for one parity from release 0.2.0, which recorded none */
} lat_place;

lat_status lat_place_write(hid_t dataset, const lat_stored_field *field);

/** Refuses an unknown version, and attributes that are incomplete or out of range. */
lat_status lat_place_read(hid_t dataset, lat_place *place);

/** Fails if site i of the place would not go to site i of the field's region, which may lie
 *  elsewhere. The caller must also compare the shapes. */
lat_status lat_place_match(const lat_place *place, const lat_stored_field *field);

/** Writes "1, 2, 3" into `text`, and returns it. */
enum { LAT_LIST_BYTES = 128 };
const char *lat_spell_list(const int64_t values[], int count, char text[LAT_LIST_BYTES]);

#endif
