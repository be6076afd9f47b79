/* Which file a path names. All calls are local.
 *
 * An NFS client remembers names for up to a minute, so after a rename on another node a path may
 * still open the old file, or none. */
#ifndef LAT_NAMES_H
#define LAT_NAMES_H

#include "lattice/core/error.h"

#include <limits.h>

/** Brings what this node knows of an absolute path, and of each folder on it, up to date. */
void lat_refresh_path(const char *path);

/** The same for the size of an open file. */
void lat_refresh_file(int descriptor);

/* These three set errno if they fail. */

bool lat_absolute_path(const char *path, char result[PATH_MAX]);

/** `name` as seen from the folder that holds the absolute path `file`, which may be `result`. */
bool lat_path_beside(const char *file, const char *name, char result[PATH_MAX]);

/** The absolute path of what `path` leads to now. Unlike realpath, this follows a link to a file
 *  that does not exist yet. */
bool lat_follow_links(const char *path, char target[PATH_MAX]);

/** What tells a file from others of its file system, on any node. */
typedef struct {
  uint64_t inode;
  int64_t changed_seconds, changed_nanoseconds;
  bool is_inode_local; /* each node may make up its own numbers */
} lat_identity;

lat_status lat_identify(int descriptor, const char *path, lat_identity *identity);
bool lat_is_same_file(lat_identity a, lat_identity b);

/** Fails unless the absolute path `name` still leads to the open file. */
lat_status lat_check_still_named(int descriptor, const char *name, const char *path);

#endif
