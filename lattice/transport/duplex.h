/* A duplex is a standing connection between two ranks, that carries a message each way in
 * every round. Links and plans are made of them.
 *
 * On a node the ends own a slot each, and trade them after every round: each writes its next
 * message over the one that it has just read. So a send never waits for room, nothing is
 * acknowledged, and every cache line crosses between the cores once a round instead of twice. For
 * that, both ends send in every round, even with no bytes.
 *
 * The payload of a large slot may lie in a borrowed buffer, which is traded with the slot.
 *
 * Through MPI each message goes in one of a few ways, which its sender's tuner picks. */
#ifndef LAT_DUPLEX_H
#define LAT_DUPLEX_H

#include "lattice/core/cache.h"
#include "lattice/transport/message.h"
#include "lattice/transport/tuner.h"

#include <latcomm/stats.h>

/** MPI's rendezvous takes several trips, and stands still while either rank computes. Pieces that
 *  are under its eager limit take one, but cost a call and a copy each. */
typedef enum {
  LAT_AS_ONE,
  LAT_IN_SMALL_PIECES,
  LAT_IN_MEDIUM_PIECES,
  LAT_IN_LARGE_PIECES,
  LAT_IN_SECTIONS
} lat_mpi_way;

/** A sender's word to its receiver, which has to post the same stretches. */
typedef struct {
  uint32_t way;        /* from the next round on */
  uint32_t next_round; /* in which it sends its next notice, counted from 0 */
} lat_notice;

/** The start of a slot. Up to LAT_SLOT_LINE_BYTES share its cache line, and cross with it. More
 *  are promised 64-byte alignment, even where a longer line would have room for them. */
typedef struct {
  lat_signal state;
  union {
    int64_t digest;    /* of the payload, in the checking mode */
    lat_notice notice; /* otherwise, through MPI */
    lat_ref buffer;    /* or on a node: the borrowed one */
  };
} lat_slot_head;

#define LAT_SLOT_LINE_BYTES (64 - sizeof(lat_slot_head))
#define LAT_MOST_SECTIONS 8
#define LAT_LEAST_SECTION_BYTES ((size_t)2 << 10)

/** A stretch of a payload, such as a face, that MPI can carry from where it lies. */
typedef struct {
  size_t bytes;
  MPI_Datatype type;   /* finds it in the user's arrays; MPI_BYTE if it is contiguous there */
  char *const *origin; /* where to read, in each round, the address that `offset` counts from */
  ptrdiff_t offset;
} lat_section;

/** What one end sends or receives in a round, and which protocols can serve it. */
typedef struct {
  lat_payload base;
  const lat_ref *arrays; /* where this end's arrays are, if all are shared */
  bool offers;           /* a sender's: rendezvous is worth it, should the arrays be shared */
  size_t pieces;         /* of a pipeline: odd, and alike in both payloads of both ends; or 0 */
  lat_section *sections; /* of equal sizes at both ends; or NULL */
  bool types_hold;       /* for this round's arrays; otherwise the sections are packed */
  /* A receiver's: its sender may well be still packing. Otherwise it pays that the processor
   * fetches the payload together with the state. */
  bool may_be_polled_early;
} lat_duplex_payload;

typedef struct {
  lat_message message;
  lat_slot_head *slots[2]; /* by the round's parity */
  size_t offset;           /* of the payload in a slot */
  size_t capacity;
  char *borrowed; /* holds this round's payload, if the slot does not */
  bool busy;      /* with this round's message */

  /* Through MPI. */
  unsigned ways;   /* a bit for each that its sender may choose; 0 if it sends no notices */
  lat_mpi_way way; /* in this round */
  int mpi_tag, mpi_pending;
  MPI_Request *mpi;
  bool is_left_with_mpi; /* after a failure: MPI may still read the slot */
} lat_duplex_half;

typedef struct {
  lat_grid *grid;
  int peer;
  lat_route route;
  bool on_node;
  bool checked; /* by MPI too, the digest goes along, and a message of any size is received */
  bool is_for_devices;  /* goes through MPI even on a node, and never in pieces */
  int array_count;      /* 0: only eager on a node */
  bool borrows;         /* its slots have no room for payloads, and each round is lent buffers */
  lat_ref borrowed_ref; /* of `out.borrowed`, on a node */
  uint64_t round;
  lat_state sending;      /* OFFERED or PIPELINING, while `out` is busy */
  size_t piece;           /* of a pipeline; LAT_WHOLE until the peer has agreed to one */
  const lat_tuner *tuner; /* of its messages through MPI, which starts each round before it */
  lat_duplex_half out, in;
} lat_duplex;

/** Sets `route`, `array_count` and the ways, from the members before `round` and the capacities.
 *  `has_slots` says whether the node has shared memory for them. */
void lat_duplex_choose_route(lat_duplex *duplex, bool has_slots, int array_count);

/** Gives the bytes of slots that this end needs, and points at them unless `memory` is NULL. That
 *  is zeroed, and shared on the shared route. */
size_t lat_duplex_lay_out(lat_duplex *duplex, char *memory);

/** Off the MPI route: joins this end to the first slot of the other. */
static inline void lat_duplex_join(lat_duplex *duplex, lat_slot_head *theirs) {
  duplex->in.slots[0] = duplex->out.slots[1] = theirs;
}

static inline lat_slot_head *lat_duplex_slot(const lat_duplex *duplex,
                                             const lat_duplex_half *half) {
  return half->slots[duplex->round % 2];
}

