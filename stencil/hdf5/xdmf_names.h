/* Which names the readers of XDMF can follow. Each check fails with the cause. */
#ifndef LAT_HDF5_XDMF_NAMES_H
#define LAT_HDF5_XDMF_NAMES_H

#include <latcomm/base.h>

lat_status lat_xdmf_check_file_name(const char *name);
lat_status lat_xdmf_check_dataset_name(const char *name);

#endif
