/* Regions and precision in files. The oracle walks the region site by site. */
#include "stencil/io/file.h"
#include "tests/stencil/holder.h"
#include "tests/support/folder.h"

#include <endian.h>
#include <string.h>

enum { OFFSET = 5 };

static bool is_double(lat_type type) { return type == LAT_F64 || type == LAT_COMPLEX_F64; }
static bool is_single(lat_type type) { return type == LAT_F32 || type == LAT_COMPLEX_F32; }
static int words_in(lat_type type) {
  return 1 + (type == LAT_COMPLEX_F64 || type == LAT_COMPLEX_F32);
}

/* Word `serial` as `type` holds it. With `rounded` it has been a float on the way. */
static size_t encode(lat_type type, int64_t serial, bool rounded, unsigned char *word) {
  size_t bytes = lat_type_size(type) / (size_t)words_in(type);
  double real = (double)serial + 0.1;
  if (is_double(type))
    memcpy(word, &(double){rounded ? (float)real : real}, bytes);
  else if (is_single(type))
    memcpy(word, &(float){(float)real}, bytes);
  else
    fill_pattern(word, bytes, (uint64_t)serial);
  return bytes;
}

/* NULL unless this rank owns the site. */
static unsigned char *address_of(const holder *held, const int64_t site[], int component) {
  lat_field_desc desc = lat_field_describe(held->field);
  int64_t index = component * lat_field_component_stride(held->field);
  for (int axis = 0; axis < lat_grid_ndims(held->grid); axis++) {
    int64_t local = site[axis] - lat_domain_start(held->domain, axis);
    if (local < 0 || local >= lat_field_count(held->field, axis)) return NULL;
    index += (axis == 0 && desc.parity ? local / 2 : local) * desc.stride[axis];
  }
  return (unsigned char *)lat_field_origin(held->field) + index * (int64_t)lat_type_size(desc.type);
}

static bool next_in_region(const lat_field *field, int ndims, const lat_region *region,
                           int64_t site[]) {
  for (int axis = 0; axis < ndims; axis++) {
    int64_t step = region->step[axis] ? region->step[axis] : 1;
    site[axis] += step;
    if (site[axis] >= 0 && site[axis] < lat_field_extent(field, axis) &&
        (site[axis] - region->start[axis]) / step != region->count[axis])
      return true;
    site[axis] = region->start[axis];
  }
  return false;
}

static void write_word(const lat_file_part *part, lat_type type, int64_t serial, bool rounded,
                       FILE *image) {
  unsigned char word[8];
  size_t bytes = encode(part->type ? part->type : type, serial, rounded, word);
  bool swapped = part->order == (htobe16(1) == 1 ? LAT_LITTLE_ENDIAN : LAT_BIG_ENDIAN);
  for (size_t i = 0; i < bytes; i++) fputc(word[swapped ? bytes - 1 - i : i], image);
}

/* Sets the owned sites of the region, and writes to `image`, if any, what the file must hold. */
static void walk(const holder *held, const lat_file_part *part, bool rounded, FILE *image) {
  lat_field_desc desc = lat_field_describe(held->field);
  int ndims = lat_grid_ndims(held->grid), words = words_in(desc.type);
  int64_t site[LAT_MAX_DIMS], serial = 0;
  memcpy(site, part->region.start, sizeof site);
  do {
    int64_t sum = 0;
    for (int axis = 0; axis < ndims; axis++) sum += site[axis];
    if (desc.parity == (sum % 2 ? LAT_EVEN : LAT_ODD)) continue;
    for (int c = 0; c < desc.components; c++) {
      unsigned char *element = address_of(held, site, c);
      for (int w = 0; w < words; w++, serial++) {
        if (element) element += encode(desc.type, serial, rounded, element);
        if (image) write_word(part, desc.type, serial, is_single(desc.type), image);
      }
    }
  } while (next_in_region(held->field, ndims, &part->region, site));
}

