/* What the ranks ask of the boss, which alone calls HDF5. It only keeps the file's structure: all
 * ranks move a dataset's values, as those of any other field. */
#ifndef LAT_HDF5_REQUEST_H
#define LAT_HDF5_REQUEST_H

#include "lattice/core/module.h"
#include "stencil/io/order.h"

typedef enum {
  LAT_WRITE_DATASET = 1,
  LAT_WRITE_ATTRIBUTE,
  LAT_WRITE_TEXT,
  LAT_WRITE_XDMF,
  LAT_READ_DATASET,
  LAT_READ_ATTRIBUTE,
  LAT_READ_TEXT
} lat_hdf5_call;

typedef struct {
  lat_hdf5_call call;
  const char *object, *attribute;
  const lat_stored_field *field;
  void *values;
  size_t count; /* of values; the room, for a text that is read */
  lat_type type;
  struct {
    int64_t offset;
    lat_type type;
    lat_byte_order order;
  } found; /* the answer: where and how a dataset's values lie */
} lat_hdf5_request;

typedef struct {
  /** Local. The first request opens the file as HDF5, and leaves it for `file` to close. */
  lat_status (*serve)(lat_file *file, lat_hdf5_request *request);
} lat_hdf5_server;

LAT_MODULE_TABLE const lat_hdf5_server lat_hdf5_module;

#endif
