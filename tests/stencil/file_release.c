/* fields-0.1.0.bin is what save_fields wrote when linked with release 0.1.0, on 4 ranks. */
#include "tests/support/folder.h"

#include <string.h>

#define OLD_FILE STENCIL_TESTS "/fields-0.1.0.bin"
#define HEADER "three fields\n"

enum { FIELDS = 3, MOST_BYTES = 4096 };

static const lat_byte_order orders[FIELDS] = {LAT_BIG_ENDIAN, LAT_LITTLE_ENDIAN, LAT_BIG_ENDIAN};
static const lat_field_desc descs[FIELDS] = {
    {LAT_F64, 2, .planar = true, .staggered = {false, true}, .ghost_low = {1, 1, 1}},
    {LAT_COMPLEX_F32, 1, .parity = LAT_ODD},
    {LAT_I32, 3, .ghost_high = {2}}};

static size_t encode(lat_type type, int value, void *element) {
  if (type == LAT_F64) memcpy(element, &(double){value + 0.25}, sizeof(double));
  if (type == LAT_I32) memcpy(element, &(int32_t){-value}, sizeof(int32_t));
  if (type == LAT_COMPLEX_F32) memcpy(element, (float[]){(float)value, 0.5F}, 2 * sizeof(float));
  return lat_type_size(type);
}

/* Sets each owned element from its global position, or with `checking` compares it. */
static void visit_sites(const lat_field *field, bool checking) {
  lat_field_desc desc = lat_field_describe(field);
  int64_t nx = lat_field_count(field, 0), ny = lat_field_count(field, 1);
  for (int64_t site = 0; site < nx * ny * lat_field_count(field, 2); site++) {
    int64_t local[] = {site % nx, site / nx % ny, site / nx / ny}, index = 0, digits = 0, sum = 0;
    for (int axis = 0; axis < 3; axis++) {
      int64_t global = lat_domain_start(lat_field_domain(field), axis) + local[axis];
      index += (axis == 0 && desc.parity ? local[0] / 2 : local[axis]) * desc.stride[axis];
      digits = 10 * digits + global;
      sum += global;
    }
    for (int c = 0; c < desc.components && (!desc.parity || sum % 2); c++) {
      char value[sizeof(double)];
      size_t bytes = encode(desc.type, (int)(10 * digits + c), value);
      char *element = (char *)lat_field_origin(field) +
                      (index + c * lat_field_component_stride(field)) * (int64_t)bytes;
      if (!checking) memcpy(element, value, bytes);
      CHECK(!memcmp(element, value, bytes), "site %03d is wrong", (int)digits);
    }
  }
}

static void save_fields(lat_grid *grid, lat_field *const fields[], const char *path) {
  lat_file *file = NULL;
  OK(lat_file_open(grid, path, LAT_FILE_REPLACE, &file));
  OK(lat_file_write_bytes(file, 0, HEADER, strlen(HEADER)));
  for (int i = 0; i < FIELDS; i++) {
    visit_sites(fields[i], false);
    OK(lat_field_write(fields[i], file, lat_file_size(file), orders[i]));
  }
  OK(lat_file_commit(&file));
}

static void check_old_fields(lat_grid *grid, lat_field *const fields[]) {
  lat_file *file = NULL;
  int64_t offset = strlen(HEADER);
  OK(lat_file_open(grid, OLD_FILE, LAT_FILE_READ, &file));
  for (int i = 0; i < FIELDS; offset += lat_field_file_bytes(fields[i++])) {
    OK(lat_field_read(fields[i], file, offset, orders[i]));
    visit_sites(fields[i], true);
  }
  cr_assert_eq(offset, lat_file_size(file));
  OK(lat_file_close(&file));
}

static size_t read_whole(const char *path, char bytes[MOST_BYTES]) {
  FILE *stream = fopen(path, "re");
  cr_assert(stream);
  size_t count = fread(bytes, 1, MOST_BYTES, stream);
  fclose(stream);
  return count;
}

MPI_TEST_ONCE(file, release_0_1_0_stored_the_same_bytes, "1 3") {
  enter_new_folder();
  lat_grid *grid = NULL;
  lat_domain *domain = NULL;
  lat_field *fields[FIELDS];
  OK(lat_grid_create(MPI_COMM_WORLD, &(lat_grid_desc){.ndims = 3}, &grid));
  OK(lat_domain_create(grid, &(lat_domain_desc){.extent = {5, 4, 3}}, &domain));
  for (int i = 0; i < FIELDS; i++) OK(lat_field_create(domain, &descs[i], &fields[i]));
  check_old_fields(grid, fields);
  save_fields(grid, fields, "new");
  char before[MOST_BYTES], now[MOST_BYTES];
  size_t bytes = read_whole(OLD_FILE, before);
  cr_assert(read_whole("new", now) == bytes && !memcmp(before, now, bytes));
  for (int i = 0; i < FIELDS; i++) OK(lat_field_destroy(&fields[i]));
  OK(lat_domain_destroy(&domain));
  OK(lat_grid_destroy(&grid));
  remove_folder();
}