static lat_file_part random_part(const holder *held, lat_byte_order order, uint64_t *seed) {
  static const lat_type other[LAT_BYTE + 1] = {[LAT_F64] = LAT_F32,
                                               [LAT_F32] = LAT_F64,
                                               [LAT_COMPLEX_F64] = LAT_COMPLEX_F32,
                                               [LAT_COMPLEX_F32] = LAT_COMPLEX_F64};
  lat_file_part part = {.order = order};
  if (random_below(seed, 2)) part.type = other[lat_field_describe(held->field).type];
  for (int axis = 0; axis < lat_grid_ndims(held->grid); axis++) {
    if (!random_below(seed, 4)) continue;
    int64_t extent = lat_field_extent(held->field, axis), step = (int64_t)random_below(seed, 7) - 3;
    int64_t margin = (int64_t)random_below(seed, (uint64_t)extent / 2 + 1);
    int64_t fitting = 1 + (extent - 1 - margin) / (step ? llabs(step) : 1);
    part.region.start[axis] = step < 0 ? extent - 1 - margin : margin;
    part.region.step[axis] = step;
    if (random_below(seed, 2)) part.region.count[axis] = 1 + (int64_t)random_below(seed, fitting);
  }
  return part;
}

static void expect_file(const char *image, size_t bytes) {
  char *found = malloc(bytes + 1);
  FILE *stream = fopen("part", "re");
  CHECK(stream && fseek(stream, OFFSET, SEEK_SET) == 0, "cannot open the file");
  CHECK(fread(found, 1, bytes + 1, stream) == bytes, "wrong length");
  CHECK(!memcmp(found, image, bytes), "wrong contents");
  fclose(stream);
  free(found);
}

static lat_field *layout_of(const holder *held) {
  lat_field_desc desc = lat_field_describe(held->field);
  desc.data = NULL;
  desc.layout_only = true;
  lat_field *layout = NULL;
  OK(lat_field_create(held->domain, &desc, &layout));
  return layout;
}

/* Mostly with tiny chunks, so that small fields are cut inside their rows and sites too. */
static lat_file *open_part(lat_grid *grid, lat_file_mode mode, size_t bytes, uint64_t *seed) {
  lat_file *file = NULL;
  OK(lat_file_open(grid, "part", mode, &file));
  if (random_below(seed, 4))
    file->chunk_bytes = (int64_t)(1 + bytes / (1 + random_below(seed, 20)));
  file->block_bytes = random_below(seed, 2) ? file->chunk_bytes : 1;
  return file;
}

/* `given` NULL: a random one. `dataset` NULL: plain bytes. */
static void check_round_trip(contents what, const lat_file_part *given, const char *dataset,
                             uint64_t *seed) {
  holder writer = hold_at_random(what, seed), reader = hold_at_random(what, seed);
  lat_file_part part = given ? *given : random_part(&writer, what.order, seed);
  char *image = NULL;
  size_t bytes = 0;
  FILE *stream = open_memstream(&image, &bytes);
  walk(&writer, &part, false, stream);
  fclose(stream);
  CHECK(lat_field_part_bytes(writer.field, &part) == (int64_t)bytes, "wrong lat_field_part_bytes");

  bool is_bare = random_below(seed, 2);
  lat_field *from = layout_of(&writer), *to = layout_of(&reader);
  const void *source = lat_field_describe(writer.field).data;
  void *target = lat_field_describe(reader.field).data;
  lat_file *file = open_part(writer.grid, LAT_FILE_REPLACE, bytes, seed);
  if (dataset) {
    OK(is_bare ? lat_field_write_dataset_on(from, source, file, dataset, &part)
               : lat_field_write_dataset(writer.field, file, dataset, &part));
    OK(lat_file_commit(&file));
    file = open_part(reader.grid, LAT_FILE_READ, bytes, seed);
    OK(is_bare ? lat_field_read_dataset_on(to, target, file, dataset, &part.region)
               : lat_field_read_dataset(reader.field, file, dataset, &part.region));
    OK(lat_file_close(&file));
  } else {
    OK(is_bare ? lat_field_write_on(from, source, file, OFFSET, &part)
               : lat_field_write_part(writer.field, file, OFFSET, &part));
    OK(is_bare ? lat_field_read_on(to, target, file, bytes ? OFFSET : 0, &part)
               : lat_field_read_part(reader.field, file, bytes ? OFFSET : 0, &part));
    OK(lat_file_commit(&file));
    expect_file(image, bytes);
  }
  OK(lat_field_destroy(&from));
  OK(lat_field_destroy(&to));

  unsigned char *got = memcpy(malloc(reader.bytes), reader.array, reader.bytes);
  memset(reader.array, UNTOUCHED, reader.bytes);
  walk(&reader, &part, is_single(part.type), NULL);
  CHECK(!memcmp(got, reader.array, reader.bytes), "the array differs after a read");
  free(got);
  free(image);
  let_go(&reader);
  let_go(&writer);
}

