/* The boss's hold on a file that grows in place. All calls are local.
 *
 * Until the commit, the file ends in a trailer that records its old end. If the job is killed, the
 * next to open the file finds that, and so does not take half a snapshot for data. As part of the
 * bytes, it goes with a copy of the file, and does not outlive their replacement. */
#ifndef LAT_APPEND_H
#define LAT_APPEND_H

#include "stencil/io/descriptor.h"

/** Start it zeroed. */
typedef struct {
  bool held;
  int descriptor;
  int64_t old_end;
  int64_t trailer_offset; /* 0 while there is nothing to commit or to cut back */
} lat_append;

/** The size of a file without an unfinished append. */
lat_status lat_committed_size(int descriptor, const char *path, int64_t *size);

/** Holds the existing file `name` against other appenders, and drops an unfinished append. Release
 *  it even after a failure. */
lat_status lat_append_hold(lat_append *append, const char *name, const char *path);

/** Before any write. Cuts the file to `end` and flushes it, if it is still `name`. */
lat_status lat_append_cut(lat_append *append, const char *name, const char *path, int64_t end);

/** Before any rank writes up to `end`. */
lat_status lat_append_make_room(lat_append *append, const char *path, int64_t end);

/** Keeps the new bytes up to `end`, which their writers have flushed, if the file is still `name`.
 */
lat_status lat_append_commit(lat_append *append, const char *name, const char *path, int64_t end);

/** Drops all past the old end, unless it is committed. No rank may be writing. */
lat_status lat_append_release(lat_append *append, const char *path);

#endif