/** Where this round's packed payload lies. */
static inline char *lat_duplex_data(const lat_duplex *duplex, const lat_duplex_half *half) {
  return half->borrowed ? half->borrowed : (char *)lat_duplex_slot(duplex, half) + half->offset;
}

/** On a node: the state of the peer's message. Once that has begun, its data can be found. */
static inline lat_state lat_duplex_peer_state(lat_duplex *duplex) {
  lat_duplex_half *in = &duplex->in;
  lat_state state = lat_get_state(&in->message);
  if (duplex->borrows && !in->borrowed && state != LAT_NOT_BEGUN)
    in->borrowed = lat_arena_at(&duplex->grid->arena, lat_duplex_slot(duplex, in)->buffer);
  return state;
}

/** For lat_duplex_payload: where peers find an array; 0 unless all of it is in the grid's arena. */
static inline lat_ref lat_duplex_ref(const lat_grid *grid, const void *start, size_t bytes) {
  return lat_arena_segment_ref(&grid->arena, start, bytes);
}

/** For a copier: a peer's array in this process. */
static inline char *lat_duplex_array_at(const lat_grid *grid, lat_ref ref) {
  return lat_arena_at(&grid->arena, ref);
}

/* The parts of the calls below that are not on the path of a small message on a node. */
void lat_duplex_list_ways(const lat_duplex *duplex, lat_duplex_half *half, bool has_sections);
size_t lat_duplex_lay_out_for_mpi(lat_duplex_half *half, size_t slot_bytes, char *memory);
lat_status lat_duplex_post_to_mpi(lat_duplex *duplex, lat_duplex_half *half);
bool lat_duplex_test_mpi(lat_duplex *duplex, lat_duplex_half *half, lat_status *status);
bool lat_duplex_propose(lat_duplex *duplex, bool waits);
bool lat_duplex_negotiate(lat_duplex *duplex);
bool lat_advance_pipeline(lat_duplex *duplex);

static inline const lat_duplex_payload *lat_payload_of(const lat_duplex_half *half) {
  return (const lat_duplex_payload *)half->message.payload;
}

/** A large slot tells where its sender's arrays are: those to send from, then those to fill. */
static inline lat_ref *lat_duplex_arrays(const lat_duplex *duplex, const lat_duplex_half *half) {
  return (lat_ref *)((char *)lat_duplex_slot(duplex, half) + LAT_LINE);
}

static inline void lat_duplex_open_message(lat_duplex *duplex, lat_duplex_half *half,
                                           lat_duplex_payload *payload) {
  half->message = (lat_message){&lat_duplex_slot(duplex, half)->state, duplex->round,
                                &payload->base, LAT_EAGER, 0};
}

/** Starts the next round, and its receive. The payloads must stay in place until it has ended. */
static inline lat_status lat_duplex_begin(lat_duplex *duplex, lat_duplex_payload *out,
                                          lat_duplex_payload *in) {
  duplex->round++;
  lat_duplex_open_message(duplex, &duplex->out, out);
  lat_duplex_open_message(duplex, &duplex->in, in);
  duplex->in.busy = duplex->route != LAT_ROUTE_NONE;
  return duplex->route == LAT_ROUTE_MPI ? lat_duplex_post_to_mpi(duplex, &duplex->in) : LAT_OK;
}

/** Once a round. `waits` promises that the caller will see the round to its end at once. */
static inline lat_status lat_duplex_send(lat_duplex *duplex, bool waits) {
  lat_duplex_half *out = &duplex->out;
  out->busy = true;
  if (duplex->route == LAT_ROUTE_MPI) return lat_duplex_post_to_mpi(duplex, out);
  if (duplex->array_count && lat_duplex_propose(duplex, waits)) return LAT_OK;
  lat_send_eagerly(&out->message, lat_duplex_data(duplex, out));
  if (duplex->route == LAT_ROUTE_SHARED)
    lat_count_sent(duplex->grid, LAT_EAGER, out->message.payload->bytes);
  out->busy = false;
  return LAT_OK;
}

/* These two never wait, and are for a half that is busy. True once it no longer is. A failure is
 * kept in `*status`. Once that holds one, a message through MPI is given up. */

static inline bool lat_duplex_advance_send(lat_duplex *duplex, lat_status *status) {
  duplex->out.busy = duplex->route == LAT_ROUTE_MPI
                         ? !lat_duplex_test_mpi(duplex, &duplex->out, status)
                         : !lat_duplex_negotiate(duplex);
  return !duplex->out.busy;
}

static inline bool lat_duplex_advance_receive(lat_duplex *duplex, lat_status *status) {
  lat_duplex_half *in = &duplex->in;
  if (duplex->route == LAT_ROUTE_MPI) {
    if (!lat_duplex_test_mpi(duplex, in, status)) return false;
  } else if (duplex->out.message.protocol == LAT_PIPELINE) {
    if (duplex->out.busy) return false; /* the pipeline serves both halves */
  } else {
    lat_state state = lat_duplex_peer_state(duplex);
    const char *data = lat_duplex_data(duplex, in);
    if (lat_payload_of(in)->may_be_polled_early) data = lat_once_ready(data, state == LAT_READY);
    if (state == LAT_READY && duplex->route == LAT_ROUTE_SHARED)
      lat_prefetch_arrival(data, in->message.payload->bytes);
    if (!lat_advance_arrival(&in->message, state, lat_duplex_arrays(duplex, in), data))
      return false;
  }
  in->busy = false;
  return true;
}

#endif
