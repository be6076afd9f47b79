/* Running halos, on their own fields or on arrays that are checked against those. */
#include "sections.h"

/* As LAT_FORTRAN_NAMED, with the halo's name. */
static inline lat_status named(const char *function, const lat_halo *halo, lat_status status) {
  if (status == LAT_OK) return status;
  return lat_fortran_name_failure(status, function, halo ? lat_halo_name(halo) : NULL);
}

static lat_status check_count(const lat_halo *halo, int count, const char *what) {
  if (!halo) return lat_fortran_refuse("halo is NULL");
  int planned = 0;
  while (lat_halo_field(halo, planned)) planned++;
  if (count == planned) return LAT_OK;
  return lat_fortran_refuse("%d %s are given, but the halo was made for %d", count, what, planned);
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
  lat_fortran_section *sections[MOST_ARRAYS];
} addresses;

/* The halo touches no site that may be written while it is in flight, so those are not copied. */
static lat_status copy_section(const lat_halo *halo, const CFI_cdesc_t *arrays[], int i,
                               addresses *a) {
  lat_overlap overlap;
  lat_fortran_array taken;
  LAT_FORTRAN_TRY(lat_halo_overlap(halo, i, &overlap));
  LAT_FORTRAN_TRY(lat_fortran_copy_for_field(lat_halo_field(halo, i), arrays[i], NULL,
                                             &overlap.writable, &taken));
  a->data[i] = taken.data;
  a->sections[i] = taken.section;
  for (int other = 0; other < a->count; other++)
    if (other != i && arrays[other]->base_addr == arrays[i]->base_addr)
      return lat_fortran_refuse("it is also array %d, so it cannot be copied to get its field's "
                                "strides",
                                other + 1);
  return LAT_OK;
}

/* If the call `blocks`, release the arrays afterwards, even after a failure. */
static lat_status take_arrays(const lat_halo *halo, const CFI_cdesc_t *arrays[], bool blocks,
                              addresses *a) {
  a->count = 0;
  for (int i = 0; i < MOST_ARRAYS; i++) {
    if (!arrays[i]) continue;
    if (i > a->count)
      return lat_fortran_refuse("array %d is given, but not array %d", i + 1, a->count + 1);
    a->sections[a->count] = NULL;
    a->data[a->count++] = arrays[i]->base_addr;
  }
  if (a->count) LAT_FORTRAN_TRY(check_count(halo, a->count, "arrays"));
  for (int i = 0; i < a->count; i++) {
    const lat_field *field = lat_halo_field(halo, i);
    if (lat_fortran_check_array(field, arrays[i]) == LAT_OK) continue;
    lat_status status =
        blocks ? copy_section(halo, arrays, i, a) : lat_fortran_refuse_section(field, arrays[i]);
    if (status == LAT_OK) continue;
    lat_fortran_refuse("array %d: %s", i + 1, lat_last_error());
    return status;
  }
  return LAT_OK;
}

static void release_arrays(const addresses *a) {
  for (int i = 0; i < a->count; i++)
    lat_fortran_release((lat_fortran_array){a->data[i], a->sections[i]}, true);
}

lat_status lat_fortran_halo_exchange(lat_halo *halo, ARRAY_PARAMETERS) {
  addresses a;
  lat_status status = take_arrays(halo, ARRAYS, true, &a);
  if (status == LAT_OK)
    status = a.count ? lat_halo_exchange_on(halo, a.data) : lat_halo_exchange(halo);
  release_arrays(&a);
  return named(__func__, halo, status);
}

lat_status lat_fortran_halo_reverse(lat_halo *halo, lat_op op, ARRAY_PARAMETERS) {
  addresses a;
  lat_status status = take_arrays(halo, ARRAYS, true, &a);
  if (status == LAT_OK)
    status = a.count ? lat_halo_reverse_on(halo, a.data, op) : lat_halo_reverse(halo, op);
  release_arrays(&a);
  return named(__func__, halo, status);
}

lat_status lat_fortran_halo_begin(lat_halo *halo) {
  return named(__func__, halo, lat_halo_begin(halo));
}

lat_status lat_fortran_halo_begin_on(lat_halo *halo, ARRAY_PARAMETERS) {
  addresses a;
  lat_status status = take_arrays(halo, ARRAYS, false, &a);
  return named(__func__, halo, status == LAT_OK ? lat_halo_begin_on(halo, a.data) : status);
}

lat_status lat_fortran_halo_begin_with(lat_halo *halo, lat_field *const fields[], int count) {
  lat_status status = check_count(halo, count, "fields");
  return named(__func__, halo, status == LAT_OK ? lat_halo_begin_with(halo, fields) : status);
}

lat_status lat_fortran_halo_reverse_begin(lat_halo *halo, lat_op op) {
  return named(__func__, halo, lat_halo_reverse_begin(halo, op));
}

lat_status lat_fortran_halo_reverse_begin_on(lat_halo *halo, lat_op op, ARRAY_PARAMETERS) {
  addresses a;
  lat_status status = take_arrays(halo, ARRAYS, false, &a);
  if (status == LAT_OK) status = lat_halo_reverse_begin_on(halo, a.data, op);
  return named(__func__, halo, status);
}

lat_status lat_fortran_halo_test(lat_halo *halo, bool *done) {
  return named(__func__, halo, lat_halo_test(halo, done));
}

lat_status lat_fortran_halo_complete(lat_halo *halo) {
  return named(__func__, halo, lat_halo_complete(halo));
}

lat_status lat_fortran_halo_request(lat_halo *halo, lat_request **request) {
  return named(__func__, halo, lat_halo_request(halo, request));
}

lat_status lat_fortran_halo_overlap(const lat_halo *halo, const CFI_cdesc_t *field,
                                    lat_overlap *overlap) {
  const char *wrong = NULL;
  lat_status status = lat_halo_overlap(halo, lat_fortran_int(field, "field", &wrong), overlap);
  return named(__func__, halo, lat_fortran_explain_int(wrong, status));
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
  lat_status status = lat_halo_shear(halo, across, other, sites);
  return named(__func__, halo, lat_fortran_explain_int(wrong, status));
}

lat_status lat_fortran_halo_destroy(lat_halo **halo) {
  lat_status status = lat_halo_destroy(halo);
  return named(__func__, *halo, status);
}
