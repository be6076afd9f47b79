/* The C side of the Fortran module: it turns array descriptors and MPI handles into the arguments
 * of the public API. Its only callers, and so its only declarations, are the module's interfaces.
 */
#ifndef LAT_FORTRAN_GLUE_H
#define LAT_FORTRAN_GLUE_H

#include <ISO_Fortran_binding.h>
#include <latcomm.h>

/** Sets the message, and gives LAT_ERR_ARGUMENT. */
__attribute__((format(printf, 1, 2), cold)) lat_status lat_fortran_refuse(const char *format, ...);

/** 0 if latcomm has no such type. */
lat_type lat_fortran_type(const CFI_cdesc_t *array);

#endif
