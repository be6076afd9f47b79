/* Each call that a save or a load makes fails in turn, on one rank. */
#include "tests/faults/shim.h"
#include "tests/support/folder.h"
#include "tests/support/workout.h"

#include <string.h>

enum { ROW = 6 };

static lat_grid *grid;
static lat_domain *domain;
static lat_field *field;

static int64_t value_at(int64_t site, int64_t stamp) { return 1000 * stamp + site; }

/* Fills the owned sites, or with `checking` compares them. */
static bool visit_sites(int64_t stamp, bool checking) {
  int64_t *origin = lat_field_origin(field), row = lat_domain_extent(domain, 0);
  bool right = true;
  for (int64_t y = 0; y < lat_domain_count(domain, 1); y++)
    for (int64_t x = 0; x < lat_domain_count(domain, 0); x++) {
      int64_t site = lat_domain_start(domain, 0) + x + row * (lat_domain_start(domain, 1) + y);
      int64_t *value = &origin[x + y * lat_field_stride(field, 1)];
      if (!checking) *value = value_at(site, stamp);
      right &= *value == value_at(site, stamp);
    }
  return right;
}

/* The stamp, then the field. It commits even after a failed write, which must then change nothing.
 */
static lat_status save(int64_t stamp) {
  visit_sites(stamp, false);
  lat_file *file = NULL;
  lat_status status = lat_file_open(grid, "field", LAT_FILE_UPDATE, &file);
  CHECK((file != NULL) == (status == LAT_OK), "the handle belies the status");
  if (!file) return status;
  status = lat_file_write_bytes(file, 0, &stamp, sizeof stamp);
  if (status == LAT_OK) status = lat_field_write(field, file, sizeof stamp, LAT_NATIVE_ENDIAN);
  if (status == LAT_OK) return lat_file_commit(&file);
  char cause[1024];
  snprintf(cause, sizeof cause, "%s", lat_last_error());
  FAILS(lat_file_commit(&file), LAT_ERR_IO, "left as it was");
  lat_set_last_error(cause);
  return status;
}

static lat_status load(int64_t stamp) {
  visit_sites(-1, false);
  lat_file *file = NULL;
  int64_t found = 0;
  lat_status status = lat_file_open(grid, "field", LAT_FILE_READ, &file);
  if (status == LAT_OK) status = lat_file_read_bytes(file, 0, &found, sizeof found);
  if (status == LAT_OK) status = lat_field_read(field, file, sizeof found, LAT_NATIVE_ENDIAN);
  CHECK(status != LAT_OK || (found == stamp && visit_sites(stamp, true)), "a load gave wrong data");
  OK(lat_file_close(&file));
  return status;
}

static bool file_holds(int64_t stamp) {
  FILE *stream = fopen("field", "re");
  int64_t value = 0, site = 0;
  bool right = stream && fread(&value, sizeof value, 1, stream) && value == stamp;
  while (right && fread(&value, sizeof value, 1, stream)) right = value == value_at(site++, stamp);
  if (stream) fclose(stream);
  return right && site == lat_domain_global_sites(domain);
}

/* Those on files in the scratch folder, or on the folder itself. */
static int open_descriptors(void) {
  int count = 0;
  DIR *entries = opendir("/proc/self/fd");
  for (struct dirent *entry; entries && (entry = readdir(entries));) {
    char target[PATH_MAX] = "";
    count += readlinkat(dirfd(entries), entry->d_name, target, sizeof target - 1) > 0 &&
             strstr(target, folder);
  }
  if (entries) closedir(entries);
  return count;
}

static int unflushed_folders;

/* The one failure that comes after the rename must say so. */
static bool is_in_place(lat_status status) {
  bool is_unflushed = status == LAT_ERR_IO &&
                      strstr(lat_last_error(), "is in place, but may not") &&
                      !strstr(lat_last_error(), ".xdmf");
  unflushed_folders += is_unflushed;
  return status == LAT_OK || is_unflushed;
}

