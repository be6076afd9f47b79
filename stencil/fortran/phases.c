/* Packing and unpacking Fortran's scalars, arrays and sections in a phase. */
#include "buffers.h"
#include "sections.h"

typedef struct {
  lat_fortran_array array;
  size_t bytes;
} record;

static inline lat_status take(const CFI_cdesc_t *data, record *r) {
  buffer b = read_buffer(data, "data");
  *r = (record){{b.data, NULL}, b.bytes};
  bool is_strided = b.fault && data->base_addr && !lat_fortran_is_assumed_size(data);
  return is_strided ? lat_fortran_copy_densely(data, &r->array) : explain(&b, LAT_OK);
}

typedef lat_status writer(lat_phase *, int, const void *, size_t);

static inline lat_status append(writer *call, lat_phase *phase, const CFI_cdesc_t *dest,
                                const CFI_cdesc_t *data) {
  const char *wrong = NULL;
  int rank = lat_fortran_int(dest, "dest", &wrong);
  LAT_FORTRAN_TRY(lat_fortran_explain_int(wrong, LAT_OK));
  record r;
  LAT_FORTRAN_TRY(take(data, &r));
  lat_status status = call(phase, rank, r.array.data, r.bytes);
  lat_fortran_release(r.array, false);
  return status;
}

lat_status lat_fortran_phase_pack(lat_phase *phase, const CFI_cdesc_t *dest,
                                  const CFI_cdesc_t *data) {
  return LAT_FORTRAN_NAMED(append(lat_phase_pack, phase, dest, data));
}

lat_status lat_fortran_phase_write_frame(lat_phase *phase, const CFI_cdesc_t *dest,
                                         const CFI_cdesc_t *data) {
  return LAT_FORTRAN_NAMED(append(lat_phase_write_frame, phase, dest, data));
}

lat_status lat_fortran_phase_unpack(lat_phase *phase, const CFI_cdesc_t *data) {
  record r;
  LAT_FORTRAN_TRY_NAMED(take(data, &r));
  lat_status status = lat_phase_unpack(phase, r.array.data, r.bytes);
  lat_fortran_release(r.array, status == LAT_OK);
  return LAT_FORTRAN_NAMED(status);
}

lat_status lat_fortran_phase_packed(const lat_phase *phase, const CFI_cdesc_t *dest,
                                    size_t *bytes) {
  const char *wrong = NULL;
  lat_status status = lat_phase_packed(phase, lat_fortran_int(dest, "dest", &wrong), bytes);
  return LAT_FORTRAN_NAMED(lat_fortran_explain_int(wrong, status));
}

lat_status lat_fortran_phase_view(lat_phase *phase, const CFI_cdesc_t *bytes, const void **data) {
  int64_t size = 0;
  *data = NULL;
  LAT_FORTRAN_TRY_NAMED(lat_fortran_read_size(bytes, "bytes", &size));
  return LAT_FORTRAN_NAMED(lat_phase_view(phase, (size_t)size, data));
}
