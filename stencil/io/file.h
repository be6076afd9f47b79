/* The inside of a file. Each rank has a descriptor of its own, and moves contiguous runs only. */
#ifndef LAT_FILE_H
#define LAT_FILE_H

#include "lattice/core/agree.h"
#include "stencil/io/append.h"
#include "stencil/io/temporary.h"

#include <latcomm/file.h>

/** What keeps the structure of a file that is more than plain bytes. */
typedef struct {
  bool in_use;
  void *state;                       /* on the ranks that use the format's library */
  lat_status (*end)(lat_file *file); /* writes what it has held back, and clears `state` */
} lat_file_format;

struct lat_file {
  lat_grid *grid;
  int64_t serial;
  lat_file_mode mode;
  int descriptor;
  int64_t size, kept_size; /* an append may not write below `kept_size` */
  int64_t block_bytes;     /* of its file system */
  int64_t chunk_bytes;     /* large writes are cut at its multiples */
  bool spoiled;            /* a write failed */
  bool has_writes;         /* some have succeeded, so a close would drop them */
  bool has_cut;            /* likewise for the cut of an update */
  bool wrote;              /* this rank has changed the file */
  bool is_plain;           /* it has taken plain writes, so no format may be used */
  lat_temporary temporary; /* the boss's */
  lat_append append;       /* likewise, and in its place if the file to append to exists */
  lat_temporary companion; /* likewise: a second file, committed just before this one */
  lat_file_format format;
  char path[PATH_MAX]; /* as given, for messages */
  char name[PATH_MAX]; /* what the ranks have opened: absolute, since their folders may differ */
};

/** How many arguments describe a field. */
#define LAT_FIELD_ARGUMENTS (5 + 5 * LAT_MAX_DIMS)

/** Collective. Succeeds if no rank's `status` is a failure, all ranks give the same file,
 * direction, range and `arguments` (a field's, or none for plain bytes), and the file allows the
 * access. */
lat_status lat_file_begin_access(lat_file *file, lat_status status, lat_arguments *arguments,
                                 lat_file_direction direction, int64_t offset, uint64_t bytes);

/** Collective. The same for a call on the file's format, which from then on is in use. */
lat_status lat_file_begin_format(lat_file *file, lat_status status, lat_arguments *arguments,
                                 lat_file_direction direction);

/** Local. Fails if the caller's own bytes would overwrite those of a format. */
lat_status lat_file_check_plain(const lat_file *file, lat_file_direction direction);

/** The boss's. The commit will put `data` in the file `path`. */
LAT_FOR_MODULES lat_status lat_file_write_companion(lat_file *file, const char *path, char *data,
                                                    size_t bytes);

/** Local. Moves all the bytes or fails. */
LAT_FOR_MODULES lat_status lat_file_move(lat_file *file, lat_file_direction direction,
                                         int64_t offset, char *data, size_t bytes);

/** Records the outcome, on which the ranks agree, of an access, and returns it. */
lat_status lat_file_end_access(lat_file *file, lat_status status, lat_file_direction direction,
                               int64_t offset, uint64_t bytes);

#endif