/* False once there are fewer calls than that. `*stamp` is that of the file on the disk. */
static bool fail_call(bool saving, int victim, long call, int64_t *stamp, char refused[BUFSIZ]) {
  holdings before = shim.held;
  shim.failed = NULL;
  shim.countdown = world_rank == victim ? call : 0;
  lat_status status = saving ? save(*stamp + 1) : load(*stamp);
  shim.countdown = 0;
  *stamp += saving && is_in_place(status);

  int most[3] = {(int)status, -(int)status, shim.failed != NULL};
  MPI_Allreduce(MPI_IN_PLACE, most, 3, MPI_INT, MPI_MAX, MPI_COMM_WORLD);
  char context[128];
  snprintf(context, sizeof context, "rank %d: a %s, with call %ld (%s) failing on rank %d",
           world_rank, saving ? "save" : "load", call, shim.failed ? shim.failed : "unknown here",
           victim);
  CHECK(most[0] == -most[1], "%s: the statuses differ", context);
  CHECK(status == LAT_OK || (most[2] && blames_a_planted_failure()), "%s: %s", context,
        lat_last_error());
  CHECK(file_holds(*stamp), "%s: the file belies the status", context);
  CHECK(files_in_folder() == 1, "%s: a temporary file is left", context);
  CHECK(memcmp(&before, &shim.held, sizeof before) == 0 && !open_descriptors(),
        "%s: something leaked", context);
  if (status != LAT_OK && shim.failed && !strstr(refused, shim.failed))
    snprintf(refused + strlen(refused), BUFSIZ - strlen(refused), "%s ", shim.failed);
  return most[2];
}

static void create_field(int ranks_along_rows) {
  OK(lat_grid_create(MPI_COMM_WORLD, &(lat_grid_desc){2, .ranks = {ranks_along_rows}}, &grid));
  OK(lat_domain_create(grid, &(lat_domain_desc){.extent = {ROW, 4}}, &domain));
  OK(lat_field_create(domain, &(lat_field_desc){LAT_I64, .ghost_low = {1, 1}}, &field));
}

static void destroy_field(void) {
  OK(lat_field_destroy(&field));
  OK(lat_domain_destroy(&domain));
  OK(lat_grid_destroy(&grid));
}

static void fail_every_call(int ranks_along_rows) {
  create_field(ranks_along_rows);
  int64_t stamp = 1;
  OK(save(stamp));
  char refused[BUFSIZ] = "";
  shim.fails_files = true;
  for (int victim = 0; victim < world_size; victim += world_size - 1)
    for (int saving = 0; saving < 2; saving++)
      for (long call = 1; fail_call(saving, victim, call, &stamp, refused);) call++;
  shim.fails_files = false;

  static const char *const fatal[] = {"malloc", "open",  "pread",  "pwrite",
                                      "fsync",  "close", "fchmod", "rename"};
  for (size_t i = 0; world_rank == 0 && i < sizeof fatal / sizeof *fatal; i++)
    CHECK(strstr(refused, fatal[i]), "%s never made a call fail: only %s did", fatal[i], refused);
  cr_assert_gt(unflushed_folders, 0, "a commit succeeded without flushing its folder");
  check_collectives(grid, 2, 1);
  destroy_field();
}

MPI_TEST(injected, saves_and_loads_fail_together_and_keep_the_old_file, "4") {
  enter_new_folder();
  /* By turns the ranks work in two crews, in one, and alone. */
  fail_every_call(route == ROUTE_SHARED ? 2 : route == ROUTE_MPI_ONLY ? 4 : 1);
  remove_folder();
}

MPI_TEST_ONCE(disks, short_and_interrupted_calls_lose_nothing, "2") {
  enter_new_folder();
  create_field(1);
  shim.halting_disk = true;
  OK(save(1));
  OK(save(2));
  OK(load(2));
  shim.halting_disk = false;
  cr_assert(file_holds(2));
  destroy_field();
  remove_folder();
}

MPI_TEST_ONCE(disks, every_writer_flushes, "2") {
  enter_new_folder();
  create_field(1);
  OK(save(1));
  cr_assert_eq(shim.unflushed_writes, 0);
  cr_assert(file_holds(1));
  destroy_field();
  remove_folder();
}

static struct { long count, whole_blocks, leaps, end; } writes;

static void note_write(long offset, size_t bytes) {
  long block = shim.block_bytes > 1 << 20 ? shim.block_bytes : 1 << 20, end = offset + (long)bytes;
  CHECK(offset / block == (end - 1) / block, "a write goes from %ld to %ld", offset, end);
  writes.whole_blocks += (long)bytes == block;
  writes.leaps += writes.count++ && offset != writes.end;
  writes.end = end;
}

/* Of 12.4 MiB, in planes of 1.4 MiB, only the two ends are no whole block. */
static void expect_whole_blocks(int cut_axis, long block_bytes, long whole_blocks) {
  lat_grid_desc ranks = {3, .ranks = {1, 1, 1}};
  ranks.ranks[cut_axis] = 2;
  OK(lat_grid_create(MPI_COMM_WORLD, &ranks, &grid));
  OK(lat_domain_create(grid, &(lat_domain_desc){.extent = {300, 200, 9}}, &domain));
  OK(lat_field_create(domain, &(lat_field_desc){LAT_F64, .components = 3}, &field));
  shim.block_bytes = block_bytes;
  memset(&writes, 0, sizeof writes);
  lat_file *file = NULL;
  OK(lat_file_open(grid, "field", LAT_FILE_REPLACE, &file));
  OK(lat_field_write(field, file, 13, LAT_NATIVE_ENDIAN));
  OK(lat_file_discard(&file));
  cr_assert(writes.count && !writes.leaps);
  MPI_Allreduce(MPI_IN_PLACE, &writes, 2, MPI_LONG, MPI_SUM, MPI_COMM_WORLD);
  cr_assert(writes.whole_blocks == whole_blocks && writes.count == whole_blocks + 2);
  destroy_field();
}

