#include "stencil/hdf5/place.h"

#include <inttypes.h>
#include <stdio.h>

/* Only for one parity, since the shape of any other dataset gives it. */
#define COUNT_ATTRIBUTE "latcomm_count"

enum { VERSION = 1 };

lat_status lat_place_write(hid_t dataset, const lat_stored_field *field) {
  size_t axes = (size_t)field->ndims;
  const lat_region *region = &field->part.region;
  int32_t staggered[LAT_MAX_DIMS], parity = (int32_t)field->desc.parity;
  for (size_t axis = 0; axis < axes; axis++) staggered[axis] = field->desc.staggered[axis];
  LAT_TRY(lat_hdf5_write_numbers(dataset, LAT_VERSION_ATTRIBUTE, &(int32_t){VERSION}, 1, LAT_I32));
  LAT_TRY(lat_hdf5_write_numbers(dataset, LAT_START_ATTRIBUTE, region->start, axes, LAT_I64));
  LAT_TRY(lat_hdf5_write_numbers(dataset, LAT_STEP_ATTRIBUTE, region->step, axes, LAT_I64));
  LAT_TRY(lat_hdf5_write_numbers(dataset, LAT_STAGGERED_ATTRIBUTE, staggered, axes, LAT_I32));
  if (!parity) return LAT_OK;
  LAT_TRY(lat_hdf5_write_numbers(dataset, COUNT_ATTRIBUTE, region->count, axes, LAT_I64));
  return lat_hdf5_write_numbers(dataset, LAT_PARITY_ATTRIBUTE, &parity, 1, LAT_I32);
}

static lat_status read_list(hid_t dataset, const char *name, int64_t values[], size_t count,
                            int64_t least, int64_t most) {
  if (H5Aexists(dataset, name) == 0)
    return LAT_FAIL(LAT_ERR_IO, "it has some of latcomm's attributes, but lacks \"%s\"", name);
  LAT_TRY(lat_hdf5_read_numbers(dataset, name, values, count, LAT_I64));
  for (size_t i = 0; i < count; i++)
    if (values[i] < least || values[i] > most)
      return LAT_FAIL(LAT_ERR_IO, "it is damaged: \"%s\" holds %" PRId64, name, values[i]);
  return LAT_OK;
}

/* Leaves `values` alone if there is no such attribute. */
static lat_status read_optional(hid_t dataset, const char *name, int64_t values[], size_t count,
                                int64_t least, int64_t most) {
  return H5Aexists(dataset, name) == 0 ? LAT_OK
                                       : read_list(dataset, name, values, count, least, most);
}

static lat_status check_version(hid_t dataset) {
  int64_t version = VERSION;
  LAT_TRY(read_optional(dataset, LAT_VERSION_ATTRIBUTE, &version, 1, INT64_MIN, INT64_MAX));
  if (version == VERSION) return LAT_OK;
  return LAT_FAIL(LAT_ERR_IO, "it has version %" PRId64 ", but this latcomm reads version %d",
                  version, VERSION);
}

static bool records_a_place(hid_t dataset) {
  static const char *const names[] = {LAT_START_ATTRIBUTE, LAT_STEP_ATTRIBUTE,
                                      LAT_STAGGERED_ATTRIBUTE, LAT_PARITY_ATTRIBUTE};
  for (size_t i = 0; i < sizeof names / sizeof *names; i++)
    if (H5Aexists(dataset, names[i]) != 0) return true;
  return false;
}

static lat_status read_lengths(hid_t dataset, lat_place *place) {
  LAT_HDF5_OWN(space, H5Dget_space(dataset));
  hsize_t lengths[H5S_MAX_RANK];
  int rank = H5Sget_simple_extent_dims(space, lengths, NULL);
  LAT_HDF5_TRY(rank);
  int of_sites = place->parity ? 1 : place->axes;
  if (rank != of_sites && rank != of_sites + 1) return LAT_OK;
  place->components = rank > of_sites ? (int64_t)lengths[of_sites] : 1;
  if (place->parity)
    return read_optional(dataset, COUNT_ATTRIBUTE, place->count, (size_t)place->axes, 1, INT64_MAX);
  for (int axis = 0; axis < of_sites; axis++)
    place->count[axis] = (int64_t)lengths[of_sites - 1 - axis];
  return LAT_OK;
}

lat_status lat_place_read(hid_t dataset, lat_place *place) {
  *place = (lat_place){0};
  LAT_TRY(check_version(dataset));
  if (!records_a_place(dataset)) return LAT_OK;
  size_t axes = 0;
  LAT_TRY(lat_hdf5_count_values(dataset, LAT_START_ATTRIBUTE, &axes));
  if (!axes || axes > LAT_MAX_DIMS)
    return LAT_FAIL(LAT_ERR_IO, "it has some of latcomm's attributes, but \"%s\" has %zu values",
                    LAT_START_ATTRIBUTE, axes);
  int64_t parity = LAT_BOTH_PARITIES;
  LAT_TRY(read_list(dataset, LAT_START_ATTRIBUTE, place->start, axes, 0, INT64_MAX));
  LAT_TRY(read_list(dataset, LAT_STEP_ATTRIBUTE, place->step, axes, INT64_MIN, INT64_MAX));
  LAT_TRY(read_list(dataset, LAT_STAGGERED_ATTRIBUTE, place->staggered, axes, false, true));
  LAT_TRY(read_optional(dataset, LAT_PARITY_ATTRIBUTE, &parity, 1, LAT_BOTH_PARITIES, LAT_ODD));
  place->axes = (int)axes;
  place->parity = (lat_parity)parity;
  return read_lengths(dataset, place);
}

