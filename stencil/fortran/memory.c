/* Allocating shared memory, with a size of either kind of integer. */
#include "glue.h"

lat_status lat_fortran_alloc(lat_grid *grid, const CFI_cdesc_t *bytes, void **memory) {
  *memory = NULL;
  if (!grid) return LAT_FORTRAN_NAMED(lat_fortran_refuse("grid is NULL"));
  int64_t size = 0;
  LAT_FORTRAN_TRY_NAMED(lat_fortran_agree(grid, lat_fortran_read_size(bytes, "bytes", &size)));
  return LAT_FORTRAN_NAMED(lat_alloc(grid, (size_t)size, memory));
}

lat_status lat_fortran_alloc_local(const CFI_cdesc_t *bytes, void **memory) {
  *memory = NULL;
  int64_t size = 0;
  LAT_FORTRAN_TRY_NAMED(lat_fortran_read_size(bytes, "bytes", &size));
  return LAT_FORTRAN_NAMED(lat_alloc_local((size_t)size, memory));
}
