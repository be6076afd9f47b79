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

/* Fortran has no array of arrays, so each is an optional argument: from, to, from2, to2 and so on.
 */
enum { FROM, TO, MOST_PAIRS = 8 };
#define PAIR(n) const CFI_cdesc_t *from##n, const CFI_cdesc_t *to##n
#define PAIR_PARAMETERS PAIR(1), PAIR(2), PAIR(3), PAIR(4), PAIR(5), PAIR(6), PAIR(7), PAIR(8)
#define PAIRS                                                                                      \
  ((const CFI_cdesc_t *[2][MOST_PAIRS]){{from1, from2, from3, from4, from5, from6, from7, from8},  \
                                        {to1, to2, to3, to4, to5, to6, to7, to8}})

/* By FROM and TO, and then by pair. */
typedef struct {
  void *data[2][MOST_PAIRS];
  lat_fortran_section *sections[2][MOST_PAIRS];
} addresses;

static const char *const argument_names[2][MOST_PAIRS] = {
    {"from", "from2", "from3", "from4", "from5", "from6", "from7", "from8"},
    {"to", "to2", "to3", "to4", "to5", "to6", "to7", "to8"}};

static lat_status blame(int end, int pair, lat_status status) {
  lat_fortran_refuse("%s: %s", argument_names[end][pair], lat_last_error());
  return status;
}

static lat_status take(const lat_field *field, const CFI_cdesc_t *array, bool blocks,
                       lat_fortran_array *taken) {
  taken->data = array->base_addr;
  if (lat_fortran_check_array(field, array) == LAT_OK) return LAT_OK;
  return blocks ? copy_section(field, array, taken) : lat_fortran_refuse_section(field, array);
}

/* A rank that lacks a field needs no arrays for it. */
static lat_status take_end(const lat_field *field, int end, const CFI_cdesc_t *arrays[], int count,
                           bool blocks, addresses *a) {
  for (int i = 0; field && i < MOST_PAIRS; i++) {
    if ((arrays[i] != NULL) != (i < count))
      return lat_fortran_refuse("%s is %sgiven, but the transfer's array_count is %d",
                                argument_names[end][i], arrays[i] ? "" : "not ", count);
    if (!arrays[i]) continue;
    lat_fortran_array taken = {0};
    lat_status status = take(field, arrays[i], blocks, &taken);
    if (status != LAT_OK) return blame(end, i, status);
    a->data[end][i] = taken.data;
    a->sections[end][i] = taken.section;
    /* The library would see this itself, were it not for the copies. */
    for (int j = 0; end == TO && j < i; j++)
      if (arrays[j]->base_addr == arrays[i]->base_addr &&
          lat_domain_local_sites(lat_field_domain(field)))
        return blame(end, i,
                     lat_fortran_refuse("it is the same array as %s", argument_names[TO][j]));
  }
  return LAT_OK;
}

static lat_status transfer_on(lat_transfer *transfer, const CFI_cdesc_t *arrays[2][MOST_PAIRS],
                              bool blocks) {
  if (!transfer) return lat_fortran_refuse("transfer is NULL");
  int count = lat_transfer_array_count(transfer);
  if (count > MOST_PAIRS)
    return lat_fortran_refuse("array_count is %d, but Fortran can give at most %d pairs of arrays",
                              count, MOST_PAIRS);
  addresses a = {0};
  lat_status status = take_end(lat_transfer_from(transfer), FROM, arrays[FROM], count, blocks, &a);
  if (status == LAT_OK)
    status = take_end(lat_transfer_to(transfer), TO, arrays[TO], count, blocks, &a);
  if (status == LAT_OK)
    status = (blocks ? lat_transfer_run_many : lat_transfer_begin_many)(
        transfer, (const void *const *)a.data[FROM], a.data[TO]);
  for (int end = FROM; end <= TO; end++)
    for (int i = 0; i < count; i++)
      lat_fortran_release((lat_fortran_array){a.data[end][i], a.sections[end][i]}, end == TO);
  return status;
}

static bool runs_on_its_fields(const lat_transfer *transfer,
                               const CFI_cdesc_t *arrays[2][MOST_PAIRS]) {
  for (int i = 0; i < MOST_PAIRS; i++)
    if (arrays[FROM][i] || arrays[TO][i]) return false;
  return transfer && lat_transfer_array_count(transfer) == 1;
}

lat_status lat_fortran_transfer_run(lat_transfer *transfer, PAIR_PARAMETERS) {
  return named(__func__, transfer,
               runs_on_its_fields(transfer, PAIRS) ? lat_transfer_run(transfer)
                                                   : transfer_on(transfer, PAIRS, true));
}

lat_status lat_fortran_transfer_begin(lat_transfer *transfer) {
  const CFI_cdesc_t *none[2][MOST_PAIRS] = {0};
  return named(__func__, transfer,
               runs_on_its_fields(transfer, none) ? lat_transfer_begin(transfer)
                                                  : transfer_on(transfer, none, false));
}

lat_status lat_fortran_transfer_begin_on(lat_transfer *transfer, PAIR_PARAMETERS) {
  return named(__func__, transfer, transfer_on(transfer, PAIRS, false));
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
