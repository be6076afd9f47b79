/** @file
 *  Fields in files.
 *
 *  A field is stored as its owned sites in global order, axis 0 fastest, with the components of a
 *  site adjacent, so any grid of ranks reads what any other wrote. A field of one parity is stored
 *  in the same order, with the other parity's sites left out. A field on a device is refused.
 *
 *  Every call but the queries of sizes is collective, takes the same arguments on every rank, and
 *  gives every rank the same error. Buffers are the caller's again on return. */
#ifndef LATCOMM_FILE_H
#define LATCOMM_FILE_H

#include <latcomm/field.h>

/** A file that all ranks of a grid have open. */
typedef struct lat_file lat_file;

/** Replacing and updating write a temporary file, which takes the path at lat_file_commit. */
typedef enum {
  LAT_FILE_READ = 0,    /**< only reads */
  LAT_FILE_REPLACE = 1, /**< starts empty */
  LAT_FILE_UPDATE = 2,  /**< starts as a copy of the file that is there, if any */
  LAT_FILE_APPEND = 3   /**< writes in place, past the old end only; a discard cuts back to that */
} lat_file_mode;

/** The order of a number's bytes in a file. */
typedef enum {
  LAT_NATIVE_ENDIAN = 0, /**< as in this machine's memory */
  LAT_LITTLE_ENDIAN = 1, /**< the least significant first */
  LAT_BIG_ENDIAN = 2     /**< the most significant first */
} lat_byte_order;

/** Which sites of a field a file holds, and in what form. */
typedef struct {
  lat_region region;    /**< the sites, which are stored in the order of the region's indices */
  lat_type type;        /**< 0: the field's. Else that, or its other precision if real or complex */
  lat_byte_order order; /**< 0: this machine's */
} lat_file_part;

/** Opens a file, which takes fields of any grid over the same ranks. A symbolic link is followed,
 * and a file that is replaced keeps its permissions. */
LAT_API LAT_CHECKED lat_status lat_file_open(lat_grid *grid, const char *path, lat_file_mode mode,
                                             lat_file **file);

/** Flushes what was written, puts it in place at once, and closes. After any failed write, or if
 *  it would drop another writer's commit, it closes, fails, and leaves the path as it was. */
LAT_API LAT_CHECKED lat_status lat_file_commit(lat_file **file);

/** Closes, and drops what was written. Null-safe; clears the handle, unless the ranks
 *  give different files or are in different calls. It also works after MPI_Finalize. */
LAT_API LAT_CHECKED lat_status lat_file_discard(lat_file **file);

/** Closes a file that was only read. If anything was written, it drops that as lat_file_discard
 *  does, and then returns LAT_ERR_STATE. */
LAT_API LAT_CHECKED lat_status lat_file_close(lat_file **file);

/** The size in bytes, without those of another writer's unfinished append. Local. */
LAT_API int64_t lat_file_size(const lat_file *file);

/** Cuts a file that is open for appending or updating to `bytes`, before any write. An append's cut
 *  is made at once, and a discard does not undo it; an update's takes effect at the commit. */
LAT_API LAT_CHECKED lat_status lat_file_truncate(lat_file *file, int64_t bytes);

/** The bytes that the whole field takes in a file; -1 if they are past 2^63. Local. */
LAT_API int64_t lat_field_file_bytes(const lat_field *field);

/** The bytes that a part takes in a file; -1 if they are past 2^63, or, with a message, if the part
 *  does not suit the field. Local. */
LAT_API int64_t lat_field_part_bytes(const lat_field *field, const lat_file_part *part);

/** For headers: every rank gets the bytes. */
LAT_API LAT_CHECKED lat_status lat_file_read_bytes(lat_file *file, int64_t offset, void *data,
                                                   size_t bytes);

/** For headers: writes the bytes of the boss, rank 0. The others may pass NULL. */
LAT_API LAT_CHECKED lat_status lat_file_write_bytes(lat_file *file, int64_t offset,
                                                    const void *data, size_t bytes);

/** Fills the owned sites from `offset` bytes into the file. A file that is too short is refused
 *  before the field is changed. */
LAT_API LAT_CHECKED lat_status lat_field_read(lat_field *field, lat_file *file, int64_t offset,
                                              lat_byte_order order);

/** Stores the owned sites at `offset` bytes into the file. */
LAT_API LAT_CHECKED lat_status lat_field_write(const lat_field *field, lat_file *file,
                                               int64_t offset, lat_byte_order order);

/** lat_field_read for a part, which leaves the other sites alone. A NULL `part` is all zeros. */
LAT_API LAT_CHECKED lat_status lat_field_read_part(lat_field *field, lat_file *file, int64_t offset,
                                                   const lat_file_part *part);

/** lat_field_write for a part. A NULL `part` is all zeros. */
LAT_API LAT_CHECKED lat_status lat_field_write_part(const lat_field *field, lat_file *file,
                                                    int64_t offset, const lat_file_part *part);

/** lat_field_read_part into a bare array that is laid out as the field is, which may be
 *  `layout_only`. The pointer is what the field's `data` would be; a rank without sites may give
 *  NULL. */
LAT_API LAT_CHECKED lat_status lat_field_read_on(const lat_field *field, void *data, lat_file *file,
                                                 int64_t offset, const lat_file_part *part);

/** lat_field_write_part from a bare array, as in lat_field_read_on. */
LAT_API LAT_CHECKED lat_status lat_field_write_on(const lat_field *field, const void *data,
                                                  lat_file *file, int64_t offset,
                                                  const lat_file_part *part);

#endif
