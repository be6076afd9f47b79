/* Fields in files. The oracle walks the global lattice and reads the file with stdio. */
#include "tests/stencil/holder.h"
#include "tests/support/texts.h"

#include <endian.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

enum { OFFSET = 13 };

static bool next_site(const lat_field *field, int ndims, int64_t site[]) {
  for (int axis = 0; axis < ndims; site[axis++] = 0)
    if (++site[axis] < lat_field_extent(field, axis)) return true;
  return false;
}

/* Copies the owned sites from an image of the file's data, and gives the image's length. */
static size_t fill_from_image(const holder *held, const contents *what,
                              const unsigned char *image) {
  lat_field_desc desc = lat_field_describe(held->field);
  size_t element = lat_type_size(desc.type), used = 0;
  size_t word = element / (desc.type == LAT_COMPLEX_F64 || desc.type == LAT_COMPLEX_F32 ? 2 : 1);
  bool swapped = what->order == (htobe16(1) == 1 ? LAT_LITTLE_ENDIAN : LAT_BIG_ENDIAN);
  int64_t site[LAT_MAX_DIMS] = {0};
  do {
    int64_t sum = 0, index = 0;
    bool owned = true;
    for (int axis = 0; axis < what->grid.ndims; axis++) {
      int64_t local = site[axis] - lat_domain_start(held->domain, axis);
      owned = owned && local >= 0 && local < lat_field_count(held->field, axis);
      index += (axis == 0 && desc.parity ? local / 2 : local) * desc.stride[axis];
      sum += site[axis];
    }
    if (desc.parity == (sum % 2 ? LAT_EVEN : LAT_ODD)) continue;
    for (int c = 0; c < desc.components; c++, used += element) {
      int64_t at = (index + c * lat_field_component_stride(held->field)) * (int64_t)element;
      unsigned char *origin = lat_field_origin(held->field);
      for (size_t byte = 0; owned && byte < element; byte++)
        origin[at + (int64_t)byte] = image[used + (swapped ? byte ^ (word - 1) : byte)];
    }
  } while (next_site(held->field, what->grid.ndims, site));
  return used;
}

static void expect_image(const char *path, size_t bytes, uint64_t seed) {
  char *found = malloc(bytes + 1);
  files_in_folder(); /* makes an NFS client look the name up again */
  FILE *stream = fopen(path, "re");
  CHECK(stream && fseek(stream, OFFSET, SEEK_SET) == 0, "cannot open the file");
  CHECK(fread(found, 1, bytes + 1, stream) == bytes, "wrong length");
  CHECK(has_pattern(found, bytes, seed), "wrong contents");
  fclose(stream);
  free(found);
}

/* Writes from one random layout, and reads into another through a file of the first's grid. */
static void check_round_trip(contents what, uint64_t *seed) {
  holder writer = hold_at_random(what, seed), reader = hold_at_random(what, seed);
  size_t bytes = (size_t)lat_field_file_bytes(writer.field);
  unsigned char *image = malloc(bytes + 1), *got = malloc(reader.bytes);
  fill_pattern(image, bytes, *seed);
  CHECK(fill_from_image(&writer, &what, image) == bytes, "wrong lat_field_file_bytes");

  lat_file *file = NULL;
  OK(lat_file_open(writer.grid, "field", LAT_FILE_REPLACE, &file));
  OK(lat_file_write_bytes(file, 0, (char[OFFSET]){0}, OFFSET));
  OK(lat_field_write(writer.field, file, OFFSET, what.order));
  CHECK(lat_file_size(file) == OFFSET + (int64_t)bytes, "wrong size");
  OK(lat_file_commit(&file));
  expect_image("field", bytes, *seed);

  OK(lat_file_open(writer.grid, "field", LAT_FILE_READ, &file));
  OK(lat_field_read(reader.field, file, OFFSET, what.order));
  OK(lat_file_close(&file));
  memcpy(got, reader.array, reader.bytes);
  memset(reader.array, UNTOUCHED, reader.bytes);
  fill_from_image(&reader, &what, image);
  CHECK(!memcmp(got, reader.array, reader.bytes), "the array differs after a read");
  free(image);
  free(got);
  let_go(&reader);
  let_go(&writer);
}

