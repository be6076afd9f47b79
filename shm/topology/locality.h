/* Where in the node the calling thread may run. */
#ifndef LAT_SHM_LOCALITY_H
#define LAT_SHM_LOCALITY_H

#include "shm/sync/tree.h"

/** A label is -1 if it is unknown, or if the thread is not bound within one domain or cache. */
lat_locality lat_locality_of_thread(void);

#endif
