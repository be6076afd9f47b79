/* The order of sites in a file, and copies into and out of it. Boxes are in the indices of the
 * stored region, with a count of 1 on unused axes. Nothing here communicates. */
#ifndef LAT_ORDER_H
#define LAT_ORDER_H

#include "stencil/io/file.h"

typedef struct {
  const lat_field *field;
  int ndims;
  lat_field_desc desc;
  lat_file_part part;                /* with the defaults filled in */
  char *origin;                      /* of the array that is moved */
  int64_t origin_site[LAT_MAX_DIMS]; /* global */
  size_t site_bytes;                 /* in the file */
  lat_box whole, owned;
} lat_stored_field;

/** The same type, or the other precision of a real or complex one. */
LAT_FOR_MODULES bool lat_can_store_as(lat_type type, lat_type stored);

/** Checks the part, which may be NULL, against the field. */
lat_status lat_stored_field_of(const lat_field *field, const lat_file_part *part,
                               lat_stored_field *stored);

/** Those of the field's parity. */
LAT_FOR_MODULES int64_t lat_stored_sites(const lat_stored_field *field, const lat_box *box);

static inline size_t lat_stored_bytes(const lat_stored_field *field, const lat_box *box) {
  return (size_t)lat_stored_sites(field, box) * field->site_bytes;
}

/** How many stored sites of `box` come before `site`, which lies in it or is the first of the
 *  layer past its end. */
LAT_FOR_MODULES int64_t lat_stored_before(const lat_stored_field *field, const lat_box *box,
                                          const int64_t site[]);

/** Between the owned sites in `box` and `packed`, which holds them in the file's order and type. */
void lat_copy_owned(const lat_stored_field *field, lat_file_direction direction, const lat_box *box,
                    char *packed);

/** Between `packed`, which holds the sites of `box`, and `run`, which holds those of a `chunk` that
 *  contains it. */
void lat_copy_share(const lat_stored_field *field, lat_file_direction direction, const lat_box *box,
                    char *packed, const lat_box *chunk, char *run);

/** Between this machine's byte order and `order`, in place. */
void lat_convert_bytes(lat_type type, lat_byte_order order, char *data, size_t bytes);

#endif
