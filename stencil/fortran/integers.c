/* Integer arguments of either kind, which bring their length with them. */
#include "glue.h"

#include <inttypes.h>
#include <limits.h>

size_t lat_fortran_length(const CFI_cdesc_t *array) {
  if (!array->rank) return 1;
  return lat_fortran_is_assumed_size(array) ? SIZE_MAX : (size_t)lat_fortran_extent(array, 0);
}

static lat_status check(const CFI_cdesc_t *array, const char *name, size_t count) {
  if ((array->type != CFI_type_int32_t && array->type != CFI_type_int64_t) || array->rank > 1)
    return lat_fortran_refuse("%s must be integer, of 32 or 64 bits, in at most one dimension",
                              name);
  if (count && !array->base_addr) return lat_fortran_refuse("%s is not allocated", name);
  if (lat_fortran_length(array) >= count) return LAT_OK;
  return lat_fortran_refuse("%s has %zu entries, but needs %zu", name, lat_fortran_length(array),
                            count);
}

static void *entry(const CFI_cdesc_t *array, size_t i) {
  return (char *)array->base_addr + (array->rank ? (CFI_index_t)i * array->dim[0].sm : 0);
}

static int64_t value_of(const CFI_cdesc_t *array, size_t i) {
  return array->type == CFI_type_int32_t ? *(int32_t *)entry(array, i)
                                         : *(int64_t *)entry(array, i);
}

lat_status lat_fortran_read_longs(const CFI_cdesc_t *array, const char *name, size_t count,
                                  int64_t values[]) {
  LAT_FORTRAN_TRY(check(array, name, count));
  for (size_t i = 0; i < count; i++) values[i] = value_of(array, i);
  return LAT_OK;
}

lat_status lat_fortran_read_size(const CFI_cdesc_t *scalar, const char *name, int64_t *value) {
  if (scalar->rank || lat_fortran_read_longs(scalar, name, 1, value) != LAT_OK)
    return lat_fortran_refuse("%s must be one integer, of 32 or 64 bits", name);
  return *value >= 0 ? LAT_OK : lat_fortran_refuse("%s is negative: %" PRId64, name, *value);
}

lat_status lat_fortran_read_ints(const CFI_cdesc_t *array, const char *name, size_t count,
                                 int values[]) {
  LAT_FORTRAN_TRY(check(array, name, count));
  for (size_t i = 0; i < count; i++) {
    int64_t value = value_of(array, i);
    if (value < INT_MIN || value > INT_MAX)
      return lat_fortran_refuse("%s is %" PRId64 ", which 32 bits do not hold", name, value);
    values[i] = (int)value;
  }
  return LAT_OK;
}

lat_status lat_fortran_write_ints(const CFI_cdesc_t *array, const char *name, size_t count,
                                  const int values[]) {
  LAT_FORTRAN_TRY(check(array, name, count));
  for (size_t i = 0; i < count; i++) {
    if (array->type == CFI_type_int32_t)
      *(int32_t *)entry(array, i) = values[i];
    else
      *(int64_t *)entry(array, i) = values[i];
  }
  return LAT_OK;
}

/* The queries for 64-bit arguments. To them, -1 is as much out of range as what no int holds. */
#define WIDEN(result, query, handle)                                                               \
  result lat_fortran_wide_##query(const handle *object, int64_t index) {                           \
    return lat_##query(object, index >= 0 && index <= INT_MAX ? (int)index : -1);                  \
  }

WIDEN(int, grid_ranks, lat_grid)
WIDEN(int, grid_coord, lat_grid)
WIDEN(bool, grid_periodic, lat_grid)
WIDEN(bool, grid_on_my_node, lat_grid)
WIDEN(int64_t, domain_extent, lat_domain)
WIDEN(int64_t, domain_start, lat_domain)
WIDEN(int64_t, domain_count, lat_domain)
WIDEN(int64_t, field_extent, lat_field)
WIDEN(int64_t, field_count, lat_field)
