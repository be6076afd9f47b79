/* A temporary file that takes the place of a path in one step. All calls are local. */
#ifndef LAT_TEMPORARY_H
#define LAT_TEMPORARY_H

#include "lattice/core/error.h"

#include <limits.h>

typedef enum {
  LAT_TEMPORARY_REPLACES, /* whatever is there by then */
  LAT_TEMPORARY_UPDATES,  /* starts as a copy, and needs the original to stay as it is */
  LAT_TEMPORARY_STARTS    /* needs the path to stay free */
} lat_temporary_kind;

/** All paths are absolute. Start it zeroed. */
typedef struct {
  char given[PATH_MAX];
  char target[PATH_MAX]; /* that, with links followed */
  char name[PATH_MAX];   /* empty while there is no such file */
  int descriptor;
  lat_temporary_kind kind;
  int original; /* the descriptor of the file that was copied, or -1 */
  int64_t original_bytes;
} lat_temporary;

lat_status lat_temporary_create(lat_temporary *temporary, const char *path,
                                lat_temporary_kind kind);

/** Renames the file, which its writers have flushed, to the target, and flushes the folder. Only if
 *  that last step fails has a failure changed the target. */
lat_status lat_temporary_publish(lat_temporary *temporary);

/** Removes the file, if it is still there. */
void lat_temporary_discard(lat_temporary *temporary);

#endif
