/* What check.py launches. On a 6 x 5 x 4 lattice, word w of a site is x + 10 y + 100 z + w / 4. */
#include "tests/support/harness.h"

#include <stdio.h>

static lat_grid *grid;
static lat_domain *domain;
static lat_file *file;

typedef enum { FILL, CHECK_ALL, CHECK_PLANE } action;

/* CHECK_PLANE: only z = 2 has been read. */
static void visit(const lat_field *field, action what) {
  lat_field_desc desc = lat_field_describe(field);
  int64_t nx = lat_field_count(field, 0), ny = lat_field_count(field, 1);
  int parts = desc.type == LAT_COMPLEX_F64 ? 2 : 1;
  for (int64_t site = 0; site < nx * ny * lat_field_count(field, 2); site++) {
    int64_t local[] = {site % nx, site / nx % ny, site / nx / ny}, index = 0, digits = 0, sum = 0;
    for (int axis = 2; axis >= 0; axis--) {
      int64_t global = lat_domain_start(domain, axis) + local[axis];
      index += (axis == 0 && desc.parity ? local[0] / 2 : local[axis]) * desc.stride[axis];
      digits = 10 * digits + global;
      sum += global;
    }
    if (desc.type == LAT_I32) ((int32_t *)lat_field_origin(field))[index] = (int32_t)digits;
    if (desc.type == LAT_I32 || (desc.parity && sum % 2 == 0)) continue;
    double *words = (double *)lat_field_origin(field) + parts * index;
    for (int w = 0; w < parts * desc.components; w++) {
      double value = what == CHECK_PLANE && digits / 100 != 2 ? 0 : (double)digits + w / 4.0;
      if (what == FILL) words[w] = value;
      CHECK(words[w] == value, "site %03d is wrong", (int)digits);
    }
  }
}

static lat_field *new_field(lat_field_desc desc) {
  lat_field *field = NULL;
  desc.ghost_low[1] = 1;
  OK(lat_field_create(domain, &desc, &field));
  return field;
}

static void start(void) {
  OK(lat_grid_create(MPI_COMM_WORLD, &(lat_grid_desc){.ndims = 3}, &grid));
  OK(lat_domain_create(grid, &(lat_domain_desc){.extent = {6, 5, 4}}, &domain));
}

static void end(void) {
  OK(lat_domain_destroy(&domain));
  OK(lat_grid_destroy(&grid));
}

static void store(lat_field_desc desc, const char *name, const lat_file_part *part) {
  lat_field *field = new_field(desc);
  visit(field, FILL);
  OK(lat_field_write_dataset(field, file, name, part));
  OK(lat_field_destroy(&field));
}

static void set_reals(const char *object, const char *name, size_t count, const double values[]) {
  OK(lat_file_write_attribute(file, object, name, world_rank ? NULL : values, count, LAT_F64));
}

MPI_TEST_ONCE(hdf5, writes, "") {
  start();
  const lat_field_desc real = {.type = LAT_F64};
  OK(lat_file_open(grid, "ours & co.h5", LAT_FILE_REPLACE, &file));
  store((lat_field_desc){LAT_F64, .components = 2}, "u", NULL);
  store(real, "early/mirror",
        &(lat_file_part){{{5, 0, 2}, {0, 0, 1}, {-2}}, LAT_F32, LAT_BIG_ENDIAN});
  store(real, "u", NULL);
  store((lat_field_desc){LAT_F64, .components = 2}, "uv", NULL);
  store((lat_field_desc){LAT_I32, .staggered = {true}}, "/late/faces", NULL);
  store((lat_field_desc){LAT_F64, .components = 3}, "late/a<\"&>", NULL);
  store((lat_field_desc){.type = LAT_COMPLEX_F64}, "complex", NULL);
  store((lat_field_desc){LAT_F64, .parity = LAT_ODD}, "odd", NULL);
  static int64_t counting[20000];
  for (int i = 0; i < 20000; i++) counting[i] = i;
  OK(lat_file_write_attribute(file, "u", "long", counting, 20000, LAT_I64));
  OK(lat_file_write_attribute(file, "/", "phase", (float[]){1, 2}, 1, LAT_COMPLEX_F32));
  OK(lat_file_write_text(file, "u", "units", "\u00b5m"));
  set_reals("early", "time", 1, (double[]){0.5});
  set_reals("late", "time", 1, (double[]){10});
  set_reals("/", "origin", 2, (double[]){1, 2});
  set_reals("/", "spacing", 2, (double[]){0.5, 0.25});
  set_reals("/", "z", 3, (double[]){0, 1, 4});
  FAILS(lat_file_write_xdmf(file), LAT_ERR_ARGUMENT, "\"z\" has no finite entry 3");
  set_reals("/", "z", 4, (double[]){0, 1, 4, 9});
  OK(lat_file_write_xdmf(file));
  OK(lat_file_commit(&file));

  OK(lat_file_open(grid, "ours & co.h5", LAT_FILE_UPDATE, &file));
  store((lat_field_desc){LAT_I32, .staggered = {[2] = true}}, "a:b", NULL);
  FAILS(lat_file_write_xdmf(file), LAT_ERR_ARGUMENT, "lacks \"z_faces\"");
  set_reals("/", "z_faces", 5, (double[]){0, 1, 2, 3, 4});
  FAILS(lat_file_write_xdmf(file), LAT_ERR_ARGUMENT, "\"a:b\" has a colon");
  store(real, "a b", NULL);
  FAILS(lat_file_write_xdmf(file), LAT_ERR_ARGUMENT, "\"a b\" has a blank");
  store(real, "u", &(lat_file_part){.type = LAT_F32});
  OK(lat_file_discard(&file));
  end();
}

