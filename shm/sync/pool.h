/* A rank's bounded room for the slots of its messages. A slot is free again once a signal, which
 * whoever reads the slot last raises, has reached some value. The pool looks at the signals only
 * when it runs short. */
#ifndef LAT_SHM_POOL_H
#define LAT_SHM_POOL_H

#include "shm/memory/heap.h"
#include "shm/sync/signal.h"

#define LAT_POOL_SLOTS 64

typedef struct {
  char *memory;
  size_t committed; /* bytes that are backed */
  lat_heap heap;
  size_t cursor;
  int count;
  struct {
    lat_signal *signal;
    uint64_t free_at;
    size_t offset;
  } slots[LAT_POOL_SLOTS];
} lat_pool;

/** The memory is backed on demand. */
void lat_pool_init(lat_pool *pool, void *memory, size_t bytes);
void lat_pool_release(lat_pool *pool);

/** A slot of `bytes` (above 0) that is in use until `signal` reaches `free_at`; NULL if the pool is
 *  full. */
char *lat_pool_take(lat_pool *pool, size_t bytes, lat_signal *signal, uint64_t free_at);

#endif
