/* The XDMF text, which tells ParaView and VisIt where the datasets' points lie, and when. */
#ifndef LAT_HDF5_XDMF_H
#define LAT_HDF5_XDMF_H

#include "stencil/hdf5/outline.h"

#include <stdio.h>

/** Call it in the C locale. `file_name` is the HDF5 file's, as seen from the XDMF file's folder. */
lat_status lat_xdmf_print(const lat_hdf5_store *store, const lat_outline *outline,
                          const char *file_name, FILE *text);

#endif
