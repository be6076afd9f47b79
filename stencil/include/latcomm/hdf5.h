/** @file
 *  Fields and attributes in HDF5 files. Open, commit and close them with <latcomm/file.h>.
 *
 *  Every call is collective, takes the same arguments on every rank, and gives every rank the same
 *  error. Buffers are the caller's again on return. An open file takes either these calls or the
 *  plain writes of <latcomm/file.h>, and must not be open for appending. If latcomm was built
 *  without HDF5, the calls return LAT_ERR_LIMIT. */
#ifndef LATCOMM_HDF5_H
#define LATCOMM_HDF5_H

#include <latcomm/file.h>

/** Writes a field as the dataset `name`, such as "u" or "step10/u". It creates any groups in the
 *  name, and replaces any dataset of that name. The dataset has the shape of the part, with the
 *  last axis first, and then an axis for the components if there are several. A NULL `part` means
 *  the whole field. */
LAT_API LAT_CHECKED lat_status lat_field_write_dataset(const lat_field *field, lat_file *file,
                                                       const char *name, const lat_file_part *part);

/** Reads a dataset into a region of the field. The two must have the same shape, apart from axes of
 *  length 1. The dataset may have either precision and either byte order, and may be chunked,
 *  compressed or virtual. A NULL `region` means the whole field. */
LAT_API LAT_CHECKED lat_status lat_field_read_dataset(lat_field *field, lat_file *file,
                                                      const char *name, const lat_region *region);

/** Does lat_field_write_dataset from a bare array, which is given as for lat_field_read_on. */
LAT_API LAT_CHECKED lat_status lat_field_write_dataset_on(const lat_field *field, const void *data,
                                                          lat_file *file, const char *name,
                                                          const lat_file_part *part);

/** Does lat_field_read_dataset into a bare array, which is given as for lat_field_read_on. */
LAT_API LAT_CHECKED lat_status lat_field_read_dataset_on(const lat_field *field, void *data,
                                                         lat_file *file, const char *name,
                                                         const lat_region *region);

/** Reads one record, which is the field at one time, from a dataset whose first axis is time. The
 *  other axes must have the region's shape. Records count from 0, or backwards from -1 for the
 *  last. `data` is a bare array, as for lat_field_read_on, or NULL for the field's own array. */
LAT_API LAT_CHECKED lat_status lat_field_read_record(lat_field *field, void *data, lat_file *file,
                                                     const char *name, int64_t record,
                                                     const lat_region *region);

/** Sets an attribute of the dataset or group `object`, where "/" means the file itself. The values
 *  are taken from rank 0, and the other ranks may pass NULL. */
LAT_API LAT_CHECKED lat_status lat_file_write_attribute(lat_file *file, const char *object,
                                                        const char *name, const void *values,
                                                        size_t count, lat_type type);

/** Reads an attribute's values on every rank, and converts them to `type`. `count` must be the
 *  number of values that the attribute has. An integer type must be able to hold them exactly. */
LAT_API LAT_CHECKED lat_status lat_file_read_attribute(lat_file *file, const char *object,
                                                       const char *name, void *values, size_t count,
                                                       lat_type type);

/** Sets an attribute to a UTF-8 text, which is taken from rank 0. */
LAT_API LAT_CHECKED lat_status lat_file_write_text(lat_file *file, const char *object,
                                                   const char *name, const char *text);

/** Reads the text of an attribute on every rank. `room` is the size of `text` in bytes, and must
 *  allow for the closing NUL. */
LAT_API LAT_CHECKED lat_status lat_file_read_text(lat_file *file, const char *object,
                                                  const char *name, char *text, size_t room);

/** Describes the datasets that the file has now in XDMF, the XML format that ParaView opens. For a
 *  file run.h5, lat_file_commit then puts run.xdmf beside it. Attributes give the times and the
 *  positions of the sites: see docs/hdf5.md. */
LAT_API LAT_CHECKED lat_status lat_file_write_xdmf(lat_file *file);

#endif