MPI_TEST_ONCE(file, random_layouts_share_one_format, "1 2 6") {
  enter_new_folder();
  uint64_t seed = (uint64_t)world_size;
  for (int trial = 0; trial < (world_size > 2 ? 16 : 60); trial++) {
    check_round_trip(random_contents(&seed), &seed);
  }
  remove_folder();
}

MPI_TEST_ONCE(file, fields_of_many_chunks, "2 6") {
  enter_new_folder();
  static const int64_t extents[][3] = {{1500, 1, 1}, {21, 75, 2}, {7, 5, 51}, {2, 1, 1}};
  uint64_t seed = (uint64_t)world_size;
  for (int trial = 0; trial < 8; trial++) {
    const int64_t *extent = extents[trial / 2];
    check_round_trip((contents){{3, .extent = {extent[0], extent[1], extent[2]}},
                                {LAT_F64, extent[0] == 2 ? 140000 : 250,
                                 .parity = trial % 2 ? LAT_ODD : LAT_BOTH_PARITIES},
                                LAT_BIG_ENDIAN},
                     &seed);
  }
  remove_folder();
}

static holder hold_square(void) {
  uint64_t seed = 1;
  return hold_at_random((contents){{2, .extent = {600, 600}}, {LAT_F64, .components = 1}, 0},
                        &seed);
}

MPI_TEST_ONCE(file, offsets_past_4_gib, "2") {
  enter_new_folder();
  holder held = hold_square();
  lat_file *file = NULL;
  int64_t far = (int64_t)5 << 30;
  unsigned char last = 0;
  OK(lat_file_open(held.grid, "sparse", LAT_FILE_REPLACE, &file));
  OK(lat_field_write(held.field, file, far, LAT_NATIVE_ENDIAN));
  OK(lat_file_read_bytes(file, far + lat_field_file_bytes(held.field) - 1, &last, 1));
  cr_assert_eq(last, UNTOUCHED);
  FAILS(lat_field_write(held.field, file, INT64_MAX, 0), LAT_ERR_LIMIT, "2^63");
  OK(lat_file_discard(&file));
  let_go(&held);
  remove_folder();
}

MPI_TEST_ONCE(file, short_files_fail_on_every_rank, "3") {
  enter_new_folder();
  holder held = hold_square();
  lat_file *file = NULL;
  char bytes[8];
  OK(lat_file_open(held.grid, "field", LAT_FILE_REPLACE, &file));
  OK(lat_field_write(held.field, file, 0, LAT_NATIVE_ENDIAN));
  OK(lat_file_commit(&file));
  OK(lat_file_open(held.grid, "field", LAT_FILE_READ, &file));
  memset(held.array, 0, held.bytes);
  FAILS(lat_field_read(held.field, file, 1, 0), LAT_ERR_IO, "2880000 bytes, but 2880001");
  cr_assert_null(memchr(held.array, UNTOUCHED, held.bytes));
  FAILS(lat_file_read_bytes(file, 2879999, bytes, 2), LAT_ERR_IO, "too short");
  if (world_rank == 0) cr_assert(truncate("field", 2879999) == 0);
  FAILS(lat_field_read(held.field, file, 0, 0), LAT_ERR_IO, "shrunk");
  OK(lat_file_close(&file));
  let_go(&held);
  remove_folder();
}

