#include "lattice/debug/files.h"

#include "lattice/context/context.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* Parallel file systems are slow with many files in one folder. */
enum { FILES_PER_FOLDER = 1000 };

static lat_status make_folders_of(char *path) {
  for (char *slash = path; (slash = strchr(slash + 1, '/')); *slash = '/') {
    *slash = '\0';
    if (access(path, F_OK) && mkdir(path, 0777) && errno != EEXIST)
      return LAT_FAIL_ON_PATH("make the folder", path);
  }
  return LAT_OK;
}

lat_status lat_open_rank_file(const char *folder, int rank, int size, FILE **file) {
  LAT_REQUIRE(folder && *folder, "folder is NULL or empty");
  char path[PATH_MAX];
  int length = size <= FILES_PER_FOLDER ? snprintf(path, sizeof path, "%s/%d.txt", folder, rank)
                                        : snprintf(path, sizeof path, "%s/%d/%d.txt", folder,
                                                   rank / FILES_PER_FOLDER, rank);
  if (length < 0 || length >= PATH_MAX)
    return LAT_FAIL(LAT_ERR_LIMIT, "folder gives a path of more than %d bytes", PATH_MAX - 1);
  LAT_TRY(make_folders_of(path));
  *file = fopen(path, "ae");
  return *file ? LAT_OK : LAT_FAIL_ON_PATH("open", path);
}

lat_status lat_debug_open(lat_grid *grid, const char *folder, FILE **file) {
  if (file) *file = NULL;
  LAT_REQUIRE_SET(grid);
  FILE *opened = NULL;
  lat_status status =
      lat_grid_agree(grid,
                     file ? lat_open_rank_file(folder, grid->rank, grid->size, &opened)
                          : LAT_FAIL(LAT_ERR_ARGUMENT, "file is NULL"),
                     NULL);
  /* Only now, so that a failure leaves the last run's files as they were. */
  if (status == LAT_OK)
    status = lat_grid_agree(
        grid, ftruncate(fileno(opened), 0) ? LAT_FAIL_ON_PATH("empty a file in", folder) : LAT_OK,
        NULL);
  if (status != LAT_OK) {
    if (opened) fclose(opened);
    return status;
  }
  setvbuf(opened, NULL, _IOLBF, BUFSIZ);
  *file = opened;
  return LAT_OK;
}
