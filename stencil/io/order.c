#include "stencil/io/order.h"

#include "lattice/core/simd.h"
#include "lattice/core/types.h"
#include "stencil/geometry/region.h"

#include <endian.h>

static lat_type other_precision(lat_type type) {
  switch (type) {
  case LAT_F64: return LAT_F32;
  case LAT_F32: return LAT_F64;
  case LAT_COMPLEX_F64: return LAT_COMPLEX_F32;
  case LAT_COMPLEX_F32: return LAT_COMPLEX_F64;
  default: return type;
  }
}

bool lat_can_store_as(lat_type type, lat_type stored) {
  return stored == type || stored == other_precision(type);
}

static int words_in(lat_type type) {
  return type == LAT_COMPLEX_F64 || type == LAT_COMPLEX_F32 ? 2 : 1;
}

static lat_status resolve_part(const lat_field *field, lat_stored_field *stored) {
  lat_file_part *part = &stored->part;
  lat_type own = stored->desc.type;
  if (!part->type) part->type = own;
  LAT_REQUIRE(lat_type_size(part->type), "the type in the file is %d, which is no lat_type",
              (int)part->type);
  LAT_REQUIRE(lat_can_store_as(own, part->type),
              "the type in the file is %s, but must be the field's, %s, or its other precision",
              lat_type_name(part->type), lat_type_name(own));
  LAT_REQUIRE((unsigned)part->order <= LAT_BIG_ENDIAN, "order is %d, which is no lat_byte_order",
              (int)part->order);
  int64_t extent[LAT_MAX_DIMS];
  for (int axis = 0; axis < stored->ndims; axis++) extent[axis] = lat_field_extent(field, axis);
  return lat_region_resolve("region", stored->ndims, extent, &part->region);
}

lat_status lat_stored_field_of(const lat_field *field, const lat_file_part *part,
                               lat_stored_field *stored) {
  LAT_REQUIRE_SET(field);
  const lat_domain *domain = lat_field_domain(field);
  *stored = (lat_stored_field){.field = field,
                               .ndims = lat_grid_ndims(lat_domain_grid(domain)),
                               .desc = lat_field_describe(field)};
  if (part) stored->part = *part;
  LAT_TRY(resolve_part(field, stored));
  stored->site_bytes = lat_type_size(stored->part.type) * (size_t)stored->desc.components;
  stored->desc.component_stride = lat_field_component_stride(field);
  lat_box block;
  for (int axis = 0; axis < LAT_MAX_DIMS; axis++) {
    stored->whole.count[axis] = stored->part.region.count[axis];
    block.count[axis] = axis < stored->ndims ? lat_field_count(field, axis) : 1;
    block.start[axis] = stored->origin_site[axis] = lat_domain_start(domain, axis);
  }
  stored->owned = lat_region_indices(&stored->part.region, &block);
  return LAT_OK;
}

static int64_t global_site(const lat_stored_field *field, int axis, int64_t index) {
  return field->part.region.start[axis] + index * field->part.region.step[axis];
}

static int64_t sign_of(const lat_stored_field *field, int axis, int64_t index) {
  return global_site(field, axis, index) & 1 ? -1 : 1;
}

static bool parity_alternates(const lat_stored_field *field, int axis) {
  return field->part.region.step[axis] & 1;
}

/* Even less odd coordinates in a range of indices. For a box it is the product over the axes. */
static int64_t even_excess(const lat_stored_field *field, int axis, int64_t start, int64_t count) {
  return sign_of(field, axis, start) * (parity_alternates(field, axis) ? count & 1 : count);
}

static int64_t of_parity(lat_parity parity, int64_t sites, int64_t excess) {
  if (parity == LAT_BOTH_PARITIES) return sites;
  return (int64_t)(((uint64_t)sites + (uint64_t)(parity == LAT_EVEN ? excess : -excess)) / 2);
}

int64_t lat_stored_sites(const lat_stored_field *field, const lat_box *box) {
  int64_t sites = 1, excess = 1;
  for (int axis = 0; axis < field->ndims; axis++) {
    sites *= box->count[axis];
    excess *= even_excess(field, axis, box->start[axis], box->count[axis]);
  }
  return of_parity(field->desc.parity, sites, excess);
}

