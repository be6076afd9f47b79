/* The boss's hold on a file that grows in place. All calls are local.
 *
 * Until the commit, an extended attribute of the file records the old end. If the job is killed,
 * the next to open the file finds it, and so does not take half a snapshot for data. */
#ifndef LAT_APPEND_H
#define LAT_APPEND_H

#include "stencil/io/descriptor.h"

/** Start it zeroed. */
typedef struct {
  bool held, marked;
  int descriptor;
  int64_t old_end;
} lat_append;

/** The size of the file `name` without an unfinished append; INT64_MAX if it has none. */
lat_status lat_committed_size(const char *name, const char *path, int64_t *size);

/** Holds the existing file `name` against other appenders, and drops an unfinished append. Release
 *  it even after a failure. */
lat_status lat_append_hold(lat_append *append, const char *name, const char *path);

/** Keeps the new bytes, which their writers have flushed. */
lat_status lat_append_commit(lat_append *append, const char *path);

/** Drops all past the old end, unless it is committed. No rank may be writing. */
lat_status lat_append_release(lat_append *append, const char *path);

#endif
