/* The files of lat_debug_open. */
#ifndef LAT_DEBUG_FILES_H
#define LAT_DEBUG_FILES_H

#include <latcomm/debug.h>

/** Opens a rank's file for appending, after making its folders. Local. */
lat_status lat_open_rank_file(const char *folder, int rank, int size, FILE **file);

#endif
