/* Memory of this process alone, placed as shared memory is. Safe from any thread. */
#ifndef LAT_SHM_PRIVATE_H
#define LAT_SHM_PRIVATE_H

#include <stddef.h>

/** Aligned to a pair of cache lines, and neither zeroed nor backed. NULL if there is no memory. */
void *lat_private_reserve(size_t bytes);

/** The same, but zeroed and backed. */
void *lat_private_alloc(size_t bytes);

/** NULL is ignored. */
void lat_private_free(void *memory);

#endif
