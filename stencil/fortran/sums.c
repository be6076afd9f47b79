/* Exact sums of Fortran's arrays and sections. A rank whose argument is refused still takes part,
 * with a null pointer, so that all ranks fail. */
#include "glue.h"

enum { BATCH = 4096 };

static size_t size_of(const CFI_cdesc_t *array) {
  size_t size = array->base_addr != NULL;
  for (int i = 0; i < array->rank; i++) size *= (size_t)lat_fortran_extent(array, i);
  return size;
}

static bool is_dense(const CFI_cdesc_t *array) {
  return !array->rank || size_of(array) < 2 || CFI_is_contiguous(array);
}

static lat_status check_terms(const CFI_cdesc_t *array, const char *name) {
  if (array->type != CFI_type_double && array->type != CFI_type_float)
    return lat_fortran_refuse("%s must be real, of 32 or 64 bits", name);
  if (lat_fortran_is_assumed_size(array))
    return lat_fortran_refuse("%s " LAT_FORTRAN_ASSUMED_SIZE, name);
  return array->base_addr ? LAT_OK : lat_fortran_refuse("%s is not allocated", name);
}

/* Elements `first` to `first + count - 1`, in Fortran's order: in place if they are dense doubles.
 */
static const double *fetch(const CFI_cdesc_t *array, size_t first, size_t count, double batch[]) {
  bool is_double = array->type == CFI_type_double;
  if (is_double && is_dense(array)) return (const double *)array->base_addr + first;
  size_t length = lat_fortran_length(array);
  CFI_index_t step = array->rank ? array->dim[0].sm : 0;
  for (size_t done = 0; done < count;) {
    const char *from = array->base_addr;
    size_t rest = first + done, run = length - rest % length;
    for (int i = 0; i < array->rank; rest /= (size_t)array->dim[i++].extent)
      from += (CFI_index_t)(rest % (size_t)array->dim[i].extent) * array->dim[i].sm;
    for (; run && done < count; run--, from += step)
      batch[done++] = is_double ? *(const double *)from : *(const float *)from;
  }
  return batch;
}

/* Terms if `y` is NULL, else products. */
static void add(lat_accumulator *sum, const CFI_cdesc_t *x, const CFI_cdesc_t *y) {
  double xs[BATCH], ys[BATCH];
  size_t size = size_of(x);
  bool in_place = !y && x->type == CFI_type_double && is_dense(x);
  for (size_t done = 0, count; done < size; done += count) {
    count = in_place || size - done < BATCH ? size - done : BATCH;
    if (y)
      lat_accumulate_products(sum, fetch(x, done, count, xs), fetch(y, done, count, ys), count);
    else
      lat_accumulate(sum, fetch(x, done, count, xs), count);
  }
}

lat_status lat_fortran_accumulate(lat_accumulator *sum, const CFI_cdesc_t *terms) {
  LAT_FORTRAN_TRY_NAMED(check_terms(terms, "terms"));
  add(sum, terms, NULL);
  return LAT_OK;
}

lat_status lat_fortran_accumulate_products(lat_accumulator *sum, const CFI_cdesc_t *x,
                                           const CFI_cdesc_t *y) {
  LAT_FORTRAN_TRY_NAMED(check_terms(x, "x"));
  LAT_FORTRAN_TRY_NAMED(check_terms(y, "y"));
  bool conform = x->rank == y->rank;
  for (int i = 0; conform && i < x->rank; i++)
    conform = lat_fortran_extent(x, i) == lat_fortran_extent(y, i);
  if (!conform) return LAT_FORTRAN_NAMED(lat_fortran_refuse("x and y differ in shape"));
  add(sum, x, y);
  return LAT_OK;
}

lat_status lat_fortran_exact_sum(lat_grid *grid, const CFI_cdesc_t *terms, double *sum) {
  lat_accumulator own = {0};
  bool is_added = check_terms(terms, "terms") == LAT_OK;
  if (is_added) add(&own, terms, NULL);
  lat_status status = lat_accumulators_reduce(grid, is_added ? &own : NULL, 1, sum);
  return LAT_FORTRAN_NAMED(is_added ? status : check_terms(terms, "terms"));
}

lat_status lat_fortran_accumulators_reduce(lat_grid *grid, const CFI_cdesc_t *accumulators,
                                           const CFI_cdesc_t *sums) {
  size_t count = size_of(accumulators);
  if (!lat_fortran_is_assumed_size(accumulators) && size_of(sums) == count &&
      is_dense(accumulators) && is_dense(sums))
    return LAT_FORTRAN_NAMED(
        lat_accumulators_reduce(grid, accumulators->base_addr, count, sums->base_addr));
  lat_status status = lat_accumulators_reduce(grid, NULL, count, NULL);
  (void)status;
  return LAT_FORTRAN_NAMED(
      lat_fortran_refuse("accumulators and sums must be contiguous, and of one known size"));
}

/* NULL unless the result is a double that is complex just if the field is. */
static double *result_for(const lat_field *field, const CFI_cdesc_t *result) {
  if (!field || result->rank) return NULL;
  lat_type type = lat_field_describe(field).type;
  bool is_complex = type == LAT_COMPLEX_F64 || type == LAT_COMPLEX_F32;
  return lat_fortran_type(result) == (is_complex ? LAT_COMPLEX_F64 : LAT_F64) ? result->base_addr
                                                                              : NULL;
}

static lat_status explain(const lat_field *field, const double *result, lat_status status) {
  if (result || !field) return status;
  return lat_fortran_refuse("the result must be one real(c_double), or for a complex field one "
                            "complex(c_double)");
}

lat_status lat_fortran_field_exact_sum(const lat_field *field, const CFI_cdesc_t *sum) {
  double *result = result_for(field, sum);
  return LAT_FORTRAN_NAMED(explain(field, result, lat_field_exact_sum(field, result)));
}

lat_status lat_fortran_field_exact_dot(const lat_field *x, const lat_field *y,
                                       const CFI_cdesc_t *dot) {
  double *result = result_for(x, dot);
  return LAT_FORTRAN_NAMED(explain(x, result, lat_field_exact_dot(x, y, result)));
}
