#include "lattice/memory/views.h"

#include "lattice/core/error.h"
#include "lattice/core/large_count.h"
#include "lattice/request/request.h"

#include <pthread.h>

static pthread_mutex_t guard = PTHREAD_MUTEX_INITIALIZER; /* of the list, and of each count */
static LIST_HEAD(, lat_viewable) listed;

void lat_viewable_list(lat_viewable *memory, const void *start, size_t bytes) {
  *memory = (lat_viewable){.start = start, .bytes = bytes};
  pthread_mutex_lock(&guard);
  LIST_INSERT_HEAD(&listed, memory, link);
  pthread_mutex_unlock(&guard);
}

void lat_viewable_delist(lat_viewable *memory) {
  pthread_mutex_lock(&guard);
  LIST_REMOVE(memory, link);
  pthread_mutex_unlock(&guard);
}

lat_status lat_viewable_check_unused(const lat_viewable *memory, const lat_grid *grid,
                                     const char *name) {
  pthread_mutex_lock(&guard);
  int views = memory->views;
  pthread_mutex_unlock(&guard);
  if (views) return LAT_FAIL(LAT_ERR_STATE, "%s is the data of a live field or window", name);
  if (grid && lat_requests_use(grid, memory->start, memory->bytes))
    return LAT_FAIL(LAT_ERR_STATE, "%s is a buffer of a request in flight", name);
  return LAT_OK;
}

lat_viewable *lat_view_begin(const void *start, size_t bytes) {
  if (!bytes) return NULL;
  pthread_mutex_lock(&guard);
  lat_viewable *memory = LIST_FIRST(&listed);
  while (memory && !lat_ranges_overlap(start, 1, memory->start, memory->bytes))
    memory = LIST_NEXT(memory, link);
  if (memory) memory->views++;
  pthread_mutex_unlock(&guard);
  return memory;
}

void lat_view_end(lat_viewable *memory) {
  if (!memory) return;
  pthread_mutex_lock(&guard);
  memory->views--;
  pthread_mutex_unlock(&guard);
}
