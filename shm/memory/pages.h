/* Whether the pages behind shared memory exist. */
#ifndef LAT_SHM_PAGES_H
#define LAT_SHM_PAGES_H

#include <stdbool.h>
#include <stddef.h>

size_t lat_page_size(void);

/** Backs the range with memory now, so that no later store raises SIGBUS. False if there is none.
 */
bool lat_pages_commit(void *start, size_t bytes);

/** Gives the whole pages inside the range back to the system. */
void lat_pages_release(void *start, size_t bytes);

#endif
