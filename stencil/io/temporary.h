/* A temporary file that takes the place of a path in one step. All calls are local. */
#ifndef LAT_TEMPORARY_H
#define LAT_TEMPORARY_H

#include "lattice/core/error.h"

#include <limits.h>

/** Both paths are absolute. Start it zeroed. */
typedef struct {
  char target[PATH_MAX]; /* the path, with links followed */
  char name[PATH_MAX];   /* empty while there is no such file */
  int descriptor;
} lat_temporary;

/** Makes the file: empty, or with `copy` a copy of the file at `path`, if any. */
lat_status lat_temporary_create(lat_temporary *temporary, const char *path, bool copy);

/** Renames the file, which its writers have flushed, over the target. Unless it `replaces`, it
 *  fails if the target exists. */
lat_status lat_temporary_publish(lat_temporary *temporary, bool replaces);

/** Removes the file, if it is still there. */
void lat_temporary_discard(lat_temporary *temporary);

#endif
