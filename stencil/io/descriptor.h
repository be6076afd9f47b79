/* Bytes to and from a regular file, which other nodes may be writing too. All calls are local.
 * `path` only words a failure. */
#ifndef LAT_DESCRIPTOR_H
#define LAT_DESCRIPTOR_H

#include "lattice/core/error.h"

typedef enum { LAT_FROM_FILE, LAT_TO_FILE } lat_file_direction;

/** Opens the existing file `name`. Even after a failure, close `*descriptor` unless it is -1. */
LAT_FOR_MODULES lat_status lat_descriptor_open(const char *name, const char *path, bool writable,
                                               int *descriptor, int64_t *size);

/** Each excludes itself, except that any number of writers may hold the lock against cuts. */
typedef enum { LAT_LOCK_TO_WRITE, LAT_LOCK_TO_CUT, LAT_LOCK_AGAINST_CUTS } lat_lock_purpose;

/** Holds on every node, until the descriptor is released. Where the file system has no locks, it
 *  succeeds and does nothing. */
lat_status lat_descriptor_lock(int descriptor, lat_lock_purpose purpose, const char *verb,
                               const char *path);

/** Unlocks and closes. A forked child would keep the lock past a close alone. */
void lat_descriptor_release(int descriptor);

/** Copies the first `bytes` of one file into another. */
lat_status lat_descriptor_copy(int from, int to, const char *path, int64_t bytes);

/** Moves all the bytes or fails. */
LAT_FOR_MODULES lat_status lat_descriptor_move(int descriptor, const char *path,
                                               lat_file_direction direction, int64_t offset,
                                               char *data, size_t bytes);

LAT_FOR_MODULES lat_status lat_descriptor_resize(int descriptor, const char *path, int64_t size);

/** A hint: lets the disk start on these bytes. The flush reports any failure. */
void lat_descriptor_start_flush(int descriptor, int64_t offset, size_t bytes);

/** Flushes what this process wrote to the disk. */
lat_status lat_descriptor_flush(int descriptor, const char *path);

/** Closes a written file, and sets `*descriptor` to -1 whatever the outcome. */
lat_status lat_descriptor_close(int *descriptor, const char *path);

/** Fails if `ulimit -f` forbids a file of that size. A write would end the process by SIGXFSZ. */
LAT_FOR_MODULES lat_status lat_check_size_limit(const char *path, int64_t size);

#endif
