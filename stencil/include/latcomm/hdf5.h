/** @file
 *  Fields and attributes in HDF5 files, which <latcomm/file.h> opens, commits and closes.
 *
 *  Every call is collective, takes the same arguments on every rank, and gives every rank the same
 *  error. Buffers are the caller's again on return. A file cannot take both these and plain writes,
 *  nor be open for appending. LAT_ERR_LIMIT: latcomm was built without HDF5. */
#ifndef LATCOMM_HDF5_H
#define LATCOMM_HDF5_H

#include <latcomm/file.h>

/** Makes the dataset `name`, such as "u" or "step10/u", with its groups, in place of any that is
 *  there. Its shape is that of the part, last axis first, and then the components if there are
 *  several. A NULL `part` is the whole field. */
LAT_API LAT_CHECKED lat_status lat_field_write_dataset(const lat_field *field, lat_file *file,
                                                       const char *name, const lat_file_part *part);

/** Reads a dataset, of either precision and byte order, into a region of its shape. Axes of one
 *  site do not count. It may be chunked, compressed or virtual. A NULL `region` is the whole field.
 */
LAT_API LAT_CHECKED lat_status lat_field_read_dataset(lat_field *field, lat_file *file,
                                                      const char *name, const lat_region *region);

/** lat_field_write_dataset from a bare array, as in lat_field_read_on. */
LAT_API LAT_CHECKED lat_status lat_field_write_dataset_on(const lat_field *field, const void *data,
                                                          lat_file *file, const char *name,
                                                          const lat_file_part *part);

/** lat_field_read_dataset into a bare array, as in lat_field_read_on. */
LAT_API LAT_CHECKED lat_status lat_field_read_dataset_on(const lat_field *field, void *data,
                                                         lat_file *file, const char *name,
                                                         const lat_region *region);

/** Reads one record of a dataset whose first axis is time, and whose others have the region's
 * shape. Records count from 0, and -1 is the last. `data` is a bare array, as in lat_field_read_on,
 * or NULL for the field's own. */
LAT_API LAT_CHECKED lat_status lat_field_read_record(lat_field *field, void *data, lat_file *file,
                                                     const char *name, int64_t record,
                                                     const lat_region *region);

/** Sets an attribute of the dataset or group `object` ("/": the file) to the boss's values. The
 *  other ranks may pass NULL. */
LAT_API LAT_CHECKED lat_status lat_file_write_attribute(lat_file *file, const char *object,
                                                        const char *name, const void *values,
                                                        size_t count, lat_type type);

/** Every rank gets the `count` values, which must be all, as `type`. An integer type must hold them
 *  exactly. */
LAT_API LAT_CHECKED lat_status lat_file_read_attribute(lat_file *file, const char *object,
                                                       const char *name, void *values, size_t count,
                                                       lat_type type);

/** Sets an attribute to the boss's UTF-8 text. */
LAT_API LAT_CHECKED lat_status lat_file_write_text(lat_file *file, const char *object,
                                                   const char *name, const char *text);

/** Every rank gets the text of an attribute. `room` counts the closing NUL. */
LAT_API LAT_CHECKED lat_status lat_file_read_text(lat_file *file, const char *object,
                                                  const char *name, char *text, size_t room);

/** Describes the datasets that the file has now, for ParaView. The commit then puts run.xdmf beside
 *  run.h5. Attributes give the times and positions: see docs/hdf5.md. */
LAT_API LAT_CHECKED lat_status lat_file_write_xdmf(lat_file *file);

#endif
