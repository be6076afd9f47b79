/* Memory that is shared where it can be and private where not, for lat_alloc and for fields. */
#ifndef LAT_MEMORY_H
#define LAT_MEMORY_H

#include "shm/memory/private.h"

#include <latcomm/grid.h>

/** Collective, and fails together. Zeroed and aligned to a cache line. */
lat_status lat_storage_alloc(lat_grid *grid, size_t bytes, void **memory);

/** Collective. All ranks must have agreed that they are done with it. */
void lat_storage_free(lat_grid *grid, void *memory);

/** Arrays that start at the same offset in a huge page fight for the same cache sets, and their
 *  loads wait for each other's stores. This gives a start for the grid's next array, in storage
 *  that has lat_stagger_room(bytes) to spare. */
char *lat_stagger(const lat_grid *grid, void *storage, size_t bytes);
size_t lat_stagger_room(size_t bytes);

/** What LATCOMM_SHM says, for memory that belongs to no grid. */
bool lat_shm_is_on_by_default(void);

#endif
