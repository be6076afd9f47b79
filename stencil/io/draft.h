/* A temporary file that takes the place of a path in one step. All calls are local. */
#ifndef LAT_DRAFT_H
#define LAT_DRAFT_H

#include "lattice/core/error.h"

#include <limits.h>

/** Both paths are absolute. Start it zeroed. */
typedef struct {
  char target[PATH_MAX];    /* the path, with links followed */
  char temporary[PATH_MAX]; /* empty while there is no such file */
} lat_draft;

/** Makes the temporary file: empty, or with `copy` a copy of the file at `path`, if any. */
lat_status lat_draft_start(lat_draft *draft, const char *path, bool copy);

/** Renames the temporary file, which is open as `descriptor` and flushed, over the target. */
lat_status lat_draft_publish(lat_draft *draft, int descriptor);

/** Removes the temporary file, if it is still there. */
void lat_draft_discard(lat_draft *draft);

#endif
