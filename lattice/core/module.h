/* Parts of the library that need a large library of others, such as HDF5. Beside a shared library
 * each is a file of its own, which is loaded at its first use, so that other programs load neither.
 * A static library holds them itself. */
#ifndef LAT_MODULE_H
#define LAT_MODULE_H

#include "lattice/core/error.h"

/** For the one table of functions that a module defines. Its address is null unless the module is
 *  part of the program. A weak reference would not fetch it from a static library. */
#ifdef LAT_LOADS_MODULES
#define LAT_MODULE_TABLE extern __attribute__((weak, visibility("default")))
#else
#define LAT_MODULE_TABLE extern
#endif

/** Gives the table `lat_NAME_module`: `linked` if that is set, or else the one in the module's
 * file. Local, and safe from any thread. A module is never unloaded. */
lat_status lat_module_find(const char *name, const void *linked, const void **table);

#endif
