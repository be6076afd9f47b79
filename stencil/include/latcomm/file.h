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

/** How a file is opened. Replacing and updating write to a temporary file, which lat_file_commit
 *  renames to the path. */
typedef enum {
  LAT_FILE_READ = 0,    /**< only reads */
  LAT_FILE_REPLACE = 1, /**< starts empty */
  LAT_FILE_UPDATE = 2,  /**< starts as a copy of the file that is there, if any */
  LAT_FILE_APPEND = 3   /**< writes in place, past the old end only; a discard undoes that */
} lat_file_mode;

/** The order of a number's bytes in a file. */
typedef enum {
  LAT_NATIVE_ENDIAN = 0, /**< as in this machine's memory */
  LAT_LITTLE_ENDIAN = 1, /**< the least significant first */
  LAT_BIG_ENDIAN = 2     /**< the most significant first */
} lat_byte_order;

/** Which sites of a field a file holds, and in what form. */
typedef struct {
  lat_region region; /**< the sites, which are stored in the order of the region's indices */
  /** The type in the file. 0 means the field's. A real or complex field may also be stored in its
   *  other precision. */
  lat_type type;
  lat_byte_order order; /**< the byte order in the file; 0 means this machine's */
} lat_file_part;

/** Opens a file on all ranks of `grid`. The file can then hold fields of any grid that has the same
 *  ranks. A symbolic link is followed, and a file that is replaced keeps its permissions. */
LAT_API LAT_CHECKED lat_status lat_file_open(lat_grid *grid, const char *path, lat_file_mode mode,
                                             lat_file **file);

/** Flushes what was written to the disk, makes all of it appear at the path in one step, and closes
 *  the file. If any write has failed, the call closes the file, leaves the path as it was, and
 *  returns an error. So it does if an update or an append would drop what another writer has
 *  committed. */
LAT_API LAT_CHECKED lat_status lat_file_commit(lat_file **file);

/** Closes the file, and drops what was written. It accepts a null handle, and also works after
 *  MPI_Finalize. It clears the handle, unless the ranks give different files or are in different
 *  calls. */
LAT_API LAT_CHECKED lat_status lat_file_discard(lat_file **file);

/** Closes a file that was only read. If anything was written, it drops that as lat_file_discard
 *  does, and then returns LAT_ERR_STATE. */
LAT_API LAT_CHECKED lat_status lat_file_close(lat_file **file);

/** Local. The file's size in bytes. What another writer has appended but not committed does not
 *  count. */
LAT_API int64_t lat_file_size(const lat_file *file);

/** Shortens the file to `bytes`. It must be open for appending or updating, and nothing may have
 *  been written yet. When appending, the file is cut at once, and a discard does not undo that.
 *  When updating, the cut takes effect at the commit. */
LAT_API LAT_CHECKED lat_status lat_file_truncate(lat_file *file, int64_t bytes);

/** Local. The number of bytes that the whole field takes in a file, or -1 if that is past 2^63. */
LAT_API int64_t lat_field_file_bytes(const lat_field *field);

/** Local. The number of bytes that a part of the field takes in a file, or -1 if that is past 2^63.
 *  It is also -1 if the part does not suit the field, and lat_last_error then says why. */
LAT_API int64_t lat_field_part_bytes(const lat_field *field, const lat_file_part *part);

/** Reads plain bytes, such as a header, from `offset` bytes into the file. Every rank gets them. */
LAT_API LAT_CHECKED lat_status lat_file_read_bytes(lat_file *file, int64_t offset, void *data,
                                                   size_t bytes);

/** Writes plain bytes, such as a header, at `offset` bytes into the file. They are taken from rank
 *  0, and the other ranks may pass NULL as `data`. */
LAT_API LAT_CHECKED lat_status lat_file_write_bytes(lat_file *file, int64_t offset,
                                                    const void *data, size_t bytes);

/** Fills the owned sites from `offset` bytes into the file. A file that is too short is refused
 *  before the field is changed. */
LAT_API LAT_CHECKED lat_status lat_field_read(lat_field *field, lat_file *file, int64_t offset,
                                              lat_byte_order order);

/** Stores the owned sites at `offset` bytes into the file. */
LAT_API LAT_CHECKED lat_status lat_field_write(const lat_field *field, lat_file *file,
                                               int64_t offset, lat_byte_order order);

/** Does lat_field_read for a part of the field, and leaves the other sites alone. A NULL `part`
 *  means the whole field, in its own type and this machine's byte order. */
LAT_API LAT_CHECKED lat_status lat_field_read_part(lat_field *field, lat_file *file, int64_t offset,
                                                   const lat_file_part *part);

/** Does lat_field_write for a part of the field. A NULL `part` means the whole field, in its own
 *  type and this machine's byte order. */
LAT_API LAT_CHECKED lat_status lat_field_write_part(const lat_field *field, lat_file *file,
                                                    int64_t offset, const lat_file_part *part);

/** Does lat_field_read_part into a bare array, which is an array that has no field of its own.
 *  `field` says how it is laid out, and may be `layout_only`. The pointer is what the field's
 *  lat_field_desc::data would be, and may be NULL on a rank that has no sites. */
LAT_API LAT_CHECKED lat_status lat_field_read_on(const lat_field *field, void *data, lat_file *file,
                                                 int64_t offset, const lat_file_part *part);

/** Does lat_field_write_part from a bare array, which is given as for lat_field_read_on. */
LAT_API LAT_CHECKED lat_status lat_field_write_on(const lat_field *field, const void *data,
                                                  lat_file *file, int64_t offset,
                                                  const lat_file_part *part);

#endif
