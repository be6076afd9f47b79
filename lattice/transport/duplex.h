/* A duplex is a persistent connection between two ranks, which carries one message each way in
 * every round. Links and plans are made of duplexes.
 *
 * On a node, each end owns a slot, which is a message buffer in shared memory. The ends swap slots
 * after every round, so each writes its next message over the one that it has just read. A send
 * thus never waits for room, nothing is acknowledged, and every cache line moves between the cores
 * once a round instead of twice. For this to work, both ends send in every round, even if they have
 * no bytes to send.
 *
 * The payload of a large slot may lie in a buffer borrowed from a pool, which is swapped with it.
 *
 * Through MPI, each message goes in one of the ways of lat_mpi_way. The sender's tuner picks it. */
#ifndef LAT_DUPLEX_H
#define LAT_DUPLEX_H

#include "lattice/core/cache.h"
#include "lattice/transport/message.h"
#include "lattice/transport/tuner.h"

#include <latcomm/stats.h>

/** The ways to send a message through MPI. MPI's rendezvous takes several trips over the network,
 *  and makes no progress while either rank computes. Pieces under its eager limit take one trip,
 *  but each costs a call and a copy. The last two ways leave the packing to MPI. It can send a
 *  contiguous section with no copy, and can pack one datatype while it sends it. */
typedef enum { LAT_AS_ONE, LAT_IN_PIECES, LAT_IN_SECTIONS, LAT_AS_ONE_SECTION } lat_mpi_way;

/** A sender announces a change of way with this, since its receiver must post receives that
 *  match. */
typedef struct {
  uint32_t way;        /* from the next round on */
  uint32_t next_round; /* in which it sends its next notice, counted from 0 */
} lat_notice;

/** The start of a slot. A payload of up to LAT_SLOT_LINE_BYTES shares this cache line, and so
 *  arrives together with the state. Longer payloads are promised 64-byte alignment, even on a
 *  processor whose longer lines would have room for them here. */
typedef struct {
  lat_signal state;
  union {
    int64_t digest;    /* of the payload, in the checking mode */
    lat_notice notice; /* otherwise, through MPI */
    lat_ref buffer;    /* or, on a node, the borrowed buffer that holds the payload */
  };
} lat_slot_head;

#define LAT_SLOT_LINE_BYTES (64 - sizeof(lat_slot_head))
#define LAT_MOST_SECTIONS 8
#define LAT_LEAST_SECTION_BYTES ((size_t)2 << 10)

/** A part of a payload, such as a face, that MPI can carry without latcomm packing it. */
typedef struct {
  size_t bytes;
  MPI_Datatype type;   /* describes it in the user's arrays; MPI_BYTE if it is contiguous */
  char *const *origin; /* points to this round's array, from which `offset` counts */
  ptrdiff_t offset;
} lat_section;

/** A payload cut into sections, which have equal sizes at both ends. */
typedef struct {
  lat_section *items; /* or NULL */
  bool types_hold;    /* the datatypes suit this round's arrays; if not, the sections are packed */
} lat_sections;

/** What one end sends or receives in a round, and which protocols can serve it. */
typedef struct {
  lat_payload base;
  const lat_ref *arrays;    /* where this end's arrays are, if all are shared */
  bool offers;              /* for a sender: a direct copy is preferred, if the arrays are shared */
  size_t pieces;            /* for a pipeline: odd, and the same both ways at both ends; or 0 */
  lat_sections sections[2]; /* for LAT_IN_SECTIONS and LAT_AS_ONE_SECTION */
  /* For a receiver: the sender may still be packing when polling starts, so the payload must not be
   * fetched early. Otherwise it pays to let the processor fetch it together with the state. */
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
  unsigned ways;      /* a bit for each that its sender may choose; 0 if it sends no notices */
  lat_mpi_way way;    /* in this round */
  size_t piece_bytes; /* 0 if its messages never go in pieces */
  int mpi_tag, mpi_pending;
  MPI_Request *mpi;
  bool is_left_with_mpi; /* after a failure: MPI may still read the slot */
} lat_duplex_half;

typedef struct {
  lat_grid *grid;
  int peer;
  lat_route route;
  bool on_node;
  /* In the checking mode, a checksum goes with each message, through MPI too, and a message of any
   * size is received. */
  bool checked;
  bool is_for_devices; /* goes through MPI even on a node, and never in pieces */
  int array_count; /* the arrays at each end for direct copies; with 0, a node uses only eager */
  bool borrows;    /* its slots have no room for payloads, and each round is lent buffers */
  lat_ref borrowed_ref; /* of `out.borrowed`, on a node */
  uint64_t round;
  lat_state sending;      /* OFFERED or PIPELINING, while `out` is busy */
  size_t piece;           /* of a pipeline; LAT_WHOLE until the peer has agreed to one */
  const lat_tuner *tuner; /* picks the way through MPI; must start each round before the duplex */
  lat_duplex_half out, in;
} lat_duplex;

/** Sets `route`, `array_count` and the ways, from the members before `round` and the capacities.
 *  `has_slots` says whether the node has shared memory for them. */
void lat_duplex_choose_route(lat_duplex *duplex, bool has_slots, int array_count);

/** Returns the bytes that this end needs for its slots. Unless `memory` is NULL, it also places the
 *  slots there. That memory must be zeroed, and must be shared if the route is LAT_ROUTE_SHARED. */
size_t lat_duplex_lay_out(lat_duplex *duplex, char *memory);

/** For any route but MPI: tells this end where the other end's first slot is. */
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

/* Out-of-line parts of the calls below. A small message on a node needs none of them. */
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

/** Starts the next round. The payloads must stay in place until it has ended. */
static inline void lat_duplex_begin(lat_duplex *duplex, lat_duplex_payload *out,
                                    lat_duplex_payload *in) {
  duplex->round++;
  lat_duplex_open_message(duplex, &duplex->out, out);
  lat_duplex_open_message(duplex, &duplex->in, in);
  duplex->in.busy = duplex->route != LAT_ROUTE_NONE;
  if (duplex->out.ways) duplex->out.way = duplex->out.slots[0]->notice.way;
  if (duplex->in.ways) duplex->in.way = duplex->in.slots[0]->notice.way;
}

/** Starts the round's receive, before or after its send. */
static inline lat_status lat_duplex_receive(lat_duplex *duplex) {
  return duplex->route == LAT_ROUTE_MPI ? lat_duplex_post_to_mpi(duplex, &duplex->in) : LAT_OK;
}

/** Starts the round's send. `waits` promises that the caller will now wait until the round ends. */
static inline lat_status lat_duplex_send(lat_duplex *duplex, bool waits) {
  lat_duplex_half *out = &duplex->out;
  out->busy = true;
  if (duplex->route == LAT_ROUTE_MPI) return lat_duplex_post_to_mpi(duplex, out);
  if (duplex->borrows) lat_duplex_slot(duplex, out)->buffer = duplex->borrowed_ref;
  if (duplex->array_count && lat_duplex_propose(duplex, waits)) return LAT_OK;
  lat_send_eagerly(&out->message, lat_duplex_data(duplex, out));
  if (duplex->route == LAT_ROUTE_SHARED)
    lat_count_sent(duplex->grid, LAT_EAGER, out->message.payload->bytes);
  out->busy = false;
  return LAT_OK;
}

/* These two advance a half that is busy, without waiting, and return true once it is done. They
 * keep a failure in `*status`. Once that holds one, they abandon any message through MPI. */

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
