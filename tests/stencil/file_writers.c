/* Promise 12: no call returns LAT_OK while it drops what was written, by this writer or another. */
#include "tests/support/texts.h"

MPI_TEST_ONCE(file, closing_what_was_written_is_an_error_and_discarding_is_not, "2") {
  enter_new_folder();
  lat_grid *grid = ring_grid();
  save_text(grid, "a", "old");
  for (lat_file_mode mode = LAT_FILE_REPLACE; mode <= LAT_FILE_APPEND; mode++) {
    lat_file *file = start_writing(grid, "a", mode, "new");
    lat_status status = lat_file_close(&file);
    FAILS(status, LAT_ERR_STATE, "lat_file_commit");
    FAILS(status, LAT_ERR_STATE, "lat_file_discard");
    cr_assert_null(file);
    file = start_writing(grid, "a", mode, "new");
    OK(lat_file_discard(&file));
    OK(lat_file_discard(&file));
    file = start_writing(grid, "a", mode, "");
    OK(lat_file_close(&file));
    expect_text("a", "old");
    cr_assert_eq(files_in_folder(), 1);
  }
  OK(lat_grid_destroy(&grid));
  remove_folder();
}

/* Two writers have the file open at once, and commit in either order. */
MPI_TEST_ONCE(file, a_commit_that_would_drop_another_fails, "2") {
  static const struct {
    lat_file_mode first, second;
    const char *first_refusal, *second_refusal, *text;
  } cases[] = {{LAT_FILE_UPDATE, LAT_FILE_APPEND, "locked", NULL, "old2"},
               {LAT_FILE_APPEND, LAT_FILE_UPDATE, NULL, "changed its size", "old1"},
               {LAT_FILE_UPDATE, LAT_FILE_UPDATE, NULL, "replaced or moved", "old1"},
               {LAT_FILE_REPLACE, LAT_FILE_UPDATE, NULL, "replaced or moved", "1"},
               {LAT_FILE_REPLACE, LAT_FILE_APPEND, NULL, "replaced or moved", "1"},
               {LAT_FILE_APPEND, LAT_FILE_REPLACE, NULL, NULL, "2"},
               {LAT_FILE_REPLACE, LAT_FILE_REPLACE, NULL, NULL, "2"}};
  enter_new_folder();
  lat_grid *grid = ring_grid(), *reversed = reversed_grid();
  for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
    save_text(grid, "a", "old");
    lat_file *files[] = {start_writing(grid, "a", cases[i].first, "1"),
                         start_writing(reversed, "a", cases[i].second, "2")};
    const char *refusals[] = {cases[i].first_refusal, cases[i].second_refusal};
    for (int k = 0; k < 2; k++)
      FAILS(lat_file_commit(&files[k]), refusals[k] ? LAT_ERR_IO : LAT_OK,
            refusals[k] ? refusals[k] : "");
    expect_text("a", cases[i].text);
  }
  lat_file *file = start_writing(grid, "new", LAT_FILE_UPDATE, "1"), *second = NULL;
  save_text(reversed, "new", "2");
  FAILS(lat_file_commit(&file), LAT_ERR_IO, "another writer has made it");
  file = start_writing(grid, "new", LAT_FILE_APPEND, "3");
  FAILS(lat_file_open(reversed, "new", LAT_FILE_APPEND, &second), LAT_ERR_IO, "locked");
  OK(lat_file_commit(&file));
  expect_text("new", "23");
  OK(lat_grid_destroy(&reversed));
  OK(lat_grid_destroy(&grid));
  remove_folder();
}

MPI_TEST_ONCE(file, an_update_copies_a_file_of_many_pieces, "1") {
  enum { BYTES = (3 << 20) + 5 };
  static char bytes[BYTES];
  enter_new_folder();
  lat_grid *grid = ring_grid();
  lat_file *file = NULL;
  fill_pattern(bytes, BYTES, 1);
  OK(lat_file_open(grid, "a", LAT_FILE_REPLACE, &file));
  OK(lat_file_write_bytes(file, 0, bytes, BYTES));
  OK(lat_file_commit(&file));
  OK(lat_file_open(grid, "a", LAT_FILE_UPDATE, &file));
  OK(lat_file_read_bytes(file, 0, memset(bytes, 0, BYTES), BYTES));
  cr_assert(lat_file_size(file) == BYTES && has_pattern(bytes, BYTES, 1));
  OK(lat_file_close(&file));
  OK(lat_grid_destroy(&grid));
  remove_folder();
}
