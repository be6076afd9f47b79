/* Transfers, on their own fields or on arrays that are checked against those. */
#include "sections.h"

/* As LAT_FORTRAN_NAMED, with the transfer's name. */
static inline lat_status named(const char *function, const lat_transfer *transfer,
                               lat_status status) {
  if (status == LAT_OK) return status;
  return lat_fortran_name_failure(status, function, transfer ? lat_transfer_name(transfer) : NULL);
}

lat_status lat_fortran_transfer_create(const lat_transfer_desc *desc, const char *name,
                                       lat_transfer **transfer) {
  lat_transfer_desc whole = *desc;
  if (*name) whole.name = name;
  lat_status status = lat_transfer_create(&whole, transfer);
  return status == LAT_OK ? status : lat_fortran_name_failure(status, __func__, whole.name);
}

/* A transfer touches no ghosts, so only the owned sites are copied. */
static lat_status copy_section(const lat_field *field, const CFI_cdesc_t *array,
                               lat_fortran_array *taken) {
  lat_box owned = {0};
  for (int axis = 0; axis < LAT_MAX_DIMS; axis++) owned.count[axis] = lat_field_count(field, axis);
  return lat_fortran_copy_for_field(field, array, &owned, NULL, taken);
}

/* A rank that lacks a field needs no array for it. */
static lat_status take_end(const lat_field *field, const CFI_cdesc_t *array, const char *name,
                           bool blocks, lat_fortran_array *taken) {
  if (!field) return LAT_OK;
  if (!array) return lat_fortran_refuse("%s is not given, but the other array is", name);
  taken->data = array->base_addr;
  if (lat_fortran_check_array(field, array) == LAT_OK) return LAT_OK;
  lat_status status =
      blocks ? copy_section(field, array, taken) : lat_fortran_refuse_section(field, array);
  if (status != LAT_OK) lat_fortran_refuse("%s: %s", name, lat_last_error());
  return status;
}

static lat_status transfer_on(lat_transfer *transfer, const CFI_cdesc_t *from,
                              const CFI_cdesc_t *to, bool blocks) {
  if (!transfer) return lat_fortran_refuse("transfer is NULL");
  lat_fortran_array source = {0}, target = {0};
  lat_status status = take_end(lat_transfer_from(transfer), from, "from", blocks, &source);
  if (status == LAT_OK) status = take_end(lat_transfer_to(transfer), to, "to", blocks, &target);
  if (status == LAT_OK)
    status =
        (blocks ? lat_transfer_run_on : lat_transfer_begin_on)(transfer, source.data, target.data);
  lat_fortran_release(source, false);
  lat_fortran_release(target, true);
  return status;
}

lat_status lat_fortran_transfer_run(lat_transfer *transfer, const CFI_cdesc_t *from,
                                    const CFI_cdesc_t *to) {
  return named(__func__, transfer,
               from || to ? transfer_on(transfer, from, to, true) : lat_transfer_run(transfer));
}

lat_status lat_fortran_transfer_begin(lat_transfer *transfer) {
  return named(__func__, transfer, lat_transfer_begin(transfer));
}

lat_status lat_fortran_transfer_begin_on(lat_transfer *transfer, const CFI_cdesc_t *from,
                                         const CFI_cdesc_t *to) {
  return named(__func__, transfer, transfer_on(transfer, from, to, false));
}

lat_status lat_fortran_transfer_test(lat_transfer *transfer, bool *done) {
  return named(__func__, transfer, lat_transfer_test(transfer, done));
}

lat_status lat_fortran_transfer_complete(lat_transfer *transfer) {
  return named(__func__, transfer, lat_transfer_complete(transfer));
}

lat_status lat_fortran_transfer_request(lat_transfer *transfer, lat_request **request) {
  return named(__func__, transfer, lat_transfer_request(transfer, request));
}

lat_status lat_fortran_transfer_destroy(lat_transfer **transfer) {
  lat_status status = lat_transfer_destroy(transfer);
  return named(__func__, *transfer, status);
}