MPI_TEST_ONCE(file, failed_save_leaves_the_old_file, "3") {
  enter_new_folder();
  holder held = hold_square();
  lat_file *file = NULL;
  save_text(held.grid, "saved", "old");
  OK(lat_file_open(held.grid, "saved", LAT_FILE_UPDATE, &file));
  OK(lat_field_write(held.field, file, 0, LAT_NATIVE_ENDIAN));
  expect_text("saved", "old"); /* as a kill would leave it */
  OK(lat_file_discard(&file));
  expect_text("saved", "old");

  OK(lat_file_open(held.grid, "saved", LAT_FILE_REPLACE, &file));
  struct rlimit usual;
  cr_assert(getrlimit(RLIMIT_FSIZE, &usual) == 0);
  cr_assert(setrlimit(RLIMIT_FSIZE, &(struct rlimit){2879999, usual.rlim_max}) == 0);
  FAILS(lat_field_write(held.field, file, 0, 0), LAT_ERR_IO, "\"saved\": File too large");
  cr_assert(setrlimit(RLIMIT_FSIZE, &usual) == 0);
  FAILS(lat_file_commit(&file), LAT_ERR_IO, "left as it was");
  cr_assert_null(file);
  expect_text("saved", "old");
  cr_assert(setrlimit(RLIMIT_FSIZE, &(struct rlimit){2, usual.rlim_max}) == 0);
  lat_status copied = lat_file_open(held.grid, "saved", LAT_FILE_UPDATE, &file);
  cr_assert(setrlimit(RLIMIT_FSIZE, &usual) == 0);
  FAILS(copied, LAT_ERR_IO, "ulimit -f allows 2 bytes");
  cr_assert_eq(files_in_folder(), 1);
  let_go(&held);
  remove_folder();
}

MPI_TEST_ONCE(file, appending_keeps_the_earlier_bytes, "3") {
  enter_new_folder();
  lat_grid *grid = ring_grid();
  lat_file *file = NULL, *second = NULL;
  OK(lat_file_open(grid, "log", LAT_FILE_APPEND, &file));
  OK(lat_file_write_bytes(file, 0, "lost", 4));
  OK(lat_file_discard(&file));
  cr_assert_eq(files_in_folder(), 0);
  struct stat first, last;
  for (int i = 0; i < 3; i++) {
    OK(lat_file_open(grid, "log", LAT_FILE_APPEND, &file));
    OK(lat_file_write_bytes(file, lat_file_size(file), &"abc"[i], 1));
    OK(lat_file_commit(&file));
    cr_assert(stat("log", i ? &last : &first) == 0);
  }
  cr_assert_eq(first.st_ino, last.st_ino, "the file was copied");

  OK(lat_file_open(grid, "log", LAT_FILE_APPEND, &file));
  OK(lat_file_write_bytes(file, 3, "d", 1));
  FAILS(lat_file_open(grid, "log", LAT_FILE_APPEND, &second), LAT_ERR_IO, "locked");
  for (lat_file_mode mode = LAT_FILE_READ; mode <= LAT_FILE_UPDATE; mode += LAT_FILE_UPDATE) {
    OK(lat_file_open(grid, "log", mode, &second));
    cr_assert_eq(lat_file_size(second), 3);
    OK(lat_file_close(&second));
  }
  OK(lat_file_discard(&file));
  expect_text("log", "abc");

  OK(lat_file_open(grid, "log", LAT_FILE_APPEND, &file));
  OK(lat_file_write_bytes(file, 3, "d", 1));
  FAILS(lat_file_write_bytes(file, 2, "xy", 2), LAT_ERR_ARGUMENT, "appending from byte 3");
  FAILS(lat_file_commit(&file), LAT_ERR_IO, "left as it was");
  expect_text("log", "abc");
  OK(lat_grid_destroy(&grid));
  remove_folder();
}

