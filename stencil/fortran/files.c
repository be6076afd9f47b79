/* Files, with offsets of any integer kind, names of any length, and bare arrays.
 *
 * Every call goes to the library even if an argument is refused here, with a value that the library
 * refuses too. So all ranks fail together, and a write that has failed keeps the commit from
 * succeeding. */
#include "buffers.h"
#include "sections.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
  int64_t value;     /* -1 if it is none */
  const char *wrong; /* then its name */
} integer;

static integer read_integer(const CFI_cdesc_t *scalar, const char *name) {
  const void *value = scalar->base_addr;
  if (!scalar->rank && value) {
    if (scalar->type == CFI_type_int8_t) return (integer){.value = *(const int8_t *)value};
    if (scalar->type == CFI_type_int16_t) return (integer){.value = *(const int16_t *)value};
    if (scalar->type == CFI_type_int32_t) return (integer){.value = *(const int32_t *)value};
    if (scalar->type == CFI_type_int64_t) return (integer){.value = *(const int64_t *)value};
  }
  return (integer){-1, name};
}

static lat_status explain_integer(integer given, lat_status status) {
  return given.wrong ? lat_fortran_refuse("%s must be one integer, of up to 64 bits", given.wrong)
                     : status;
}

/* A copy without trailing blanks. */
static char *read_name(const CFI_cdesc_t *name) {
  size_t length = name->elem_len;
  while (length && ((const char *)name->base_addr)[length - 1] == ' ') length--;
  return strndup(length ? name->base_addr : "", length);
}

lat_status lat_fortran_file_truncate(lat_file *file, const CFI_cdesc_t *bytes) {
  integer size = read_integer(bytes, "bytes");
  return LAT_FORTRAN_NAMED(explain_integer(size, lat_file_truncate(file, size.value)));
}

lat_status lat_fortran_file_read_bytes(lat_file *file, const CFI_cdesc_t *offset,
                                       const CFI_cdesc_t *data) {
  integer at = read_integer(offset, "offset");
  buffer b = read_buffer(data, "data");
  return LAT_FORTRAN_NAMED(
      explain_integer(at, explain(&b, lat_file_read_bytes(file, at.value, b.data, b.bytes))));
}

lat_status lat_fortran_file_write_bytes(lat_file *file, const CFI_cdesc_t *offset,
                                        const CFI_cdesc_t *data) {
  integer at = read_integer(offset, "offset");
  buffer b = read_buffer(data, "data");
  return LAT_FORTRAN_NAMED(
      explain_integer(at, explain(&b, lat_file_write_bytes(file, at.value, b.data, b.bytes))));
}

typedef struct {
  lat_fortran_array array; /* its data is NULL after a refusal */
  lat_status status;
  char refusal[256];
} bare_array;

/* The library needs no array from a rank without sites, so it would not refuse a null one. */
static bool has_sites(const lat_field *field) {
  const lat_domain *domain = lat_field_domain(field);
  for (int axis = 0; axis < lat_grid_ndims(lat_domain_grid(domain)); axis++)
    if (!lat_domain_count(domain, axis)) return false;
  return true;
}

static bare_array take(const lat_field *field, const CFI_cdesc_t *array) {
  bare_array taken = {0};
  if (!array || !field || !has_sites(field) || lat_field_describe(field).device) return taken;
  if (lat_fortran_check_array(field, array) == LAT_OK)
    taken.array.data = array->base_addr;
  else
    taken.status = lat_fortran_copy_for_field(field, array, NULL, NULL, &taken.array);
  if (taken.status != LAT_OK) snprintf(taken.refusal, sizeof taken.refusal, "%s", lat_last_error());
  return taken;
}

/* If the library has told all ranks of a null array, they then learn why it was refused. */
static lat_status give_back(const lat_field *field, const bare_array *taken, bool was_read,
                            lat_status status) {
  lat_fortran_release(taken->array, was_read);
  if (status != LAT_ERR_ARGUMENT || !field || !strstr(lat_last_error(), "data is NULL"))
    return status;
  lat_set_last_error(taken->refusal);
  return lat_fortran_agree(lat_domain_grid(lat_field_domain(field)), taken->status);
}

static lat_status read_part(lat_field *field, lat_file *file, const CFI_cdesc_t *offset,
                            const lat_file_part *part, const CFI_cdesc_t *array) {
  integer at = read_integer(offset, "offset");
  bare_array taken = take(field, array);
  lat_status status = array ? lat_field_read_on(field, taken.array.data, file, at.value, part)
                            : lat_field_read_part(field, file, at.value, part);
  return explain_integer(at, give_back(field, &taken, true, status));
}

