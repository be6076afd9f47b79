/* The C side of the Fortran module: it turns array descriptors and MPI handles into the arguments
 * of the public API. Its only callers, and so its only declarations, are the module's interfaces.
 */
#ifndef LAT_FORTRAN_GLUE_H
#define LAT_FORTRAN_GLUE_H

#include <ISO_Fortran_binding.h>
#include <latcomm.h>
#include <limits.h>

/** Sets the message, and gives LAT_ERR_ARGUMENT. */
__attribute__((format(printf, 1, 2), cold)) lat_status lat_fortran_refuse(const char *format, ...);

__attribute__((cold)) lat_status lat_fortran_out_of_memory(const char *name);

/** Collective: all ranks get the failure of the lowest one that has any. */
lat_status lat_fortran_agree(lat_grid *grid, lat_status status);

#define LAT_FORTRAN_TRY(call)                                                                      \
  do {                                                                                             \
    lat_status tried = (call);                                                                     \
    if (tried != LAT_OK) return tried;                                                             \
  } while (0)

/** Rewords the message for Fortran, and puts the call before it. `function` is lat_fortran_X, or
 *  lat_fortran_X_on, for the call lat_X. `plan` is the name of the plan, or NULL. */
__attribute__((cold)) lat_status lat_fortran_name_failure(lat_status status, const char *function,
                                                          const char *plan);

static inline lat_status lat_fortran_named(lat_status status, const char *function) {
  return status == LAT_OK ? status : lat_fortran_name_failure(status, function, NULL);
}

/* A function that the module calls returns every status through one of these two. */
#define LAT_FORTRAN_NAMED(status) lat_fortran_named(status, __func__)
#define LAT_FORTRAN_TRY_NAMED(call) LAT_FORTRAN_TRY(LAT_FORTRAN_NAMED(call))

/* gfortran describes an empty section whose bounds are two apart in the same way. */
#define LAT_FORTRAN_ASSUMED_SIZE                                                                   \
  "has no size: pass an assumed-size array as a(:n), and an empty section as a(1:0)"

static inline bool lat_fortran_is_assumed_size(const CFI_cdesc_t *array) {
  return array->rank && array->dim[array->rank - 1].extent == -1 &&
         array->attribute == CFI_attribute_other;
}

/** Of the first dimension: 1 for a scalar, and SIZE_MAX for an assumed-size array. */
size_t lat_fortran_length(const CFI_cdesc_t *array);

/* The first `count` entries of a scalar or a vector of integers. One that is too short or of
 * another type is refused by `name`. */
lat_status lat_fortran_read_longs(const CFI_cdesc_t *array, const char *name, size_t count,
                                  int64_t values[]);
lat_status lat_fortran_read_ints(const CFI_cdesc_t *array, const char *name, size_t count,
                                 int values[]);
lat_status lat_fortran_write_ints(const CFI_cdesc_t *array, const char *name, size_t count,
                                  const int values[]);

/** A size or an offset: one integer of either kind, which is not negative. */
lat_status lat_fortran_read_size(const CFI_cdesc_t *scalar, const char *name, int64_t *value);

/** A scalar integer of either kind. Anything else gives INT_MIN, which the library takes for no
 *  axis, rank or tag, and leaves its name in `*wrong`. */
static inline int lat_fortran_int(const CFI_cdesc_t *scalar, const char *name, const char **wrong) {
  if (!scalar->rank && scalar->type == CFI_type_int32_t) return *(int32_t *)scalar->base_addr;
  if (!scalar->rank && scalar->type == CFI_type_int64_t) {
    int64_t value = *(int64_t *)scalar->base_addr;
    if (value >= INT_MIN && value <= INT_MAX) return (int)value;
  }
  *wrong = name;
  return INT_MIN;
}

/** `status`, unless lat_fortran_int has left a name. */
static inline lat_status lat_fortran_explain_int(const char *wrong, lat_status status) {
  return wrong ? lat_fortran_refuse("%s must be one integer, which 32 bits hold", wrong) : status;
}

/** A logical counts as the integer of its size. 0 if latcomm has no such type. */
lat_type lat_fortran_type(const CFI_cdesc_t *array);
bool lat_fortran_is_logical(const CFI_cdesc_t *array);

/** As it is declared in Fortran, and then its constant. */
const char *lat_fortran_type_name(lat_type type);

/** Whether an array is laid out as the field's is. */
lat_status lat_fortran_check_array(const lat_field *field, const CFI_cdesc_t *array);

/** What a field makes of one dimension of an array. */
typedef struct {
  int axis;           /* -1: it holds components */
  int sites_an_entry; /* 2 along axis 0 of a field that stores one parity; else 1 */
  int64_t origin;     /* the entry of the first owned site, counted from 0 */
  int64_t stride;     /* the field's, in elements */
} lat_fortran_dimension;

/** Whether an array has the field's type and shape, whatever its strides. Its dimensions are taken
 *  to be in the order in which the field stores its axes. */
lat_status lat_fortran_check_shape(const lat_field *field, const CFI_cdesc_t *array,
                                   lat_fortran_dimension layout[]);

static inline int64_t lat_fortran_extent(const CFI_cdesc_t *array, int dimension) {
  return array->dim[dimension].extent > 0 ? array->dim[dimension].extent : 0;
}

#endif