MPI_TEST_ONCE(file, random_parts_match_a_walk_over_the_region, "1 2 4") {
  enter_new_folder();
  uint64_t seed = (uint64_t)world_size;
  for (int trial = 0; trial < (world_size == 1 ? 400 : 160 / world_size); trial++) {
    contents what = random_contents(&seed);
    check_round_trip(what, NULL, NULL, &seed);
  }
  remove_folder();
}

MPI_TEST_ONCE(file, parts_of_many_chunks, "4") {
  enter_new_folder();
  uint64_t seed = 1;
  const lat_file_part part = {{.start = {40, 1, 3}, .step = {-1, 2, -2}}, LAT_F64, LAT_BIG_ENDIAN};
  for (int trial = 0; trial < 4; trial++)
    check_round_trip(
        (contents){.grid = {3, .extent = {43, 50, 4}},
                   .field = {LAT_F32, 150, .parity = trial % 2 ? LAT_EVEN : LAT_BOTH_PARITIES}},
        &part, NULL, &seed);
  remove_folder();
}

static void *no_memory(void *context, size_t bytes) {
  (void)context, (void)bytes;
  return NULL;
}

static void no_release(void *context, void *memory) { (void)context, (void)memory; }

static lat_status no_copy(void *context, void *to, const void *from, size_t bytes) {
  (void)context, (void)to, (void)from, (void)bytes;
  return LAT_ERR_DEVICE;
}

static lat_status no_launch(void *context, const lat_launch *launch) {
  (void)context, (void)launch;
  return LAT_ERR_DEVICE;
}

/* Only rank 1 has a device. */
static void refuse_a_device(const holder *held, lat_file *file) {
  lat_device_desc table = {NULL,    LAT_DEVICE_OTHER, no_memory,          no_release,
                           no_copy, no_copy,          .launch = no_launch};
  lat_field_desc desc = lat_field_describe(held->field);
  if (world_rank == 1) OK(lat_device_create(&table, &desc.device));
  lat_field *field = NULL;
  OK(lat_field_create(held->domain, &desc, &field));
  const char *advice = "transfer it to a host field first";
  FAILS(lat_field_write(field, file, 0, 0), LAT_ERR_ARGUMENT, advice);
  FAILS(lat_field_read_on(field, desc.data, file, 0, NULL), LAT_ERR_ARGUMENT, advice);
  FAILS(lat_field_write_dataset(field, file, "u", NULL), LAT_ERR_ARGUMENT, advice);
  FAILS(lat_field_read_record(field, NULL, file, "u", 0, NULL), LAT_ERR_ARGUMENT, advice);
  OK(lat_field_destroy(&field));
  OK(lat_device_destroy(&desc.device));
}

MPI_TEST_ONCE(file, unfit_parts_are_refused_on_every_rank, "2") {
  enter_new_folder();
  uint64_t seed = 1;
  holder held = hold_at_random(
      (contents){.grid = {2, .extent = {8, 6}}, .field = {LAT_F64, .components = 1}}, &seed);
  static const struct {
    lat_file_part part;
    const char *words;
  } unfit[] = {
      {{.region.start = {8}}, "region.start[0] is 8, but the field's sites are 0 to 7"},
      {{.region.start = {0, -1}}, "region.start[1] is -1"},
      {{.region.start = {0, 0, 1}}, "region.start[2] is 1"},
      {{.region.count = {0, -1}}, "region.count[1] is -1"},
      {{.region = {.count = {4}, .step = {3}}}, "count[0] is 4, but must be 0 to 3"},
      {{.region = {.count = {2}, .step = {INT64_MIN}}}, "count[0] is 2, but must be 0 to 1"},
      {{.type = LAT_I64}, "the type in the file"},
      {{.type = LAT_COMPLEX_F32}, "the type in the file"},
      {{.order = 3}, "no lat_byte_order"}};
  lat_file *file = NULL;
  OK(lat_file_open(held.grid, "part", LAT_FILE_REPLACE, &file));
  for (size_t i = 0; i < sizeof unfit / sizeof *unfit; i++) {
    cr_assert_eq(lat_field_part_bytes(held.field, &unfit[i].part), -1);
    FAILS(lat_field_write_part(held.field, file, 0, world_rank ? &unfit[i].part : NULL),
          LAT_ERR_ARGUMENT, unfit[i].words);
  }
  lat_file_part plane = {.region = {.start = {world_rank}, .count = {1}}};
  FAILS(lat_field_write_part(held.field, file, 0, &plane), LAT_ERR_MISMATCH, "region.start");
  lat_field *layout = layout_of(&held);
  char *data = lat_field_describe(held.field).data;
  FAILS(lat_field_write(layout, file, 0, 0), LAT_ERR_ARGUMENT, "layout_only, and no array");
  FAILS(lat_field_write_on(layout, NULL, file, 0, NULL), LAT_ERR_ARGUMENT, "data is NULL");
  FAILS(lat_field_read_on(layout, data + world_rank, file, 0, NULL), LAT_ERR_ARGUMENT, "aligned");
  OK(lat_field_destroy(&layout));
  refuse_a_device(&held, file);
  OK(lat_file_close(&file));
  let_go(&held);
  remove_folder();
}

