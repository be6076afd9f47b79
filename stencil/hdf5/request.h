/* What a rank asks of HDF5. The boss keeps the file's structure. All ranks move the values of a
 * contiguous dataset as those of a plain file; any other dataset they fetch through HDF5. */
#ifndef LAT_HDF5_REQUEST_H
#define LAT_HDF5_REQUEST_H

#include "lattice/core/module.h"
#include "stencil/io/tiles.h"

typedef enum {
  LAT_WRITE_DATASET = 1,
  LAT_WRITE_ATTRIBUTE,
  LAT_WRITE_TEXT,
  LAT_WRITE_XDMF,
  LAT_READ_DATASET,
  LAT_READ_ATTRIBUTE,
  LAT_READ_TEXT,
  /* These follow LAT_READ_DATASET, on any rank. */
  LAT_FETCH,
  LAT_END_FETCHING
} lat_hdf5_call;

typedef struct {
  lat_hdf5_call call;
  const char *object, *attribute;
  const lat_stored_field *field;
  bool has_record;
  int64_t record;
  const lat_box *box; /* the sites to fetch */
  void *values;
  size_t count; /* of values; the room, for a text that is read */
  lat_type type;
  struct {
    int64_t offset;
    lat_type type;
    lat_byte_order order;
    bool needs_fetching; /* in place of the offset and the order */
    lat_tiling tiling;
  } found; /* the answer: where and how a dataset's values lie */
} lat_hdf5_request;

typedef struct {
  /** Local. The first request opens the file as HDF5, and leaves it for `file` to close. */
  lat_status (*serve)(lat_file *file, lat_hdf5_request *request);
} lat_hdf5_server;

LAT_MODULE_TABLE const lat_hdf5_server lat_hdf5_module;

#endif
