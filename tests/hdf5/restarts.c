/* The jobs of restarts.py. */
#include "stencil/io/file.h"
#include "tests/hdf5/sites.h"

#include <hdf5.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

static lat_grid *grid;
static lat_file *file;
static const sample small = {.extent = {6, 5, 4}};

static void expect_pattern(const lat_field *field, bool is_read, const char *name) {
  lat_field_desc desc = lat_field_describe(field);
  int words = desc.components * (desc.type == LAT_COMPLEX_F64 ? 2 : 1);
  int64_t index = 0, site[3];
  for (const double *values; (values = next_stored(field, &index, site));)
    for (int word = 0; word < words; word++)
      CHECK(values[word] == (is_read ? pattern_at(site, word) : 0), "%s has %g at (%d, %d, %d)",
            name, values[word], (int)site[0], (int)site[1], (int)site[2]);
}

/* The name, then the numbers of `expect` in restarts.py, then any words of a refusal. */
static void read_as_listed(char *line) {
  const char *name = strsep(&line, " ");
  int64_t numbers[8];
  for (int i = 0; i < 8; i++) numbers[i] = strtol(strsep(&line, " "), NULL, 10);
  const char *refusal = strsep(&line, "\n");
  sample wanted = {{numbers[0], numbers[1], numbers[2]},
                   .desc = {numbers[5] ? LAT_COMPLEX_F64 : LAT_F64, (int)numbers[3],
                            .ghost_low = {0, 1}, .parity = (lat_parity)numbers[4]}};
  lat_field *field = sample_create(&wanted, false);
  FAILS(numbers[6] ? lat_field_read_record(field, NULL, file, name, numbers[7], NULL)
                   : lat_field_read_dataset(field, file, name, NULL),
        *refusal ? LAT_ERR_IO : LAT_OK, refusal);
  expect_pattern(field, !*refusal, name);
  sample_destroy(field);
}

static void end(void) {
  OK(lat_file_close(&file));
  cr_assert_eq(H5Fget_obj_count(H5F_OBJ_ALL, H5F_OBJ_ALL), 0, "handles of HDF5 are left open");
  OK(lat_grid_destroy(&grid));
}

/* The pieces are mostly tiny, so that small datasets have several readers and rounds. */
MPI_TEST_ONCE(restarts, reads, "") {
  uint64_t seed = 1;
  grid = ring_grid();
  for (lat_file_mode mode = LAT_FILE_READ; mode <= LAT_FILE_UPDATE; mode += LAT_FILE_UPDATE) {
    char line[256];
    FILE *list = fopen("reads.txt", "re");
    cr_assert(list && fgets(line, sizeof line, list));
    line[strlen(line) - 1] = '\0';
    OK(lat_file_close(&file));
    OK(lat_file_open(grid, line, mode, &file));
    for (int i = 0; fgets(line, sizeof line, list) && (mode == LAT_FILE_READ || i < 30); i++) {
      file->chunk_bytes = (int64_t)64 << 2 * random_below(&seed, 4);
      read_as_listed(line);
    }
    fclose(list);
  }
  end();
}

#if H5_VERSION_GE(2, 0, 0)
static void write_native_complex(void) {
  hsize_t lengths[] = {4, 5, 6};
  double values[2 * 120];
  for (int i = 0; i < 2 * 120; i++)
    values[i] = pattern_at((int64_t[]){i / 2 % 6, i / 12 % 5, i / 60}, i % 2);
  hid_t root = H5Fcreate("native.h5", H5F_ACC_TRUNC, H5P_DEFAULT, H5P_DEFAULT);
  hid_t space = H5Screate_simple(3, lengths, NULL), layout = H5Pcreate(H5P_DATASET_CREATE);
  for (int i = 0; i < 2; i++) {
    hid_t dataset = H5Dcreate2(root, i ? "chunked" : "contiguous", H5T_COMPLEX_IEEE_F32BE, space,
                               H5P_DEFAULT, layout, H5P_DEFAULT);
    cr_assert(H5Dwrite(dataset, H5T_NATIVE_DOUBLE_COMPLEX, H5S_ALL, H5S_ALL, H5P_DEFAULT, values) >=
              0);
    H5Dclose(dataset);
    H5Pset_chunk(layout, 3, (hsize_t[]){2, 2, 2});
  }
  H5Pclose(layout);
  H5Sclose(space);
  H5Fclose(root);
}

static void read_native_complex(void) {
  if (world_rank == 0) write_native_complex();
  OK(lat_file_open(grid, "native.h5", LAT_FILE_READ, &file));
  read_as_listed((char[]){"contiguous 6 5 4 1 0 1 0 0 "});
  read_as_listed((char[]){"chunked 6 5 4 1 0 1 0 0 "});
  read_as_listed((char[]){"chunked 6 5 4 1 0 0 0 0 it holds complex64"});
  OK(lat_file_close(&file));
}
#endif