MPI_TEST_ONCE(file, appending_leaves_zeros_in_its_gaps, "2") {
  enum { GAP = 100000, WRITES = 4, BYTES = GAP * WRITES + 1 };
  static char found[BYTES];
  enter_new_folder();
  lat_grid *grid = ring_grid();
  lat_file *file = NULL, *reader = NULL;
  save_text(grid, "log", "x");
  OK(lat_file_open(grid, "log", LAT_FILE_APPEND, &file));
  for (int64_t i = 1; i <= WRITES; i++) {
    OK(lat_file_write_bytes(file, i * GAP, "x", 1));
    OK(lat_file_open(grid, "log", LAT_FILE_READ, &reader));
    cr_assert_eq(lat_file_size(reader), 1);
    OK(lat_file_close(&reader));
  }
  OK(lat_file_commit(&file));
  OK(lat_file_open(grid, "log", LAT_FILE_READ, &reader));
  cr_assert_eq(lat_file_size(reader), BYTES);
  OK(lat_file_read_bytes(reader, 0, found, BYTES));
  for (int i = 0; i < BYTES; i++) CHECK(found[i] == (i % GAP ? 0 : 'x'), "byte %d", i);
  OK(lat_file_close(&reader));
  OK(lat_grid_destroy(&grid));
  remove_folder();
}

MPI_TEST_ONCE(file, two_appenders_that_start_a_file_lose_no_commit, "2") {
  enter_new_folder();
  lat_grid *grid = ring_grid();
  lat_file *file = NULL, *second = NULL;
  OK(lat_file_open(grid, "log", LAT_FILE_APPEND, &file));
  OK(lat_file_open(grid, "log", LAT_FILE_APPEND, &second));
  OK(lat_file_write_bytes(file, 0, "first", 5));
  OK(lat_file_write_bytes(second, 0, "2nd", 3));
  OK(lat_file_commit(&file));
  FAILS(lat_file_commit(&second), LAT_ERR_IO, "another writer has made it");
  expect_text("log", "first");
  cr_assert_eq(files_in_folder(), 1);
  OK(lat_grid_destroy(&grid));
  remove_folder();
}

MPI_TEST(file, paths_links_and_permissions, "3") {
  enter_new_folder();
  lat_grid *grid = ring_grid();
  lat_file *file = NULL;
  char longest[NAME_MAX + 1] = "", text[8] = "";
  memset(longest, 'n', NAME_MAX);
  save_text(grid, longest, "long");
  expect_text(longest, "long");

  const char *name = "nfs:run 12:30 %s";
  if (world_rank == 0) cr_assert(!mkdir("sub", 0700) && !symlink("../nfs:run 12:30 %s", "sub/l"));
  mode_t usual = umask(027);
  save_text(grid, "sub/l", "first");
  umask(usual);
  struct stat about;
  cr_assert(stat(name, &about) == 0 && (about.st_mode & ALLPERMS) == 0640);
  MPI_Barrier(MPI_COMM_WORLD);
  if (world_rank == 0) cr_assert(chmod(name, 0604) == 0);

  OK(lat_file_open(grid, "sub/l", LAT_FILE_UPDATE, &file));
  OK(lat_file_write_bytes(file, 1, "ro", 2));
  cr_assert(chdir("sub") == 0);
  OK(lat_file_commit(&file));
  cr_assert(chdir("..") == 0);
  cr_assert(lstat("sub/l", &about) == 0 && S_ISLNK(about.st_mode));
  cr_assert(stat(name, &about) == 0 && (about.st_mode & ALLPERMS) == 0604);
  OK(lat_file_open(grid, name, LAT_FILE_READ, &file));
  OK(lat_file_read_bytes(file, 0, text, (size_t)lat_file_size(file)));
  cr_assert_str_eq(text, "frost");
  OK(lat_file_close(&file));
  cr_assert_eq(files_in_folder(), 3);
  OK(lat_grid_destroy(&grid));
  remove_folder();
}

