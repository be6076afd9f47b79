/* Refusals, element types and communicators. */
#include "glue.h"

#include <stdarg.h>
#include <stdio.h>

lat_status lat_fortran_refuse(const char *format, ...) {
  char message[256];
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(message, sizeof message, format, arguments);
  va_end(arguments);
  lat_set_last_error(message);
  return LAT_ERR_ARGUMENT;
}

lat_type lat_fortran_type(const CFI_cdesc_t *array) {
  switch (array->type) {
  case CFI_type_double: return LAT_F64;
  case CFI_type_float: return LAT_F32;
  case CFI_type_double_Complex: return LAT_COMPLEX_F64;
  case CFI_type_float_Complex: return LAT_COMPLEX_F32;
  case CFI_type_int32_t: return LAT_I32;
  case CFI_type_int64_t: return LAT_I64;
  default: return 0;
  }
}

/* MPI_Comm_f2c ends the job unless MPI is running; the library says so instead. */
static MPI_Comm communicator(MPI_Fint handle) {
  return lat_world_size() > 0 ? MPI_Comm_f2c(handle) : MPI_COMM_NULL;
}

lat_status lat_fortran_grid_create(MPI_Fint comm, const lat_grid_desc *desc, lat_grid **grid) {
  return lat_grid_create(communicator(comm), desc, grid);
}

lat_status lat_fortran_grid_adopt(MPI_Fint cartesian, lat_grid **grid,
                                  const lat_grid_desc *settings) {
  return lat_grid_adopt(communicator(cartesian), settings, grid);
}

MPI_Fint lat_fortran_grid_comm(const lat_grid *grid) { return MPI_Comm_c2f(lat_grid_comm(grid)); }
