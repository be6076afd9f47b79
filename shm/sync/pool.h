/* A sender's space for payloads too large for a ring's cell. Each payload or offer has a ticket, on
 * which its receiver says TAKEN. The sender looks at tickets only when it runs short. */
#ifndef LAT_SHM_POOL_H
#define LAT_SHM_POOL_H

#include "shm/memory/align.h"
#include "shm/memory/heap.h"
#include "shm/sync/handover.h"

#define LAT_POOL_TICKETS 64
#define LAT_POOL_HEADER_BYTES (LAT_POOL_TICKETS * LAT_LINE_PAIR)

typedef struct {
  char *memory;     /* the tickets' signals, then the payloads */
  size_t committed; /* bytes of payload space that are backed */
  lat_heap heap;
  size_t cursor;
  uint64_t serial;
  uint64_t issued, held; /* a bit for each ticket */
  struct {
    uint64_t serial;
    size_t offset;
    bool has_payload;
  } tickets[LAT_POOL_TICKETS];
} lat_pool;

typedef struct {
  int number;
  uint64_t serial;
  lat_signal *signal;
  char *payload;
} lat_ticket;

/** `memory` has a zeroed, backed header, then `payload_bytes` that are backed on demand. */
void lat_pool_init(lat_pool *pool, void *memory, size_t payload_bytes);
void lat_pool_release(lat_pool *pool);

/** False if the pool is full. A ticket for 0 bytes is for an offer: it stays with the sender, even
 *  when TAKEN, until lat_pool_let_go. */
bool lat_pool_issue(lat_pool *pool, size_t bytes, lat_ticket *ticket);
void lat_pool_let_go(lat_pool *pool, const lat_ticket *ticket);

static inline lat_signal *lat_pool_signal(char *pool_memory, int ticket) {
  return (lat_signal *)(pool_memory + (size_t)ticket * LAT_LINE_PAIR);
}

/** Where the receiver of an offer says, before ACCEPTED, where it wants the data. */
static inline uint64_t *lat_ticket_reply(lat_signal *signal) { return (uint64_t *)(signal + 1); }

#endif