MPI_TEST_ONCE(disks, each_rank_writes_neighbouring_whole_blocks, "2") {
  enter_new_folder();
  shim.on_write = note_write;
  expect_whole_blocks(0, 4096, 11);
  expect_whole_blocks(0, 4 << 20, 2); /* as on Lustre */
  expect_whole_blocks(1, 1 << 20, 11);
  remove_folder();
}

static lat_status append_snapshot(void) {
  lat_file *file = NULL;
  lat_status status = lat_file_open(grid, "field", LAT_FILE_APPEND, &file);
  if (status == LAT_OK) status = lat_field_write(field, file, lat_file_size(file), 0);
  if (status == LAT_OK) return lat_file_commit(&file);
  shim.countdown = 0;
  OK(lat_file_discard(&file));
  return status;
}

MPI_TEST_ONCE(injected, a_failed_append_is_cut_back, "2") {
  enter_new_folder();
  create_field(1);
  int failures = 0;
  for (int victim = 0; victim < world_size; victim++)
    for (int call = 1, planted = true; planted; call++) {
      MPI_Barrier(MPI_COMM_WORLD);
      if (world_rank == 0) unlink("field");
      OK(save(1));
      shim.fails_files = true;
      shim.failed = NULL;
      shim.countdown = world_rank == victim ? call : 0;
      lat_status status = append_snapshot();
      shim.countdown = 0;
      shim.fails_files = false;
      CHECK(file_holds(1) == (status != LAT_OK), "the file belies the status at call %d", call);
      CHECK(!open_descriptors(), "a descriptor leaked at call %d", call);
      failures += status != LAT_OK;
      planted = shim.failed != NULL;
      MPI_Allreduce(MPI_IN_PLACE, &planted, 1, MPI_INT, MPI_MAX, MPI_COMM_WORLD);
    }
  cr_assert_geq(failures, 8); /* each rank's open, write, flush and close */
  destroy_field();
  remove_folder();
}

#ifdef LAT_HAVE_HDF5
#include <hdf5.h>

static lat_status save_dataset(int64_t stamp) {
  visit_sites(stamp, false);
  lat_file *file = NULL;
  lat_status status = lat_file_open(grid, "u.h5", LAT_FILE_UPDATE, &file);
  if (status == LAT_OK) status = lat_field_write_dataset(field, file, "u", NULL);
  if (status == LAT_OK) status = lat_file_write_xdmf(file);
  if (status == LAT_OK) return lat_file_commit(&file);
  shim.countdown = 0;
  OK(lat_file_discard(&file));
  return status;
}

MPI_TEST_ONCE(injected, a_failed_hdf5_save_keeps_the_old_file, "2") {
  enter_new_folder();
  create_field(1);
  int64_t stamp = 1;
  int failures = 0;
  OK(save_dataset(stamp));
  for (int call = 1, planted = true; planted; call++) {
    shim.fails_files = true;
    shim.failed = NULL;
    shim.countdown = world_rank == 0 ? call : 0;
    lat_status status = save_dataset(stamp + 1);
    shim.countdown = 0;
    shim.fails_files = false;
    CHECK(status == LAT_OK || blames_a_planted_failure(), "call %d: %s", call, lat_last_error());
    stamp += is_in_place(status);
    failures += status != LAT_OK;
    planted = shim.failed != NULL;
    MPI_Bcast(&planted, 1, MPI_INT, 0, MPI_COMM_WORLD);

    lat_file *file = NULL;
    OK(lat_file_open(grid, "u.h5", LAT_FILE_READ, &file));
    OK(lat_field_read_dataset(field, file, "u", NULL));
    OK(lat_file_close(&file));
    CHECK(visit_sites(stamp, true), "the file belies the status at call %d", call);
    CHECK(files_in_folder() == 2 && !open_descriptors(), "something is left at call %d", call);
  }
  cr_assert_geq(failures, 20);
  cr_assert_eq(H5Fget_obj_count(H5F_OBJ_ALL, H5F_OBJ_ALL), 0, "handles of HDF5 are left open");
  destroy_field();
  remove_folder();
}
#endif
