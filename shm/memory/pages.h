/* The pages behind shared memory: where they lie, and whether they exist. */
#ifndef LAT_SHM_PAGES_H
#define LAT_SHM_PAGES_H

#include <stdbool.h>
#include <stddef.h>

size_t lat_page_size(void);

/** Prefers this thread's NUMA node for a page-aligned range. Does nothing where that is not allowed
 *  or the thread may run on several nodes; the owner's first touch then decides. */
void lat_pages_place(void *start, size_t bytes);

/** Backs the range with memory now, so that no later store raises SIGBUS. False if there is none.
 */
bool lat_pages_commit(void *start, size_t bytes);

/** Gives the whole pages inside the range back to the system. */
void lat_pages_release(void *start, size_t bytes);

#endif
