#include "stencil/io/order.h"

#include "lattice/core/simd.h"

#include <endian.h>

lat_stored_field lat_stored_field_of(const lat_field *field) {
  const lat_domain *domain = lat_field_domain(field);
  lat_stored_field stored = {.ndims = lat_grid_ndims(lat_domain_grid(domain)),
                             .desc = lat_field_describe(field),
                             .origin = lat_field_origin(field)};
  stored.element_bytes = lat_type_size(stored.desc.type);
  stored.site_bytes = stored.element_bytes * (size_t)stored.desc.components;
  stored.desc.component_stride = lat_field_component_stride(field);
  for (int axis = 0; axis < LAT_MAX_DIMS; axis++) {
    bool used = axis < stored.ndims;
    stored.whole.count[axis] = used ? lat_field_extent(field, axis) : 1;
    stored.owned.count[axis] = used ? lat_field_count(field, axis) : 1;
    stored.owned.start[axis] = lat_domain_start(domain, axis);
  }
  return stored;
}

static int64_t sign_of(int64_t index) { return index & 1 ? -1 : 1; }

/* Even less odd indices in a range. For a box it is the product over the axes. */
static int64_t even_excess(int64_t start, int64_t count) { return count & 1 ? sign_of(start) : 0; }

static int64_t of_parity(lat_parity parity, int64_t sites, int64_t excess) {
  if (parity == LAT_BOTH_PARITIES) return sites;
  return (sites + (parity == LAT_EVEN ? excess : -excess)) / 2;
}

int64_t lat_stored_sites(const lat_stored_field *field, const lat_box *box) {
  int64_t sites = 1, excess = 1;
  for (int axis = 0; axis < field->ndims; axis++) {
    sites *= box->count[axis];
    excess *= even_excess(box->start[axis], box->count[axis]);
  }
  return of_parity(field->desc.parity, sites, excess);
}

int64_t lat_stored_before(const lat_stored_field *field, const lat_box *box, const int64_t site[]) {
  int64_t sites = 0, excess = 0, layer_sites = 1, layer_excess = 1;
  for (int axis = 0; axis < field->ndims; axis++) {
    int64_t start = box->start[axis], layers = site[axis] - start;
    sites += layers * layer_sites;
    excess = excess * sign_of(site[axis]) + even_excess(start, layers) * layer_excess;
    layer_sites *= box->count[axis];
    layer_excess *= even_excess(start, box->count[axis]);
  }
  return of_parity(field->desc.parity, sites, excess);
}

/* The stored sites of a box along axis 0. */
typedef struct {
  int64_t first[LAT_MAX_DIMS], sites;
} row;

static void fit_row(const lat_stored_field *field, const lat_box *box, row *at) {
  at->first[0] = box->start[0];
  at->sites = box->count[0];
  if (field->desc.parity == LAT_BOTH_PARITIES) return;
  int64_t skipped = field->desc.parity == LAT_ODD;
  for (int axis = 0; axis < field->ndims; axis++) skipped ^= at->first[axis] & 1;
  at->first[0] += skipped;
  at->sites = (at->sites - skipped + 1) / 2;
}

static row first_row(const lat_stored_field *field, const lat_box *box) {
  row at;
  memcpy(at.first, box->start, sizeof at.first);
  fit_row(field, box, &at);
  return at;
}

static bool next_row(const lat_stored_field *field, const lat_box *box, row *at) {
  for (int axis = 1; axis < field->ndims; axis++) {
    if (++at->first[axis] < box->start[axis] + box->count[axis]) {
      fit_row(field, box, at);
      return true;
    }
    at->first[axis] = box->start[axis];
  }
  return false;
}

/* The file's side of a copy is `outer`. */
LAT_INLINE void copy_run(lat_file_direction direction, char *inner, char *outer, size_t bytes) {
  if (direction == LAT_TO_FILE)
    memcpy(outer, inner, bytes);
  else
    memcpy(inner, outer, bytes);
}

LAT_INLINE void copy_spaced(lat_file_direction direction, char *inner, ptrdiff_t inner_step,
                            char *outer, size_t outer_step, int64_t count, size_t bytes) {
  for (int64_t i = 0; i < count; i++)
    copy_run(direction, inner + i * inner_step, outer + (size_t)i * outer_step, bytes);
}

static void copy_row(const lat_stored_field *field, lat_file_direction direction, char *site,
                     char *packed, int64_t sites) {
  ptrdiff_t element = (ptrdiff_t)field->element_bytes, step = field->desc.stride[0] * element;
  size_t site_bytes = field->site_bytes;
  int pieces = field->desc.component_stride == 1 ? 1 : field->desc.components;
  size_t bytes = pieces == 1 ? site_bytes : field->element_bytes;
  if (pieces == 1 && step == (ptrdiff_t)site_bytes) {
    copy_run(direction, site, packed, (size_t)sites * site_bytes);
    return;
  }
  for (int piece = 0; piece < pieces; piece++, packed += bytes) {
    char *first = site + piece * field->desc.component_stride * element;
    if (bytes == sizeof(double)) /* a constant size is one instruction, not a call */
      copy_spaced(direction, first, step, packed, site_bytes, sites, sizeof(double));
    else if (bytes == sizeof(float))
      copy_spaced(direction, first, step, packed, site_bytes, sites, sizeof(float));
    else
      copy_spaced(direction, first, step, packed, site_bytes, sites, bytes);
  }
}

void lat_copy_owned(const lat_stored_field *field, lat_file_direction direction, const lat_box *box,
                    char *packed) {
  row at = first_row(field, box);
  do {
    int64_t along = at.first[0] - field->owned.start[0];
    if (field->desc.parity != LAT_BOTH_PARITIES) along /= 2;
    int64_t index = along * field->desc.stride[0];
    for (int axis = 1; axis < field->ndims; axis++)
      index += (at.first[axis] - field->owned.start[axis]) * field->desc.stride[axis];
    copy_row(field, direction, field->origin + index * (int64_t)field->element_bytes, packed,
             at.sites);
    packed += (size_t)at.sites * field->site_bytes;
  } while (next_row(field, box, &at));
}

void lat_copy_share(const lat_stored_field *field, lat_file_direction direction, const lat_box *box,
                    char *packed, const lat_box *chunk, char *run) {
  row at = first_row(field, box);
  do {
    size_t bytes = (size_t)at.sites * field->site_bytes;
    size_t before = (size_t)lat_stored_before(field, chunk, at.first);
    copy_run(direction, packed, run + before * field->site_bytes, bytes);
    packed += bytes;
  } while (next_row(field, box, &at));
}

LAT_CLONED static void swap_words(char *data, size_t bytes, size_t word_bytes) {
  if (word_bytes == sizeof(uint64_t))
    for (uint64_t *word = (uint64_t *)data; (char *)word < data + bytes; word++)
      *word = __builtin_bswap64(*word);
  if (word_bytes == sizeof(uint32_t))
    for (uint32_t *word = (uint32_t *)data; (char *)word < data + bytes; word++)
      *word = __builtin_bswap32(*word);
}

void lat_convert_bytes(lat_type type, lat_byte_order order, char *data, size_t bytes) {
  if (order != (BYTE_ORDER == LITTLE_ENDIAN ? LAT_BIG_ENDIAN : LAT_LITTLE_ENDIAN)) return;
  bool pairs = type == LAT_COMPLEX_F64 || type == LAT_COMPLEX_F32;
  swap_words(data, bytes, lat_type_size(type) / (pairs ? 2 : 1));
}
