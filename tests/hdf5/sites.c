#include "tests/hdf5/sites.h"

double pattern_at(const int64_t site[3], int word) {
  return (double)(site[0] + 10 * site[1] + 100 * site[2]) + word / 16.0;
}

void *next_stored(const lat_field *field, int64_t *index, int64_t site[3]) {
  lat_field_desc desc = lat_field_describe(field);
  const lat_domain *domain = lat_field_domain(field);
  int axes = lat_grid_ndims(lat_domain_grid(domain));
  for (;;) {
    int64_t rest = (*index)++, element = 0;
    site[0] = site[1] = site[2] = 0;
    for (int axis = 0; axis < axes && axis < 3; axis++) {
      int64_t count = lat_field_count(field, axis);
      if (!count) return NULL;
      int64_t local = rest % count;
      rest /= count;
      site[axis] = lat_domain_start(domain, axis) + local;
      element += (axis == 0 && desc.parity ? local / 2 : local) * desc.stride[axis];
    }
    if (rest) return NULL;
    if (!desc.parity || (site[0] + site[1] + site[2]) % 2 == (desc.parity == LAT_ODD))
      return (char *)lat_field_origin(field) + element * (int64_t)lat_type_size(desc.type);
  }
}

static void set_word(lat_type type, void *words, int word, double value) {
  switch (type) {
  case LAT_F64: ((double *)words)[word] = value; break;
  case LAT_F32: ((float *)words)[word] = (float)value; break;
  case LAT_I64: ((int64_t *)words)[word] = (int64_t)(16 * value); break;
  case LAT_BYTE: ((uint8_t *)words)[word] = (uint8_t)(int)(16 * value); break;
  default: ((int32_t *)words)[word] = (int32_t)(16 * value);
  }
}

lat_field *sample_create(const sample *wanted, bool filled) {
  lat_grid_desc ranks = {0};
  lat_domain_desc sites = {0};
  for (; ranks.ndims < 3 && wanted->extent[ranks.ndims]; ranks.ndims++)
    sites.extent[ranks.ndims] = wanted->extent[ranks.ndims];
  lat_field_desc desc = wanted->desc;
  if (!desc.type) desc.type = LAT_F64;
  lat_grid *grid = NULL;
  lat_domain *domain = NULL;
  lat_field *field = NULL;
  OK(lat_grid_create(MPI_COMM_WORLD, &ranks, &grid));
  OK(lat_domain_create(grid, &sites, &domain));
  OK(lat_field_create(domain, &desc, &field));
  int64_t index = 0, site[3];
  for (void *words; filled && (words = next_stored(field, &index, site));)
    for (int word = 0; word < lat_field_describe(field).components; word++)
      set_word(desc.type, words, word, pattern_at(site, word));
  return field;
}

void sample_destroy(lat_field *field) {
  lat_domain *domain = lat_field_domain(field);
  lat_grid *grid = lat_domain_grid(domain);
  OK(lat_field_destroy(&field));
  OK(lat_domain_destroy(&domain));
  OK(lat_grid_destroy(&grid));
}

void sample_write(const sample *wanted, lat_file *file, const char *name) {
  lat_field *field = sample_create(wanted, true);
  OK(lat_field_write_dataset(field, file, name, &(lat_file_part){.region = wanted->region}));
  sample_destroy(field);
}