#ifdef LAT_HAVE_HDF5
MPI_TEST_ONCE(file, random_parts_come_back_from_datasets, "1 4") {
  enter_new_folder();
  uint64_t seed = 10 + (uint64_t)world_size;
  for (int trial = 0; trial < (world_size == 1 ? 150 : 8); trial++) {
    contents what = random_contents(&seed);
    check_round_trip(what, NULL, "a/b", &seed);
  }
  remove_folder();
}

MPI_TEST_ONCE(file, misuse_of_hdf5_is_refused_on_every_rank, "2") {
  enter_new_folder();
  lat_grid *grid = ring_grid();
  lat_file *file = NULL;
  int32_t value = 1;
  OK(lat_file_open(grid, "a.h5", LAT_FILE_REPLACE, &file));
  OK(lat_file_write_text(file, "/", "a", "b"));
  FAILS(lat_file_write_xdmf(file), LAT_ERR_ARGUMENT, "no real or integer field");
  OK(lat_file_commit(&file));

  OK(lat_file_open(grid, "a.h5", LAT_FILE_UPDATE, &file));
  FAILS(lat_file_write_text(file, "u", "a", "c"), LAT_ERR_IO, "\"a\" of \"u\" in \"a.h5\"");
  FAILS(lat_file_commit(&file), LAT_ERR_IO, "left as it was");
  OK(lat_file_open(grid, "a.h5", LAT_FILE_UPDATE, &file));
  FAILS(lat_file_write_text(file, "/", world_rank ? "a" : "b", ""), LAT_ERR_MISMATCH, "attribute");
  FAILS(world_rank ? lat_file_write_xdmf(file) : lat_file_commit(&file), LAT_ERR_MISMATCH, "call");
  FAILS(lat_file_write_text(file, "/", "a", NULL), LAT_ERR_ARGUMENT, "text is NULL");
  FAILS(lat_file_write_attribute(file, "/", "", &value, 1, LAT_I32), LAT_ERR_ARGUMENT, "empty");
  FAILS(lat_file_write_attribute(file, "/", "a", &value, 1, 99), LAT_ERR_ARGUMENT, "no lat_type");
  FAILS(lat_field_write_dataset(NULL, file, "u", NULL), LAT_ERR_ARGUMENT, "field is NULL");
  OK(lat_file_write_text(file, "/", "a", "c"));
  FAILS(lat_file_write_bytes(file, 0, "x", 1), LAT_ERR_STATE, "takes no plain writes");
  OK(lat_file_discard(&file));
  OK(lat_file_open(grid, "a.h5", LAT_FILE_UPDATE, &file));
  OK(lat_file_write_bytes(file, lat_file_size(file) - 1, "x", 1));
  FAILS(lat_file_write_text(file, "/", "a", "c"), LAT_ERR_STATE, "has taken plain writes");
  FAILS(lat_file_commit(&file), LAT_ERR_IO, "left as it was");
  OK(lat_file_open(grid, "a.h5", LAT_FILE_APPEND, &file));
  FAILS(lat_file_write_text(file, "/", "a", "c"), LAT_ERR_STATE, "open for appending");
  OK(lat_file_close(&file));

  char text[4];
  OK(lat_file_open(grid, "a.h5", LAT_FILE_READ, &file));
  FAILS(lat_file_write_text(file, "/", "a", "c"), LAT_ERR_STATE, "reading only");
  OK(lat_file_read_text(file, "/", "a", text, sizeof text));
  cr_assert_str_eq(text, "b");
  OK(lat_file_close(&file));
  cr_assert_eq(files_in_folder(), 1);
  OK(lat_grid_destroy(&grid));
  remove_folder();
}
#endif
