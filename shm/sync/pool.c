#include "shm/sync/pool.h"

#include "shm/memory/align.h"
#include "shm/memory/pages.h"

/* Going back to the start this early keeps the slots in cache. */
#define WARM_BYTES LAT_ROUGHLY((size_t)128 << 10)

void lat_pool_init(lat_pool *pool, void *memory, size_t bytes) {
  *pool = (lat_pool){.memory = memory, .heap.bytes = bytes};
}

void lat_pool_release(lat_pool *pool) { lat_heap_release(&pool->heap); }

static void reclaim(lat_pool *pool) {
  for (int i = pool->count - 1; i >= 0; i--) {
    if (lat_signal_get(pool->slots[i].signal) < pool->slots[i].free_at) continue;
    lat_heap_give(&pool->heap, pool->slots[i].offset);
    pool->slots[i] = pool->slots[--pool->count];
  }
  pool->cursor = 0;
}

static bool find_room(lat_pool *pool, size_t bytes, size_t *offset) {
  if (pool->count == LAT_POOL_SLOTS || !lat_heap_take(&pool->heap, pool->cursor, bytes, offset))
    return false;
  size_t end = *offset + bytes;
  if (end > pool->committed) {
    if (!lat_pages_commit(pool->memory + pool->committed, end - pool->committed)) {
      lat_heap_give(&pool->heap, *offset);
      return false;
    }
    pool->committed = end;
  }
  pool->cursor = end;
  return true;
}

char *lat_pool_take(lat_pool *pool, size_t bytes, lat_signal *signal, uint64_t free_at) {
  bytes = lat_round_up(bytes, LAT_LINE_PAIR);
  size_t offset = 0;
  if (pool->cursor + bytes > WARM_BYTES || !find_room(pool, bytes, &offset)) {
    reclaim(pool);
    if (!find_room(pool, bytes, &offset)) return NULL;
  }
  pool->slots[pool->count].signal = signal;
  pool->slots[pool->count].free_at = free_at;
  pool->slots[pool->count++].offset = offset;
  return pool->memory + offset;
}
