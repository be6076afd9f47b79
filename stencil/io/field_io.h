/* The steps of a call that moves a field, for the formats that are built on plain files. */
#ifndef LAT_FIELD_IO_H
#define LAT_FIELD_IO_H

#include "stencil/io/order.h"

/** The array that a call moves: the field's own, or a bare one that is laid out as the field is. */
typedef struct {
  bool is_bare;
  const void *data;
} lat_file_array;

#define LAT_OWN_ARRAY ((lat_file_array){0})
#define LAT_BARE_ARRAY(data) ((lat_file_array){true, data})

/** Local. Checks that the file can take the array, and describes it in `stored`. */
lat_status lat_file_take_field(const lat_file *file, const lat_field *field, lat_file_array array,
                               const lat_file_part *part, lat_stored_field *stored);

/** Collective. Fails unless all ranks are about to read the same sites of like fields. */
lat_status lat_file_agree_on_field(lat_file *file, const lat_stored_field *stored);

/** Collective. `status` is this rank's verdict so far. */
lat_status lat_field_move(const lat_stored_field *stored, lat_file *file,
                          lat_file_direction direction, int64_t offset, lat_status status);

#endif
