/* The order of sites in a file, and copies into and out of it. Boxes are in global coordinates,
 * with a count of 1 on unused axes. Nothing here communicates. */
#ifndef LAT_ORDER_H
#define LAT_ORDER_H

#include "stencil/io/file.h"

typedef struct {
  int ndims;
  lat_field_desc desc;
  char *origin;
  size_t element_bytes, site_bytes;
  lat_box whole, owned;
} lat_stored_field;

lat_stored_field lat_stored_field_of(const lat_field *field);

/** Those of the field's parity. */
int64_t lat_stored_sites(const lat_stored_field *field, const lat_box *box);

/** How many stored sites of `box` come before `site`, which lies in it. */
int64_t lat_stored_before(const lat_stored_field *field, const lat_box *box, const int64_t site[]);

/** Between the owned sites in `box` and `packed`, which holds them in file order. */
void lat_copy_owned(const lat_stored_field *field, lat_file_direction direction, const lat_box *box,
                    char *packed);

/** Between `packed`, which holds the sites of `box`, and `run`, which holds those of a `chunk` that
 *  contains it. */
void lat_copy_share(const lat_stored_field *field, lat_file_direction direction, const lat_box *box,
                    char *packed, const lat_box *chunk, char *run);

/** Between this machine's byte order and `order`, in place. */
void lat_convert_bytes(lat_type type, lat_byte_order order, char *data, size_t bytes);

#endif