MPI_TEST(file, ranks_in_different_calls_are_told_so, "2") {
  enter_new_folder();
  lat_grid *grid = ring_grid();
  lat_domain *domain = NULL;
  lat_field *field = NULL;
  lat_file *file = NULL, *other = NULL;
  char byte = 0;
  OK(lat_domain_create(grid, &(lat_domain_desc){.extent = {64}}, &domain));
  OK(lat_field_create(domain, &(lat_field_desc){.type = LAT_F64}, &field));
  save_text(grid, "a", "text");
  OK(lat_file_open(grid, "a", LAT_FILE_UPDATE, &file));
  const char *words = "disagree on the file call";
  FAILS(world_rank ? lat_file_commit(&file) : lat_file_close(&file), LAT_ERR_MISMATCH, words);
  FAILS(world_rank ? lat_file_open(grid, "a", LAT_FILE_READ, &other) : lat_file_close(&file),
        LAT_ERR_MISMATCH, words);
  FAILS(world_rank ? lat_field_write(field, file, 0, 0) : lat_file_write_bytes(file, 0, &byte, 1),
        LAT_ERR_MISMATCH, words);
  FAILS(world_rank ? lat_file_read_bytes(file, 0, &byte, 1)
                   : lat_file_write_bytes(file, 0, &byte, 1),
        LAT_ERR_MISMATCH, words);
  OK(lat_file_close(&file));
  expect_text("a", "text");
  OK(lat_field_destroy(&field));
  OK(lat_domain_destroy(&domain));
  OK(lat_grid_destroy(&grid));
  remove_folder();
}

MPI_TEST_ONCE(file, misuse_is_refused_on_every_rank, "2") {
  enter_new_folder();
  lat_grid *grid = ring_grid();
  lat_file *file = NULL;
  char byte = 0;
  if (world_rank == 0) cr_assert(!mkfifo("pipe", 0600) && !symlink("loop", "loop"));
  for (lat_file_mode mode = LAT_FILE_READ; mode <= LAT_FILE_APPEND; mode++) {
    FAILS(lat_file_open(grid, "no/such", mode, &file), LAT_ERR_IO, "\"no/such\": No such file");
    FAILS(lat_file_open(grid, ".", mode, &file), LAT_ERR_IO, "not a regular file");
    FAILS(lat_file_open(grid, "pipe", mode, &file), LAT_ERR_IO, "not a regular file");
    FAILS(lat_file_open(grid, "loop", mode, &file), LAT_ERR_IO, "symbolic links");
    FAILS(lat_file_open(grid, world_rank ? "a" : "b", mode, &file), LAT_ERR_MISMATCH, "path");
  }
  FAILS(lat_file_open(grid, world_rank ? NULL : "a", 0, &file), LAT_ERR_ARGUMENT, "path is NULL");
  save_text(grid, "a", "text");
  OK(lat_file_open(grid, "a", LAT_FILE_READ, &file));
  FAILS(lat_file_read_bytes(file, world_rank, &byte, 1), LAT_ERR_MISMATCH, "offset");
  FAILS(lat_file_read_bytes(file, -1, &byte, 1), LAT_ERR_ARGUMENT, "negative");
  FAILS(lat_field_read(NULL, file, 0, 0), LAT_ERR_ARGUMENT, "field is NULL");
  FAILS(lat_file_write_bytes(file, 0, &byte, 1), LAT_ERR_STATE, "reading only");
  FAILS(lat_file_commit(&file), LAT_ERR_STATE, "reading only");
  FAILS(lat_grid_destroy(&grid), LAT_ERR_STATE, "");
  OK(lat_file_close(&file));
  OK(lat_file_close(&file));

  lat_file *other = NULL;
  OK(lat_file_open(grid, "a", LAT_FILE_REPLACE, &file));
  OK(lat_file_open(grid, "b", LAT_FILE_REPLACE, &other));
  FAILS(lat_file_commit(world_rank ? &file : &other), LAT_ERR_MISMATCH, "disagree on file");
  FAILS(lat_file_close(world_rank ? &file : &other), LAT_ERR_MISMATCH, "disagree on file");
  OK(lat_file_close(&file));
  OK(lat_file_close(&other));
  expect_text("a", "text");
  OK(lat_grid_destroy(&grid));
  remove_folder();
}
