/* An HDF5 file driver on the descriptor of a lat_file. With its own drivers, HDF5 would lock the
 * file, which Lustre may refuse, and cache pages on NFS that other nodes are writing. The other
 * files that a dataset may refer to are opened by name, and only read. */
#ifndef LAT_HDF5_DRIVER_H
#define LAT_HDF5_DRIVER_H

#include "stencil/io/file.h"

#include <hdf5.h>

typedef struct {
  lat_file *file;
  int64_t size;
  bool is_open;         /* so what HDF5 opens now is another file */
  bool open_has_failed; /* its last attempt at one */
  /* Why the first access failed. HDF5 is not told of a failed write: it would then be unable to
   * close the file, and crash as the program exits. */
  char failure[512];
} lat_hdf5_disk;

/** Negative on failure. For H5Pset_driver, with the address of a `lat_hdf5_disk *`. */
hid_t lat_hdf5_register_driver(void);

#endif
