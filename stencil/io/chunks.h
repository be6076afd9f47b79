/* Cuts a field's bytes in a file into chunks, each of which one rank reads or writes in one call.
 * Nothing here communicates.
 *
 * The ranks whose blocks differ only on the axes below `crew_axis` are a crew. Together they own
 * runs of bytes that are contiguous in the file. A run is cut where the offset in the file is a
 * multiple of the chunk size, even inside a site, because a parallel file system locks whole
 * blocks, and writers that share a block take turns. */
#ifndef LAT_CHUNKS_H
#define LAT_CHUNKS_H

#include "stencil/io/order.h"

typedef struct {
  const lat_stored_field *field;
  int64_t offset, chunk_bytes;
  int crew_axis, run_axis;         /* a run spans the region on the axes below `run_axis` */
  int64_t layer[LAT_MAX_DIMS + 1]; /* the region's sites on the axes below each */
  int64_t per_run, count;          /* of the crew's chunks, some of which may be empty */
  size_t most_bytes;               /* of the sites that any one of them touches */
} lat_file_chunks;

typedef struct {
  int64_t offset; /* in the file */
  size_t bytes;
  size_t skipped, touched; /* of the sites that it touches: the bytes before it, and all bytes */
  int box_count;
  lat_box boxes[2 * LAT_MAX_DIMS]; /* those sites, in the file's order */
} lat_file_chunk;

/** Sets the block size of the file's file system, and with it the chunk size. */
void lat_file_set_block_bytes(lat_file *file, int64_t bytes);

/** The chunks of this rank's crew, for a field at `offset` in its file. */
lat_file_chunks lat_file_chunks_of(const lat_stored_field *field, const lat_file *file,
                                   int64_t offset);

/** An `index` past the last gives an empty chunk. */
void lat_file_chunk_at(const lat_file_chunks *chunks, int64_t index, lat_file_chunk *chunk);

#endif
