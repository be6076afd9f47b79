/* One MPI shared window or nameless file, cut into a part for each rank of the node.
 * Calls are collective over the node, and all its ranks get the same answer. */
#ifndef LAT_SHM_SEGMENT_H
#define LAT_SHM_SEGMENT_H

#include "shm/node.h"

#include <limits.h>
#include <stddef.h>

typedef struct {
  MPI_Win window; /* null if the memory can do without it */
  char *base;     /* page-aligned; NULL in an unused entry */
  size_t bytes;
  char *part; /* this rank's */
  size_t part_bytes;
  bool is_own_view; /* `base` is our own mapping, and not MPI's */
  bool is_nameless;
} lat_segment;

/** Where MPI keeps the files behind its windows. */
typedef struct {
  char folder[PATH_MAX];
} lat_backing;

typedef enum {
  LAT_SEGMENT_OK,
  LAT_SEGMENT_MPI_FAILED,
  LAT_SEGMENT_MALLOC_FAILED,
  LAT_SEGMENT_ISOLATED,
  LAT_SEGMENT_NO_SPACE,
  LAT_SEGMENT_FILE_LIMIT,
  LAT_SEGMENT_ADDRESS_LIMIT,
  LAT_SEGMENT_NO_WINDOWS,
  LAT_SEGMENT_NO_FILE,
  LAT_SEGMENT_TOO_MANY
} lat_segment_result;

/** Tries a small window, to learn whether MPI has them and which file system holds them. */
lat_segment_result lat_backing_find(const lat_node *node, lat_backing *backing);

/** Whether each rank can back `bytes` more, and still leave MPI the room that it needs there. */
lat_segment_result lat_backing_check_room(const lat_node *node, const lat_backing *backing,
                                          size_t bytes);

/** The part is not yet placed, backed by memory or held by core dumps: see pages.h.
 *  Without a `backing` it is a nameless file, for ranks that can open each other's. */
lat_segment_result lat_segment_open(const lat_node *node, const lat_backing *backing,
                                    size_t part_bytes, lat_segment *segment);
void lat_segment_close(lat_segment *segment);

#endif
