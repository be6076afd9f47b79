/* The files that viewers.py opens. A dataset's name ends in its number of components. */
#include "tests/hdf5/sites.h"

#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

static lat_grid *grid;
static lat_file *file;

static void begin(const char *path, lat_file_mode mode) {
  grid = ring_grid();
  OK(lat_file_open(grid, path, mode, &file));
}

static void commit(void) {
  OK(lat_file_commit(&file));
  OK(lat_grid_destroy(&grid));
}

static void describe_and_commit(void) {
  OK(lat_file_write_xdmf(file));
  commit();
}

static void add(const char *group, const char *stem, sample wanted) {
  char name[64];
  snprintf(name, sizeof name, "%s/%s%d", group, stem, wanted.desc.components);
  sample_write(&wanted, file, name);
}

static void set_time(const char *group, double time) {
  OK(lat_file_write_attribute(file, group, "time", &time, 1, LAT_F64));
}

MPI_TEST_ONCE(scenes, components, "") {
  static const sample boxes[] = {
      {.extent = {2}},
      {.extent = {5, 3}},
      {.extent = {4, 3, 2}},
      {{4, 3, 2}, .region = {.start = {3, 1}, .count = {0, 1}, .step = {-1}}}};
  static const char *const paths[] = {"line.h5", "sheet.h5", "box.h5", "cut.h5"};
  static const struct {
    const char *stem;
    lat_type type;
  } types[] = {{"d%", LAT_F64}, {"f", LAT_F32}, {"i", LAT_I32},
               {"l", LAT_I64},  {"u", LAT_U32}, {"b", LAT_BYTE}};
  for (size_t i = 0; i < sizeof boxes / sizeof *boxes; i++) {
    begin(paths[i], LAT_FILE_REPLACE);
    for (size_t t = 0; t < sizeof types / sizeof *types; t++)
      for (int components = 1; components <= (t ? 4 : 12); components++) {
        sample wanted = boxes[i];
        wanted.desc = (lat_field_desc){types[t].type, .components = components};
        add("", types[t].stem, wanted);
      }
    describe_and_commit();
  }
}

static void add_moment(const char *group, double time, bool with_y_faces) {
  add(group, "p", (sample){{4, 3}, .desc = {.components = 1}});
  add(group, "flow", (sample){{4, 3}, .desc = {.components = 2}});
  add(group, "stress", (sample){{4, 3}, .desc = {.components = 4}});
  add(group, "edge", (sample){{4, 3}, .desc = {.components = 1}, .region = {.count = {0, 1}}});
  add(group, "ax", (sample){{4, 3}, .desc = {.components = 1, .staggered = {true}}});
  if (with_y_faces)
    add(group, "ay", (sample){{4, 3}, .desc = {.components = 1, .staggered = {[1] = 1}}});
  set_time(group, time);
}

MPI_TEST_ONCE(scenes, times, "") {
  begin("series.h5", LAT_FILE_REPLACE);
  add("", "mask", (sample){{4, 3}, .desc = {.components = 1}});
  add_moment("c", 0.5, true);
  add_moment("b", 2, false);
  add_moment("a", 10, true);
  describe_and_commit();
  for (int i = 0; i < 2; i++) {
    begin(i ? "snapshot1.h5" : "snapshot0.h5", LAT_FILE_REPLACE);
    add_moment("/", 2.5 + i, i);
    describe_and_commit();
  }
}

static void save_pairs(const char *path) {
  begin(path, LAT_FILE_REPLACE);
  add("", "v", (sample){{4, 3}, .desc = {.components = 2}});
}

MPI_TEST_ONCE(scenes, names, "") {
  if (world_rank == 0)
    cr_assert(!mkdir("far", 0700) && !mkdir("near", 0700) &&
              !symlink("../far/caf\xe9:1.dat", "near/link.h5"));
  MPI_Barrier(MPI_COMM_WORLD);
  static const char *const fit[] = {"near/link.h5", "caf\u00e9 \u20ac\U0001d70b & 5%.h5"};
  for (size_t i = 0; i < sizeof fit / sizeof *fit; i++) {
    save_pairs(fit[i]);
    describe_and_commit();
  }
  static const char *const unfit[][2] = {{"caf\xe9.h5", "not UTF-8 text, at the byte 0xe9"},
                                         {"\xb5.h5", "not UTF-8"},
                                         {"\xc0\xae.h5", "not UTF-8"},
                                         {"\xed\xa0\x80.h5", "not UTF-8"},
                                         {"\xef\xbf\xbf.h5", "not UTF-8"},
                                         {"\xf4\x90\x80\x80.h5", "not UTF-8"},
                                         {"cut\xe2\x82", "not UTF-8"},
                                         {" a.h5", "starts with a blank"}};
  for (size_t i = 0; i < sizeof unfit / sizeof *unfit; i++) {
    save_pairs(unfit[i][0]);
    FAILS(lat_file_write_xdmf(file), LAT_ERR_ARGUMENT, unfit[i][1]);
    commit();
  }
}

MPI_TEST_ONCE(scenes, replaced_pairs, "") {
  begin("pairs.h5", LAT_FILE_REPLACE);
  for (int i = 0; i < 2; i++)
    sample_write(&(sample){{4, 3}, .desc = {.components = 2}}, file, i ? "a/grows" : "goes");
  OK(lat_file_write_xdmf(file));
  describe_and_commit();
  begin("pairs.h5", LAT_FILE_UPDATE);
  sample_write(&(sample){{5, 3}, .desc = {.components = 2}}, file, "/a/grows");
  sample_write(&(sample){.extent = {4, 3}}, file, "goes");
  commit();
}
