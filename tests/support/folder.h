/* A scratch folder that all ranks work in. Every call is collective. */
#ifndef TEST_FOLDER_H
#define TEST_FOLDER_H

#include "tests/support/harness.h"

#include <dirent.h>
#include <ftw.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static char folder[PATH_MAX];

static inline void enter_new_folder(void) {
  const char *parent = getenv("LATCOMM_TEST_FOLDER");
  snprintf(folder, sizeof folder, "%s/latcomm-test-XXXXXX", parent ? parent : P_tmpdir);
  if (world_rank == 0) cr_assert(mkdtemp(folder));
  MPI_Bcast(folder, sizeof folder, MPI_CHAR, 0, MPI_COMM_WORLD);
  cr_assert(chdir(folder) == 0);
}

static inline int remove_entry(const char *path, const struct stat *about, int kind,
                               struct FTW *place) {
  (void)about, (void)kind, (void)place;
  return remove(path);
}

static inline void remove_folder(void) {
  cr_assert(chdir("/") == 0);
  MPI_Barrier(MPI_COMM_WORLD);
  if (world_rank == 0) cr_assert(nftw(folder, remove_entry, 4, FTW_DEPTH | FTW_PHYS) == 0);
}

static inline int files_in_folder(void) {
  int count = -2;
  DIR *entries = opendir(".");
  while (entries && readdir(entries)) count++;
  if (entries) closedir(entries);
  MPI_Barrier(MPI_COMM_WORLD);
  return count;
}

#endif