MPI_TEST_ONCE(restarts, meets_damage_and_misuse, "") {
  grid = ring_grid();
#if H5_VERSION_GE(2, 0, 0)
  read_native_complex();
#endif
  lat_field *field = sample_create(&small, false);
  OK(lat_file_open(grid, "run/restart.h5", LAT_FILE_READ, &file));
  double phase[2];
  OK(lat_file_read_attribute(file, "/", "phase", phase, 1, LAT_COMPLEX_F64));
  cr_assert(phase[0] == 1 && phase[1] == 2);
  file->chunk_bytes = 64;
  FAILS(lat_field_read_dataset(field, file, "damaged", NULL), LAT_ERR_IO, "rank 1: cannot read");
  FAILS(lat_field_read_record(field, NULL, file, "series", world_rank, NULL), LAT_ERR_MISMATCH,
        "record");
  lat_region mirror = {.start = {5}, .step = {-1}};
  FAILS(lat_field_read_dataset(field, file, "checked", world_rank ? &mirror : NULL),
        LAT_ERR_MISMATCH, "region.start");
  OK(lat_field_read_dataset(field, file, "checked", &mirror));
  int64_t index = 0, site[3];
  for (const double *value; (value = next_stored(field, &index, site));)
    CHECK(*value == pattern_at((int64_t[]){5 - site[0], site[1], site[2]}, 0), "no mirror image");
  OK(lat_file_close(&file));

  OK(lat_file_open(grid, "run/restart.h5", LAT_FILE_UPDATE, &file));
  FAILS(lat_file_write_text(file, "linked", "a", "b"), LAT_ERR_IO, "a link to another file");
  FAILS(lat_file_truncate(file, 0), LAT_ERR_STATE, "before any write or HDF5 call");
  sample_destroy(field);
  end();
}

static int64_t number_in(const char *path, const char *label) {
  char text[4096] = "";
  FILE *stream = fopen(path, "re");
  cr_assert(stream && fread(text, 1, sizeof text - 1, stream));
  fclose(stream);
  const char *found = strstr(text, label);
  cr_assert(found);
  return strtol(found + strlen(label), NULL, 10);
}

MPI_TEST_ONCE(restarts, reads_large_chunks, "") {
  grid = ring_grid();
  OK(lat_file_open(grid, "restart.h5", LAT_FILE_READ, &file));
  file->chunk_bytes = 1 << 20; /* as on a local disk */
  read_as_listed((char[]){"small 6 5 4 1 0 0 0 0 "});
  lat_field *field = sample_create(&(sample){.extent = {256, 256, 128}}, false);
  expect_pattern(field, false, "a new field"); /* which brings all its pages in */
  int64_t kib = number_in("/proc/self/status", "VmHWM:");
  OK(lat_field_read_dataset(field, file, "one_chunk", NULL));
  kib = number_in("/proc/self/status", "VmHWM:") - kib;
  cr_assert_lt(kib, 32 << 10, "a chunk of 64 MiB took %d KiB", (int)kib);
  expect_pattern(field, true, "one_chunk");
  sample_destroy(field);

  field = sample_create(&(sample){.extent = {256, 256, 16}}, false);
  int64_t bytes = number_in("/proc/self/io", "rchar:"), stored = number_in("stored.txt", "");
  OK(lat_field_read_dataset(field, file, "gzip", NULL));
  bytes = number_in("/proc/self/io", "rchar:") - bytes;
  cr_assert(bytes > stored / 4 && bytes < 3 * stored / 4, "each rank reads one of two chunks once");
  expect_pattern(field, true, "gzip");
  sample_destroy(field);
  end();
}

static int64_t rewrite(int step) {
  static const sample samples[] = {{.extent = {6, 5, 4}}, {{32, 32, 9}, .desc.components = 2}};
  char text[16];
  snprintf(text, sizeof text, "step %d", step);
  OK(lat_file_open(grid, "rewritten.h5", LAT_FILE_UPDATE, &file));
  for (int i = 0; i < 2; i++) {
    const char *name = i ? "u1" : "u0";
    sample_write(&samples[i], file, name);
    OK(lat_file_write_text(file, name, "units", text));
    if (!step) OK(lat_file_write_text(file, name, "stale", text));
  }
  OK(lat_file_write_text(file, "/", "title", text));
  for (char name[] = "a"; *name < 'm'; ++*name)
    for (int i = 0; i < 2; i++)
      OK(lat_file_write_attribute(file, i ? "u1" : "/", name, &step, 1, LAT_I32));
  OK(lat_file_write_xdmf(file));
  OK(lat_file_commit(&file));
  struct stat about;
  cr_assert(stat("rewritten.h5", &about) == 0);
  return about.st_size;
}

MPI_TEST_ONCE(restarts, rewrites, "") {
  grid = ring_grid();
  int64_t first = rewrite(0), last = 0;
  for (int step = 1; step < 8; step++) last = rewrite(step);
  cr_assert_leq(last, first, "%d bytes became %d", (int)first, (int)last);
  end();
}

MPI_TEST_ONCE(restarts, rewrites_links, "") {
  grid = ring_grid();
  OK(lat_file_open(grid, "rewritten.h5", LAT_FILE_UPDATE, &file));
  sample_write(&small, file, "hard");
  sample_write(&small, file, "to_alone");
  OK(lat_file_commit(&file));
  end();
}