static void load(lat_type type, const char *name, const lat_region *region) {
  lat_field *field = new_field((lat_field_desc){.type = type});
  OK(lat_field_read_dataset(field, file, name, region));
  visit(field, region ? CHECK_PLANE : CHECK_ALL);
  OK(lat_field_destroy(&field));
}

static void refuse_datasets(void) {
  static const char *const cases[][2] = {{"transposed", "its shape is (6, 5, 4)"},
                                         {"plane", "last axis first, is (4, 5, 6)"},
                                         {"half", "it holds float16"},
                                         {"integers", "holds int64, but the field holds float64"},
                                         {"newer", "it has version 2"},
                                         {"unwritten", "never written"},
                                         {"a", "not a dataset"},
                                         {"no/such", "the dataset \"no/such\" in \"theirs.h5\""}};
  lat_field *field = new_field((lat_field_desc){.type = LAT_F64});
  visit(field, FILL);
  for (size_t i = 0; i < sizeof cases / sizeof *cases; i++)
    FAILS(lat_field_read_dataset(field, file, cases[i][0], NULL), LAT_ERR_IO, cases[i][1]);
  visit(field, CHECK_ALL);
  OK(lat_field_destroy(&field));
}

static void read_attributes(void) {
  int32_t step = 0;
  double box[3] = {0};
  char text[7];
  OK(lat_file_read_attribute(file, "/", "step", &step, 1, LAT_I32));
  OK(lat_file_read_attribute(file, "/", "box", box, 3, LAT_F64));
  static const char *const cases[][2] = {{"huge", "it holds 1099511627776"},
                                         {"half", "it holds 0.5"},
                                         {"box", "has 3 values, not 1"},
                                         {"title", "does not hold real numbers"},
                                         {"none", "no such attribute"}};
  for (size_t i = 0; i < sizeof cases / sizeof *cases; i++)
    FAILS(lat_file_read_attribute(file, "/", cases[i][0], &step, 1, LAT_I32), LAT_ERR_IO,
          cases[i][1]);
  cr_assert(step == 7 && box[0] == 1 && box[2] == 3);
  OK(lat_file_read_text(file, "/", "title", text, sizeof text));
  cr_assert_str_eq(text, "\u00b5m");
  OK(lat_file_read_text(file, "/", "fixed", text, sizeof text));
  cr_assert_str_eq(text, "padded");
  FAILS(lat_file_read_text(file, "/", "fixed", text, 6), LAT_ERR_ARGUMENT, "room for 5");
  FAILS(lat_file_read_text(file, "/", "step", text, 6), LAT_ERR_IO, "does not hold text");
}

MPI_TEST_ONCE(hdf5, reads, "") {
  start();
  OK(lat_file_open(grid, "theirs.h5", LAT_FILE_READ, &file));
  load(LAT_F64, "soft", NULL);
  load(LAT_COMPLEX_F64, "complex", NULL);
  load(LAT_F64, "plane", &(lat_region){.start = {0, 0, 2}, .count = {0, 0, 1}});
  refuse_datasets();
  read_attributes();
  OK(lat_file_close(&file));

  static const char *const unfit[][2] = {{"raw.bin", "\"raw.bin\" as an HDF5 file"},
                                         {"cut.h5", "truncated"}};
  for (int i = 0; i < 2; i++) {
    OK(lat_file_open(grid, unfit[i][0], i ? LAT_FILE_READ : LAT_FILE_UPDATE, &file));
    FAILS(lat_file_read_text(file, "/", "a", (char[2]){""}, 2), LAT_ERR_IO, unfit[i][1]);
    OK(lat_file_close(&file));
  }

  OK(lat_file_open(grid, "theirs.h5", LAT_FILE_UPDATE, &file));
  store((lat_field_desc){.type = LAT_F64}, "plane", NULL);
  OK(lat_file_write_attribute(file, "/", "step", &(int32_t){8}, 1, LAT_I32));
  OK(lat_file_commit(&file));
  end();
}
