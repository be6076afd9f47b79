/* The inside of a file. Each rank has a descriptor of its own, and moves contiguous runs only. */
#ifndef LAT_FILE_H
#define LAT_FILE_H

#include "stencil/io/append.h"
#include "stencil/io/temporary.h"

#include <latcomm/file.h>

struct lat_file {
  lat_grid *grid;
  int64_t serial;
  lat_file_mode mode;
  int descriptor;
  int64_t size, size_at_open;
  bool spoiled;            /* a write failed */
  bool wrote;              /* this rank did */
  lat_temporary temporary; /* the boss's */
  lat_append append;       /* likewise, and in its place if the file to append to exists */
  char path[PATH_MAX];     /* as given, for messages */
};

/** How many arguments describe a field. */
#define LAT_FIELD_ARGUMENTS (4 + 5 * LAT_MAX_DIMS)

/** Collective. Succeeds if no rank's `status` is a failure, all ranks give the same file,
 * direction, range and `arguments` (a field's, or none for plain bytes), and the file allows the
 * access. */
lat_status lat_file_begin_access(lat_file *file, lat_status status, lat_arguments *arguments,
                                 lat_file_direction direction, int64_t offset, uint64_t bytes);

/** Local. Moves all the bytes or fails. */
lat_status lat_file_move(lat_file *file, lat_file_direction direction, int64_t offset, char *data,
                         size_t bytes);

/** Records the outcome, on which the ranks agree, of an access, and returns it. */
lat_status lat_file_end_access(lat_file *file, lat_status status, lat_file_direction direction,
                               int64_t offset, uint64_t bytes);

#endif
