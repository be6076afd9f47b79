/* Who may use a file that takes the place of another. */
#ifndef LAT_PERMISSIONS_H
#define LAT_PERMISSIONS_H

#include <stdbool.h>

/** Gives the open file the owner, mode and access list of the file at `path`, if there is one.
 *  Local. Sets errno if it fails. */
bool lat_inherit_permissions(const char *path, int descriptor);

#endif
