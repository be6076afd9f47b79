/* The boss's hold on a file that grows in place. All calls are local. */
#ifndef LAT_APPEND_H
#define LAT_APPEND_H

#include "stencil/io/descriptor.h"

/** Start it zeroed. */
typedef struct {
  bool held;
  int descriptor;
  int64_t old_end;
} lat_append;

/** Holds the existing file `name` against other appenders. Release it even after a failure. */
lat_status lat_append_hold(lat_append *append, const char *name, const char *path);

/** With `cut_back`, first drops all past the old end. No rank may be writing. */
lat_status lat_append_release(lat_append *append, const char *path, bool cut_back);

#endif
