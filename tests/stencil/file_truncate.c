/* Cutting a file, together with appends, updates, discards and other writers. */
#include "tests/support/texts.h"

static lat_grid *grid;

static lat_file *open_and_cut(lat_file_mode mode, int64_t bytes) {
  lat_file *file = NULL;
  OK(lat_file_open(grid, "a", mode, &file));
  OK(lat_file_truncate(file, bytes));
  cr_assert_eq(lat_file_size(file), bytes);
  return file;
}

static void cut_an_append(void) {
  save_text(grid, "a", "0123456789");
  lat_file *file = open_and_cut(LAT_FILE_APPEND, 9), *reader = NULL;
  OK(lat_file_truncate(file, 8));
  expect_text("a", "01234567");
  OK(lat_file_close(&file));

  /* The trailer records the new end, for readers and for the discard. */
  file = open_and_cut(LAT_FILE_APPEND, 6);
  OK(lat_file_write_bytes(file, 6, "lost", 4));
  OK(lat_file_open(grid, "a", LAT_FILE_READ, &reader));
  cr_assert_eq(lat_file_size(reader), 6);
  OK(lat_file_close(&reader));
  OK(lat_file_discard(&file));
  expect_text("a", "012345");

  file = open_and_cut(LAT_FILE_APPEND, 4);
  FAILS(lat_file_read_bytes(file, 4, &(char){0}, 1), LAT_ERR_IO, "too short");
  FAILS(lat_file_write_bytes(file, 3, "x", 1), LAT_ERR_ARGUMENT, "appending from byte 4");
  FAILS(lat_file_commit(&file), LAT_ERR_IO, "a write failed");
  expect_text("a", "0123");

  file = open_and_cut(LAT_FILE_APPEND, 0);
  OK(lat_file_write_bytes(file, 0, "ab", 2));
  OK(lat_file_commit(&file));
  expect_text("a", "ab");
}

static void cut_an_update(void) {
  save_text(grid, "a", "0123456789");
  lat_file *file = open_and_cut(LAT_FILE_UPDATE, 2);
  OK(lat_file_discard(&file));
  file = open_and_cut(LAT_FILE_UPDATE, 2);
  FAILS(lat_file_close(&file), LAT_ERR_STATE, "lat_file_commit");
  file = open_and_cut(LAT_FILE_UPDATE, 8);
  expect_text("a", "0123456789");
  OK(lat_file_commit(&file));
  expect_text("a", "01234567");

  char found[5];
  file = open_and_cut(LAT_FILE_UPDATE, 2);
  OK(lat_file_write_bytes(file, 4, "z", 1));
  OK(lat_file_read_bytes(file, 0, found, sizeof found));
  cr_assert(!memcmp(found, "01\0\0z", sizeof found));
  OK(lat_file_write_bytes(file, 1, "wxy", 3));
  OK(lat_file_commit(&file));
  expect_text("a", "0wxyz");
}

static void refuse_misuse(void) {
  save_text(grid, "a", "0123");
  FAILS(lat_file_truncate(NULL, 0), LAT_ERR_ARGUMENT, "file is NULL");
  for (lat_file_mode mode = LAT_FILE_READ; mode <= LAT_FILE_APPEND; mode++) {
    lat_file *file = NULL;
    OK(lat_file_open(grid, "a", mode, &file));
    if (mode < LAT_FILE_UPDATE) {
      FAILS(lat_file_truncate(file, 0), LAT_ERR_STATE, "appending or updating");
    } else {
      FAILS(lat_file_truncate(file, -1), LAT_ERR_ARGUMENT, "must be 0 to 4");
      FAILS(lat_file_truncate(file, 5), LAT_ERR_ARGUMENT, "must be 0 to 4");
      FAILS(lat_file_truncate(file, world_rank), LAT_ERR_MISMATCH, "bytes");
      FAILS(world_rank ? lat_file_truncate(file, 0) : lat_file_commit(&file), LAT_ERR_MISMATCH,
            "the file call");
      OK(lat_file_write_bytes(file, lat_file_size(file), "x", 1));
      FAILS(lat_file_truncate(file, 1), LAT_ERR_STATE, "before any write");
    }
    OK(lat_file_discard(&file));
    expect_text("a", "0123");
  }
}

/* After a cut and an append the file may have its old size, so an update would see no change. */
static void meet_other_writers(void) {
  save_text(grid, "a", "0123");
  lat_file *update = start_writing(grid, "a", LAT_FILE_UPDATE, "4"), *append = NULL;
  OK(lat_file_open(grid, "a", LAT_FILE_APPEND, &append));
  FAILS(lat_file_truncate(append, 1), LAT_ERR_IO, "another writer has it locked");
  OK(lat_file_close(&append));
  OK(lat_file_commit(&update));
  expect_text("a", "01234");

  append = open_and_cut(LAT_FILE_APPEND, 3);
  FAILS(lat_file_open(grid, "a", LAT_FILE_UPDATE, &update), LAT_ERR_IO, "locked");
  if (world_rank == 0) cr_assert(rename("a", "backup") == 0);
  FAILS(lat_file_truncate(append, 0), LAT_ERR_IO, "replaced or moved");
  OK(lat_file_close(&append));
  expect_text("backup", "012");

  append = open_and_cut(LAT_FILE_APPEND, 0); /* of a file that is not there */
  OK(lat_file_write_bytes(append, 0, "new", 3));
  OK(lat_file_commit(&append));
  expect_text("a", "new");
}

MPI_TEST_ONCE(file, truncating_cuts_an_append_at_once_and_an_update_at_its_commit, "3") {
  enter_new_folder();
  grid = reversed_grid();
  cut_an_append();
  cut_an_update();
  refuse_misuse();
  meet_other_writers();
  cr_assert_eq(files_in_folder(), 2);
  OK(lat_grid_destroy(&grid));
  remove_folder();
}