static lat_place place_of(const lat_stored_field *field) {
  lat_place place = {
      .axes = field->ndims, .parity = field->desc.parity, .components = field->desc.components};
  for (int axis = 0; axis < place.axes; axis++) {
    place.start[axis] = field->part.region.start[axis];
    place.step[axis] = field->part.region.step[axis];
    place.count[axis] = field->part.region.count[axis];
    place.staggered[axis] = field->desc.staggered[axis];
  }
  return place;
}

const char *lat_spell_list(const int64_t values[], int count, char text[LAT_LIST_BYTES]) {
  size_t used = 0;
  text[0] = '\0';
  for (int i = 0; i < count && used < LAT_LIST_BYTES; i++)
    used += (size_t)snprintf(text + used, LAT_LIST_BYTES - used, "%s%" PRId64, i ? ", " : "",
                             values[i]);
  return text;
}

#define SPELL(place, list) lat_spell_list((place)->list, (place)->axes, (char[LAT_LIST_BYTES]){""})

static bool stores_first_site(const lat_place *place) {
  bool is_odd = false;
  for (int axis = 0; axis < place->axes; axis++) is_odd ^= place->start[axis] & 1;
  return is_odd == (place->parity == LAT_ODD);
}

/* Moving a region by one site turns its even sites into odd ones, so the names need not agree. */
static lat_status match_parity(const lat_place *stored, const lat_place *own) {
  static const char *const names[] = {[LAT_BOTH_PARITIES] = "both parities",
                                      [LAT_EVEN] = "the even sites",
                                      [LAT_ODD] = "the odd sites"};
  if (!stored->parity != !own->parity)
    return LAT_FAIL(LAT_ERR_IO, "its parity differs: it holds %s, but the field holds %s",
                    names[stored->parity], names[own->parity]);
  if (!own->parity || stores_first_site(stored) == stores_first_site(own)) return LAT_OK;
  return LAT_FAIL(LAT_ERR_IO,
                  "its parity differs: it holds %s of a region that starts at (%s), but the field "
                  "holds %s of one that starts at (%s)",
                  names[stored->parity], SPELL(stored, start), names[own->parity],
                  SPELL(own, start));
}

/* What two axes must share. Each includes those before it. */
typedef enum { NOTHING, STAGGERING, STEP_PARITY, LENGTH } likeness;

static bool are_alike(const lat_place *stored, int a, const lat_place *own, int b, likeness level) {
  if (level >= STAGGERING && stored->staggered[a] != own->staggered[b]) return false;
  if (level >= STEP_PARITY && own->parity && (stored->step[a] ^ own->step[b]) & 1) return false;
  return level < LENGTH || !stored->count[a] || stored->count[a] == own->count[b];
}

/* Whether the axes from `a` and `b` on pair up in order, leaving out those of length 1. An axis of
 * unknown length may be one of those if its step is 1, so both choices are tried. */
static bool pair_up(const lat_place *stored, int a, const lat_place *own, int b, likeness level) {
  while (b < own->axes && own->count[b] == 1) b++;
  if (a == stored->axes) return b == own->axes;
  bool may_be_thin = stored->count[a] ? stored->count[a] == 1 : stored->step[a] == 1;
  if (may_be_thin && pair_up(stored, a + 1, own, b, level)) return true;
  return stored->count[a] != 1 && b < own->axes && are_alike(stored, a, own, b, level) &&
         pair_up(stored, a + 1, own, b + 1, level);
}

static lat_status match_axes(const lat_place *stored, const lat_place *own) {
  if (pair_up(stored, 0, own, 0, LENGTH)) return LAT_OK;
  if (pair_up(stored, 0, own, 0, NOTHING)) {
    if (!pair_up(stored, 0, own, 0, STAGGERING))
      return LAT_FAIL(LAT_ERR_IO, "it is staggered as (%s), but the field is staggered as (%s)",
                      SPELL(stored, staggered), SPELL(own, staggered));
    if (!pair_up(stored, 0, own, 0, STEP_PARITY))
      return LAT_FAIL(LAT_ERR_IO,
                      "its steps (%s) meet other sites of one parity than the region's steps (%s)",
                      SPELL(stored, step), SPELL(own, step));
  }
  if (!own->parity) return LAT_OK; /* the shapes differ too, which is the plainer message */
  if (!stored->count[0])
    return LAT_FAIL(LAT_ERR_IO, "its steps (%s) are not those of a region of (%s) sites",
                    SPELL(stored, step), SPELL(own, count));
  return LAT_FAIL(LAT_ERR_IO, "it holds one parity of (%s) sites, but the region has (%s)",
                  SPELL(stored, count), SPELL(own, count));
}

lat_status lat_place_match(const lat_place *place, const lat_stored_field *field) {
  if (!place->axes) return LAT_OK;
  if (!place->components)
    return LAT_FAIL(LAT_ERR_IO, "its shape does not fit latcomm's attributes, which give %d axes",
                    place->axes);
  lat_place own = place_of(field);
  LAT_TRY(match_parity(place, &own));
  if (place->components != own.components)
    return LAT_FAIL(LAT_ERR_IO,
                    "its number of components is %" PRId64 ", but the field's is %" PRId64,
                    place->components, own.components);
  return match_axes(place, &own);
}
