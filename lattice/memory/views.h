/* Keeps the library from freeing its memory under a field or a window that was made on it. The
 * record is the process's, because a view may belong to any grid. Local, and safe from any thread.
 */
#ifndef LAT_VIEWS_H
#define LAT_VIEWS_H

#include <latcomm/grid.h>
#include <sys/queue.h>

/** Memory of an allocation, a field or a window. It stays in place from being listed to delisted.
 */
typedef struct lat_viewable {
  const void *start;
  size_t bytes;
  int views;
  LIST_ENTRY(lat_viewable) link;
} lat_viewable;

void lat_viewable_list(lat_viewable *memory, const void *start, size_t bytes);
void lat_viewable_delist(lat_viewable *memory);

/** LAT_ERR_STATE if it has a view, or is a buffer of a request of the grid, if one is given. */
lat_status lat_viewable_check_unused(const lat_viewable *memory, const lat_grid *grid,
                                     const char *name);

/** Gives the memory that the range lies in, for lat_view_end; NULL if it is not the library's. */
lat_viewable *lat_view_begin(const void *start, size_t bytes);
void lat_view_end(lat_viewable *memory);

#endif
