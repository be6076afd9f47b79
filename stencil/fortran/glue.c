/* Element types and communicators. */
#include "glue.h"

#include <float.h>

/* The standard has a code for logical(c_bool) alone. */
bool lat_fortran_is_logical(const CFI_cdesc_t *array) {
#ifdef CFI_type_Logical /* gfortran */
  return (array->type & CFI_type_mask) == CFI_type_Logical;
#else /* flang borrows the codes of two integer types that it has no other use for */
  CFI_type_t type = array->type;
  return type == CFI_type_Bool || (type == CFI_type_int_least32_t && type != CFI_type_int32_t) ||
         (type == CFI_type_int_least64_t && type != CFI_type_int64_t);
#endif
}

lat_type lat_fortran_type(const CFI_cdesc_t *array) {
  switch (array->type) {
  case CFI_type_double: return LAT_F64;
  case CFI_type_float: return LAT_F32;
  case CFI_type_double_Complex: return LAT_COMPLEX_F64;
  case CFI_type_float_Complex: return LAT_COMPLEX_F32;
  case CFI_type_int32_t: return LAT_I32;
  case CFI_type_int64_t: return LAT_I64;
#if defined(CFI_type_extended_double) && LDBL_MANT_DIG == 64 /* flang goes by the format */
  case CFI_type_extended_double: return LAT_LONG_DOUBLE;
#elif defined(CFI_type_extended_double) && LDBL_MANT_DIG == 113
  case CFI_type_float128: return LAT_LONG_DOUBLE;
#endif
  default: break;
  }
  if (array->type == CFI_type_long_double) return LAT_LONG_DOUBLE; /* may equal another code */
  if (!lat_fortran_is_logical(array)) return 0;
  size_t bytes = array->elem_len;
  return bytes == 1 ? LAT_BYTE : bytes == 4 ? LAT_I32 : bytes == 8 ? LAT_I64 : 0;
}

#define TYPE_NAME(type, declaration) [type] = declaration " (" #type ")"

const char *lat_fortran_type_name(lat_type type) {
  static const char *const names[] = {TYPE_NAME(LAT_F64, "real(c_double)"),
                                      TYPE_NAME(LAT_F32, "real(c_float)"),
                                      TYPE_NAME(LAT_COMPLEX_F64, "complex(c_double)"),
                                      TYPE_NAME(LAT_COMPLEX_F32, "complex(c_float)"),
                                      TYPE_NAME(LAT_I32, "integer(c_int32_t)"),
                                      TYPE_NAME(LAT_I64, "integer(c_int64_t)"),
                                      TYPE_NAME(LAT_U32, "an unsigned integer"),
                                      TYPE_NAME(LAT_U64, "an unsigned integer"),
                                      TYPE_NAME(LAT_BYTE, "logical(c_bool)"),
                                      TYPE_NAME(LAT_LONG_DOUBLE, "real(c_long_double)")};
  return type >= LAT_F64 && type <= LAT_LONG_DOUBLE ? names[type] : "no type that latcomm knows";
}

/* MPI_Comm_f2c ends the job unless MPI is running; the library says so instead. */
static MPI_Comm communicator(int handle) {
  return lat_world_size() > 0 ? MPI_Comm_f2c(handle) : MPI_COMM_NULL;
}

lat_status lat_fortran_grid_create(const int *comm, const lat_grid_desc *desc, lat_grid **grid) {
  return LAT_FORTRAN_NAMED(lat_grid_create(communicator(*comm), desc, grid));
}

lat_status lat_fortran_grid_create_pencils(const int *comm, const lat_grid_desc *desc,
                                           const CFI_cdesc_t *pencils) {
  lat_grid *made[LAT_MAX_DIMS] = {0};
  int64_t room = lat_fortran_extent(pencils, 0);
  bool fits = room >= desc->ndims; /* if not, NULL makes all ranks fail */
  lat_status status = lat_grid_create_pencils(communicator(*comm), desc, fits ? made : NULL);
  for (int64_t i = 0; i < room; i++)
    *(lat_grid **)((char *)pencils->base_addr + i * pencils->dim[0].sm) =
        i < LAT_MAX_DIMS ? made[i] : NULL;
  if (!fits)
    status = lat_fortran_refuse("pencils has %d entries, but needs one for each of the %d axes",
                                (int)room, desc->ndims);
  return LAT_FORTRAN_NAMED(status);
}

lat_status lat_fortran_grid_adopt(const int *cartesian, lat_grid **grid,
                                  const lat_grid_desc *settings) {
  return LAT_FORTRAN_NAMED(lat_grid_adopt(communicator(*cartesian), settings, grid));
}

int lat_fortran_grid_comm(const lat_grid *grid) { return (int)MPI_Comm_c2f(lat_grid_comm(grid)); }
