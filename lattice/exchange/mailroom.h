/* The state behind lat_send_to_recv_from: a mailbox for this rank itself, and one for each of a
 * bounded number of node peers. Other peers are reached by plain MPI.
 *
 * Every message to a mailbox is announced by a record, numbered in the order sent. Records travel
 * in a ring or, when that is full, by MPI; the receiver takes them strictly in order and matches
 * them to its receives by tag. The record says where the payload is. */
#ifndef LAT_MAILROOM_H
#define LAT_MAILROOM_H

#include "shm/memory/arena.h"
#include "shm/sync/pool.h"
#include "shm/sync/ring.h"

#include <latcomm/grid.h>

#define LAT_MAX_MAILBOXES 33

/* Above this, both ends also post to MPI as they begin: then neither needs a copy of the payload in
 * order to finish alone. Where an offer carries the payload, the MPI message is empty. */
#define LAT_LARGE_BYTES ((size_t)2 << 20)

typedef enum {
  LAT_PAYLOAD_INLINE,  /* after the record */
  LAT_PAYLOAD_POOL,    /* in the sender's pool, under a ticket */
  LAT_PAYLOAD_OFFERED, /* in the sender's own arena buffer, under a ticket */
  LAT_PAYLOAD_SPILLED, /* a copy, on LAT_COMM_SPILL */
  LAT_PAYLOAD_LARGE    /* on LAT_COMM_EXCHANGE */
} lat_payload_place;

typedef struct {
  uint32_t sequence;
  uint16_t tag;
  uint8_t place, ticket;
  uint64_t bytes;
} lat_record;

/** What follows a record with a ticket. */
typedef struct {
  lat_ref payload;
  uint64_t serial;
} lat_ticket_note;

#define LAT_INLINE_BYTES (LAT_RING_CELL_BYTES - sizeof(lat_record))

typedef struct lat_exchange lat_exchange;
typedef struct lat_parked lat_parked;
typedef struct lat_detached lat_detached;

typedef struct {
  int peer;
  bool overflowed; /* a record has gone by MPI since the last relay */
  lat_ring_end out, in;
  char *peer_pool;
  uint32_t sent, taken;
  uint64_t overflows_taken;
  lat_exchange *waiting, **waiting_end; /* receives without a record, oldest first */
  lat_parked *parked, **parked_end;     /* records without a receive, oldest first */
} lat_mailbox;

typedef struct {
  int count;
  int peers[LAT_MAX_MAILBOXES]; /* ascending */
  lat_mailbox boxes[LAT_MAX_MAILBOXES];
  lat_pool pool;
  lat_detached *detached, *last_detached; /* MPI traffic that no request waits for */
} lat_mailroom;

/** Collective, and fails together. */
lat_status lat_mailroom_open(lat_grid *grid);

/** Collective. Ends detached traffic, dropping messages that nobody received. */
lat_status lat_mailroom_drain(lat_grid *grid);
void lat_mailroom_close(lat_grid *grid);

/** How far a drain has come. Start it zeroed. */
typedef struct {
  bool in_barrier, done;
  int all_sent;
  MPI_Request barrier;
} lat_drain;

/** One turn of lat_mailroom_drain, which never waits. */
lat_status lat_drain_step(lat_grid *grid, lat_drain *drain);

/** Sends a copy, which the mailroom frees once it has left. */
lat_status lat_send_detached(lat_grid *grid, const void *data, size_t bytes, int dest, int tag,
                             MPI_Comm comm);

/** Receives a message only to be rid of it. */
lat_status lat_discard(lat_grid *grid, size_t bytes, int source, int tag, MPI_Comm comm);

#endif
