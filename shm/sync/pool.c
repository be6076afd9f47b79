#include "shm/sync/pool.h"

#include "shm/memory/pages.h"

/* Going back to the start this early keeps the payloads in cache. */
#define WARM_BYTES ((size_t)128 << 10)

static uint64_t bit(int ticket) { return UINT64_C(1) << ticket; }

void lat_pool_init(lat_pool *pool, void *memory, size_t payload_bytes) {
  *pool = (lat_pool){.memory = memory, .heap.bytes = payload_bytes};
}

void lat_pool_release(lat_pool *pool) { lat_heap_release(&pool->heap); }

static void reclaim(lat_pool *pool) {
  for (int i = LAT_POOL_TICKETS - 1; i >= 0; i--) {
    if (!(pool->issued & ~pool->held & bit(i))) continue;
    lat_handover state =
        lat_handover_get(lat_pool_signal(pool->memory, i), pool->tickets[i].serial);
    if (state != LAT_HANDOVER_TAKEN) continue;
    if (pool->tickets[i].has_payload) lat_heap_give(&pool->heap, pool->tickets[i].offset);
    pool->issued &= ~bit(i);
  }
  pool->cursor = 0;
}

static bool find_room(lat_pool *pool, size_t bytes, size_t *offset) {
  if (pool->issued == UINT64_MAX) return false;
  if (!bytes) return true;
  if (!lat_heap_take(&pool->heap, pool->cursor, bytes, offset)) return false;
  size_t end = *offset + bytes;
  if (end > pool->committed) {
    char *unbacked = pool->memory + LAT_POOL_HEADER_BYTES + pool->committed;
    if (!lat_pages_commit(unbacked, end - pool->committed)) {
      lat_heap_give(&pool->heap, *offset);
      return false;
    }
    pool->committed = end;
  }
  pool->cursor = end;
  return true;
}

bool lat_pool_issue(lat_pool *pool, size_t bytes, lat_ticket *ticket) {
  bytes = lat_round_up(bytes, LAT_LINE_PAIR);
  size_t offset = 0;
  if (pool->cursor + bytes > WARM_BYTES || !find_room(pool, bytes, &offset)) {
    reclaim(pool);
    if (!find_room(pool, bytes, &offset)) return false;
  }

  int number = __builtin_ctzll(~pool->issued);
  pool->issued |= bit(number);
  if (!bytes) pool->held |= bit(number);
  pool->tickets[number].serial = ++pool->serial;
  pool->tickets[number].offset = offset;
  pool->tickets[number].has_payload = bytes > 0;
  *ticket = (lat_ticket){number, pool->serial, lat_pool_signal(pool->memory, number),
                         pool->memory + LAT_POOL_HEADER_BYTES + offset};
  return true;
}

void lat_pool_let_go(lat_pool *pool, const lat_ticket *ticket) {
  pool->held &= ~bit(ticket->number);
}