int64_t lat_stored_before(const lat_stored_field *field, const lat_box *box, const int64_t site[]) {
  int64_t sites = 0, excess = 0, layer_sites = 1, layer_excess = 1;
  for (int axis = 0; axis < field->ndims; axis++) {
    int64_t start = box->start[axis], layers = site[axis] - start;
    sites += layers * layer_sites;
    layer_sites *= box->count[axis];
    if (field->desc.parity == LAT_BOTH_PARITIES) continue;
    excess = excess * sign_of(field, axis, site[axis]) +
             even_excess(field, axis, start, layers) * layer_excess;
    layer_excess *= even_excess(field, axis, start, box->count[axis]);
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
  for (int axis = 0; axis < field->ndims; axis++)
    skipped ^= global_site(field, axis, at->first[axis]) & 1;
  at->first[0] += skipped;
  if (parity_alternates(field, 0))
    at->sites = (at->sites - skipped + 1) / 2;
  else if (skipped)
    at->sites = 0;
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

/* Runs of words, `step` bytes apart. */
typedef struct {
  char *first;
  ptrdiff_t step;
  size_t word_bytes;
} spaced;

LAT_INLINE void copy_spaced(spaced to, spaced from, int64_t runs, size_t bytes) {
  for (int64_t i = 0; i < runs; i++)
    memcpy(to.first + i * to.step, from.first + i * from.step, bytes);
}

LAT_CLONED static void convert_spaced(spaced to, spaced from, int64_t runs, size_t words) {
  for (int64_t i = 0; i < runs; i++) {
    void *target = to.first + i * to.step;
    const void *source = from.first + i * from.step;
    if (to.word_bytes == sizeof(float))
      for (size_t w = 0; w < words; w++) ((float *)target)[w] = (float)((const double *)source)[w];
    else
      for (size_t w = 0; w < words; w++) ((double *)target)[w] = ((const float *)source)[w];
  }
}

static void move_spaced(spaced to, spaced from, int64_t runs, size_t words) {
  if (to.step == (ptrdiff_t)(words * to.word_bytes) &&
      from.step == (ptrdiff_t)(words * from.word_bytes)) {
    words *= (size_t)runs;
    runs = 1;
  }
  size_t bytes = words * to.word_bytes;
  if (to.word_bytes != from.word_bytes)
    convert_spaced(to, from, runs, words);
  else if (bytes == sizeof(double)) /* a constant size is one instruction, not a call */
    copy_spaced(to, from, runs, sizeof(double));
  else if (bytes == sizeof(float))
    copy_spaced(to, from, runs, sizeof(float));
  else
    copy_spaced(to, from, runs, bytes);
}

/* In elements, from one stored site of a row to the next. */
static int64_t row_step(const lat_stored_field *field) {
  bool halved = field->desc.parity != LAT_BOTH_PARITIES && !parity_alternates(field, 0);
  return field->part.region.step[0] / (halved ? 2 : 1) * field->desc.stride[0];
}

static int64_t element_index(const lat_stored_field *field, const int64_t site[]) {
  int64_t index = 0;
  for (int axis = 0; axis < field->ndims; axis++) {
    int64_t local = global_site(field, axis, site[axis]) - field->origin_site[axis];
    if (axis == 0 && field->desc.parity != LAT_BOTH_PARITIES) local /= 2;
    index += local * field->desc.stride[axis];
  }
  return index;
}

void lat_copy_owned(const lat_stored_field *field, lat_file_direction direction, const lat_box *box,
                    char *packed) {
  const lat_field_desc *desc = &field->desc;
  ptrdiff_t element = (ptrdiff_t)lat_type_size(desc->type);
  size_t parts = (size_t)words_in(desc->type);
  int planes = desc->component_stride == 1 ? 1 : desc->components;
  size_t words = parts * (size_t)(desc->components / planes);
  spaced array = {NULL, row_step(field) * element, (size_t)element / parts};
  spaced file = {NULL, (ptrdiff_t)field->site_bytes, lat_type_size(field->part.type) / parts};
  row at = first_row(field, box);
  do {
    int64_t index = element_index(field, at.first);
    for (int plane = 0; at.sites && plane < planes; plane++) {
      array.first = field->origin + (index + plane * desc->component_stride) * element;
      file.first = packed + (size_t)plane * words * file.word_bytes;
      if (direction == LAT_TO_FILE)
        move_spaced(file, array, at.sites, words);
      else
        move_spaced(array, file, at.sites, words);
    }
    packed += (size_t)at.sites * field->site_bytes;
  } while (next_row(field, box, &at));
}

void lat_copy_share(const lat_stored_field *field, lat_file_direction direction, const lat_box *box,
                    char *packed, const lat_box *chunk, char *run) {
  row at = first_row(field, box);
  do {
    size_t bytes = (size_t)at.sites * field->site_bytes;
    size_t before = (size_t)lat_stored_before(field, chunk, at.first);
    if (bytes) copy_run(direction, packed, run + before * field->site_bytes, bytes);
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
  swap_words(data, bytes, lat_type_size(type) / (size_t)words_in(type));
}
