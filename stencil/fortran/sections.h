/* Array sections that do not lie in memory as a call needs them. A call that is over when it
 * returns can work on a copy instead. */
#ifndef LAT_FORTRAN_SECTIONS_H
#define LAT_FORTRAN_SECTIONS_H

#include "glue.h"

typedef struct lat_fortran_section lat_fortran_section;

/** An array as the library gets it. */
typedef struct {
  void *data;
  lat_fortran_section *section; /* NULL unless `data` is a copy */
} lat_fortran_array;

/** For a call that returns while the array is in use, once lat_fortran_check_array has refused it.
 *  Says why a copy cannot help. */
lat_status lat_fortran_refuse_section(const lat_field *field, const CFI_cdesc_t *array);

/** Makes `taken` a copy of the array with the field's strides, if it has the field's shape. Only
 *  the sites of `used` that are not in `unused` are copied; NULL stands for all and for none. */
lat_status lat_fortran_copy_for_field(const lat_field *field, const CFI_cdesc_t *array,
                                      const lat_box *used, const lat_box *unused,
                                      lat_fortran_array *taken);

/** Makes `taken` a contiguous copy of the array. */
lat_status lat_fortran_copy_densely(const CFI_cdesc_t *array, lat_fortran_array *taken);

void lat_fortran_end_copy(lat_fortran_section *section, bool was_written);

/** Frees the copy, if there is one. If it `was_written`, it first goes back into the section. */
static inline void lat_fortran_release(lat_fortran_array array, bool was_written) {
  if (array.section) lat_fortran_end_copy(array.section, was_written);
}

#endif
