/* Whether the pages behind shared memory exist. */
#ifndef LAT_SHM_PAGES_H
#define LAT_SHM_PAGES_H

#include <stdbool.h>
#include <stddef.h>

#define LAT_HUGE_PAGE ((size_t)2 << 20)

size_t lat_page_size(void);

/** Backs the range now, so that no later store raises SIGBUS. False if there is no memory. */
bool lat_pages_commit(void *start, size_t bytes);

/** Reserves addresses at which huge pages can map this part of a file, or gives NULL. */
char *lat_pages_reserve(size_t bytes, size_t file_offset);

/** A second view of a page-aligned range of a shared file, at an address where huge pages can map
 *  it, or NULL. Release it with munmap. */
char *lat_pages_view_for_huge(void *start, size_t bytes, size_t file_offset);

/** Whether a core dump holds the pages that the range touches. It would back every one. */
void lat_pages_set_dumped(void *start, size_t bytes, bool dumped);

/** Gives a page-aligned range back to the system. See allocator.h for when that is safe. */
void lat_pages_release(void *start, size_t bytes);

#endif
