/* Files that hold a short text. Every call is collective. */
#ifndef TEST_TEXTS_H
#define TEST_TEXTS_H

#include "tests/support/folder.h"

#include <string.h>

/** Opens the file, and writes the text at its end. */
static inline lat_file *start_writing(lat_grid *grid, const char *path, lat_file_mode mode,
                                      const char *text) {
  lat_file *file = NULL;
  OK(lat_file_open(grid, path, mode, &file));
  OK(lat_file_write_bytes(file, lat_file_size(file), lat_grid_is_boss(grid) ? text : NULL,
                          strlen(text)));
  return file;
}

static inline void save_text(lat_grid *grid, const char *path, const char *text) {
  lat_file *file = start_writing(grid, path, LAT_FILE_REPLACE, text);
  OK(lat_file_commit(&file));
  cr_assert_null(file);
}

/** Reads a file of the working folder, without the library. */
static inline void expect_text(const char *path, const char *text) {
  char found[64] = "";
  files_in_folder(); /* makes an NFS client look the name up again */
  FILE *stream = fopen(path, "re");
  cr_assert(stream && fread(found, 1, sizeof found - 1, stream) == strlen(text));
  fclose(stream);
  cr_assert_str_eq(found, text);
  MPI_Barrier(MPI_COMM_WORLD);
}

/** A grid whose boss is the last rank. */
static inline lat_grid *reversed_grid(void) {
  MPI_Comm comm = MPI_COMM_NULL;
  lat_grid *grid = NULL;
  MPI_Comm_split(MPI_COMM_WORLD, 0, world_size - world_rank, &comm);
  OK(lat_grid_create(comm, &(lat_grid_desc){.ndims = 1}, &grid));
  MPI_Comm_free(&comm);
  return grid;
}

#endif