static lat_status write_part(const lat_field *field, lat_file *file, const CFI_cdesc_t *offset,
                             const lat_file_part *part, const CFI_cdesc_t *array) {
  integer at = read_integer(offset, "offset");
  bare_array taken = take(field, array);
  lat_status status = array ? lat_field_write_on(field, taken.array.data, file, at.value, part)
                            : lat_field_write_part(field, file, at.value, part);
  return explain_integer(at, give_back(field, &taken, false, status));
}

lat_status lat_fortran_field_read_part(lat_field *field, lat_file *file, const CFI_cdesc_t *offset,
                                       const lat_file_part *part, const CFI_cdesc_t *array) {
  return LAT_FORTRAN_NAMED(read_part(field, file, offset, part, array));
}

lat_status lat_fortran_field_write_part(const lat_field *field, lat_file *file,
                                        const CFI_cdesc_t *offset, const lat_file_part *part,
                                        const CFI_cdesc_t *array) {
  return LAT_FORTRAN_NAMED(write_part(field, file, offset, part, array));
}

lat_status lat_fortran_field_read(lat_field *field, lat_file *file, const CFI_cdesc_t *offset,
                                  lat_byte_order order, const CFI_cdesc_t *array) {
  return LAT_FORTRAN_NAMED(read_part(field, file, offset, &(lat_file_part){.order = order}, array));
}

lat_status lat_fortran_field_write(const lat_field *field, lat_file *file,
                                   const CFI_cdesc_t *offset, lat_byte_order order,
                                   const CFI_cdesc_t *array) {
  return LAT_FORTRAN_NAMED(
      write_part(field, file, offset, &(lat_file_part){.order = order}, array));
}

lat_status lat_fortran_field_write_dataset(const lat_field *field, lat_file *file,
                                           const CFI_cdesc_t *name, const lat_file_part *part,
                                           const CFI_cdesc_t *array) {
  char *path = read_name(name);
  bare_array taken = take(field, array);
  lat_status status = array ? lat_field_write_dataset_on(field, taken.array.data, file, path, part)
                            : lat_field_write_dataset(field, file, path, part);
  free(path);
  return LAT_FORTRAN_NAMED(give_back(field, &taken, false, status));
}

lat_status lat_fortran_field_read_dataset(lat_field *field, lat_file *file, const CFI_cdesc_t *name,
                                          const lat_region *region, const CFI_cdesc_t *array,
                                          const CFI_cdesc_t *record) {
  integer index = record ? read_integer(record, "record") : (integer){0};
  char *path = index.wrong ? NULL : read_name(name);
  bare_array taken = take(field, array);
  void *data = taken.array.data;
  lat_status status = LAT_OK;
  if (record && taken.status == LAT_OK) /* it would take a null array for the field's own */
    status = lat_field_read_record(field, data, file, path, index.value, region);
  else if (array)
    status = lat_field_read_dataset_on(field, data, file, path, region);
  else
    status = lat_field_read_dataset(field, file, path, region);
  free(path);
  return LAT_FORTRAN_NAMED(explain_integer(index, give_back(field, &taken, true, status)));
}

/* A fault goes on as a type of 0, since only the boss's values must not be NULL. */
static buffer read_attribute(const CFI_cdesc_t *values) {
  buffer b = read_buffer(values, "values");
  if (!b.fault && !lat_fortran_is_logical(values)) b.type = lat_fortran_type(values);
  if (!b.fault && !b.type) spoil(&b, "must be real, complex or integer, of 32 or 64 bits");
  return b;
}

static lat_status move_attribute(bool writes, lat_file *file, const CFI_cdesc_t *object,
                                 const CFI_cdesc_t *name, const CFI_cdesc_t *values) {
  buffer b = read_attribute(values);
  char *owner = read_name(object), *key = read_name(name);
  lat_status status = writes ? lat_file_write_attribute(file, owner, key, b.data, b.count, b.type)
                             : lat_file_read_attribute(file, owner, key, b.data, b.count, b.type);
  free(owner);
  free(key);
  return explain(&b, status);
}

lat_status lat_fortran_file_write_attribute(lat_file *file, const CFI_cdesc_t *object,
                                            const CFI_cdesc_t *name, const CFI_cdesc_t *values) {
  return LAT_FORTRAN_NAMED(move_attribute(true, file, object, name, values));
}

lat_status lat_fortran_file_read_attribute(lat_file *file, const CFI_cdesc_t *object,
                                           const CFI_cdesc_t *name, const CFI_cdesc_t *values) {
  return LAT_FORTRAN_NAMED(move_attribute(false, file, object, name, values));
}
