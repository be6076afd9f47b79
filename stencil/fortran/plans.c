/* Running halos and transfers, on their own fields or on arrays that are checked against those. */
#include "glue.h"

static lat_status check_count(const lat_halo *halo, int count, const char *what) {
  if (!halo) return lat_fortran_refuse("halo is null");
  int planned = 0;
  while (lat_halo_field(halo, planned)) planned++;
  if (count == planned) return LAT_OK;
  return lat_fortran_refuse("%d %s are given, but the halo was made for %d", count, what, planned);
}

lat_status lat_fortran_halo_begin_with(lat_halo *halo, lat_field *const fields[], int count) {
  LAT_FORTRAN_TRY(check_count(halo, count, "fields"));
  return lat_halo_begin_with(halo, fields);
}

lat_status lat_fortran_halo_overlap(const lat_halo *halo, const CFI_cdesc_t *field,
                                    lat_overlap *overlap) {
  const char *wrong = NULL;
  lat_status status = lat_halo_overlap(halo, lat_fortran_int(field, "field", &wrong), overlap);
  return lat_fortran_explain_int(wrong, status);
}

/* Fortran has no array of arrays, so each is an optional argument. */
enum { MOST_ARRAYS = 8 };
#define ARRAY_PARAMETERS                                                                           \
  const CFI_cdesc_t *a1, const CFI_cdesc_t *a2, const CFI_cdesc_t *a3, const CFI_cdesc_t *a4,      \
      const CFI_cdesc_t *a5, const CFI_cdesc_t *a6, const CFI_cdesc_t *a7, const CFI_cdesc_t *a8
#define ARRAYS ((const CFI_cdesc_t *[MOST_ARRAYS]){a1, a2, a3, a4, a5, a6, a7, a8})

typedef struct {
  int count;
  void *data[MOST_ARRAYS];
} addresses;

static lat_status read_arrays(const lat_halo *halo, const CFI_cdesc_t *arrays[], addresses *a) {
  a->count = 0;
  for (int i = 0; i < MOST_ARRAYS; i++) {
    if (!arrays[i]) continue;
    if (i > a->count)
      return lat_fortran_refuse("array %d is given, but not array %d", i + 1, a->count + 1);
    a->data[a->count++] = arrays[i]->base_addr;
  }
  if (a->count) LAT_FORTRAN_TRY(check_count(halo, a->count, "arrays"));
  for (int i = 0; i < a->count; i++)
    if (lat_fortran_check_array(lat_halo_field(halo, i), arrays[i]) != LAT_OK)
      return lat_fortran_refuse("array %d: %s", i + 1, lat_last_error());
  return LAT_OK;
}

lat_status lat_fortran_halo_exchange(lat_halo *halo, ARRAY_PARAMETERS) {
  addresses a;
  LAT_FORTRAN_TRY(read_arrays(halo, ARRAYS, &a));
  return a.count ? lat_halo_exchange_on(halo, a.data) : lat_halo_exchange(halo);
}

lat_status lat_fortran_halo_reverse(lat_halo *halo, lat_op op, ARRAY_PARAMETERS) {
  addresses a;
  LAT_FORTRAN_TRY(read_arrays(halo, ARRAYS, &a));
  return a.count ? lat_halo_reverse_on(halo, a.data, op) : lat_halo_reverse(halo, op);
}

lat_status lat_fortran_halo_begin_on(lat_halo *halo, ARRAY_PARAMETERS) {
  addresses a;
  LAT_FORTRAN_TRY(read_arrays(halo, ARRAYS, &a));
  return lat_halo_begin_on(halo, a.data);
}

lat_status lat_fortran_halo_reverse_begin_on(lat_halo *halo, lat_op op, ARRAY_PARAMETERS) {
  addresses a;
  LAT_FORTRAN_TRY(read_arrays(halo, ARRAYS, &a));
  return lat_halo_reverse_begin_on(halo, a.data, op);
}

lat_status lat_fortran_halo_shear(lat_halo *halo, const CFI_cdesc_t *axis, const CFI_cdesc_t *along,
                                  const CFI_cdesc_t *shift) {
  const char *wrong = NULL;
  int across = lat_fortran_int(axis, "axis", &wrong),
      other = lat_fortran_int(along, "along", &wrong);
  int64_t sites = 0;
  if (shift->rank || lat_fortran_read_longs(shift, "shift", 1, &sites) != LAT_OK) {
    wrong = "shift";
    across = INT_MIN; /* so that all ranks fail */
  }
  return lat_fortran_explain_int(wrong, lat_halo_shear(halo, across, other, sites));
}

/* A rank that lacks a field needs no array for it. */
static lat_status read_end(const lat_field *field, const CFI_cdesc_t *array, const char *name,
                           void **data) {
  *data = NULL;
  if (!field) return LAT_OK;
  if (!array) return lat_fortran_refuse("%s is not given, but the other array is", name);
  *data = array->base_addr;
  if (lat_fortran_check_array(field, array) == LAT_OK) return LAT_OK;
  return lat_fortran_refuse("%s: %s", name, lat_last_error());
}

typedef lat_status transfer_call(lat_transfer *, const void *, void *);

static lat_status transfer_on(transfer_call *call, lat_transfer *transfer, const CFI_cdesc_t *from,
                              const CFI_cdesc_t *to) {
  if (!transfer) return lat_fortran_refuse("transfer is null");
  void *source, *target;
  LAT_FORTRAN_TRY(read_end(lat_transfer_from(transfer), from, "from", &source));
  LAT_FORTRAN_TRY(read_end(lat_transfer_to(transfer), to, "to", &target));
  return call(transfer, source, target);
}

lat_status lat_fortran_transfer_run(lat_transfer *transfer, const CFI_cdesc_t *from,
                                    const CFI_cdesc_t *to) {
  return from || to ? transfer_on(lat_transfer_run_on, transfer, from, to)
                    : lat_transfer_run(transfer);
}

lat_status lat_fortran_transfer_begin_on(lat_transfer *transfer, const CFI_cdesc_t *from,
                                         const CFI_cdesc_t *to) {
  return transfer_on(lat_transfer_begin_on, transfer, from, to);
}
