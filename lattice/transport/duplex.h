/* A duplex is a standing connection between two ranks, that carries a message each way in
 * every round. Links and plans are made of them.
 *
 * On a node the ends own a slot each, and trade them after every round: each writes its next
 * message over the one that it has just read. So a send never waits for room, nothing is
 * acknowledged, and every cache line crosses between the cores once a round instead of twice. For
 * that, both ends send in every round, even with no bytes. */
#ifndef LAT_DUPLEX_H
#define LAT_DUPLEX_H

#include "lattice/core/cache.h"
#include "lattice/transport/message.h"

#include <latcomm/stats.h>

/** The start of a slot. Up to LAT_SLOT_LINE_BYTES share its cache line, and cross with it. More
 *  are promised 64-byte alignment, even where a longer line would have room for them. */
typedef struct {
  lat_signal state;
  int64_t digest; /* of the payload, in the checking mode */
} lat_slot_head;

#define LAT_SLOT_LINE_BYTES (64 - sizeof(lat_slot_head))
#define LAT_MOST_SECTIONS 8

/** A stretch of a payload that MPI carries as one message. */
typedef struct {
  size_t bytes;
  MPI_Datatype type;   /* finds it in the user's arrays; or MPI_DATATYPE_NULL */
  char *const *origin; /* where to read, in each round, the address that the type counts from */
} lat_section;

/** A way of cutting a payload into MPI messages, alike at both ends. */
typedef struct {
  lat_section *sections;
  int count;         /* 0: the duplex cuts it as it likes */
  bool spans_arrays; /* some type does, and so holds only for the arrays that it was made on */
} lat_cut;

/** What one end sends or receives in a round, and which protocols can serve it. */
typedef struct {
  lat_payload base;
  const lat_ref *arrays; /* where this end's arrays are, if all are shared */
  bool offers;           /* a sender's: rendezvous is worth it, should the arrays be shared */
  size_t pieces;         /* of a pipeline: odd, and alike in both payloads of both ends; or 0 */
  lat_cut cuts[2];       /* the usual one, and another */
  bool by_datatypes;     /* MPI goes by the sections' types, and nothing is packed */
} lat_duplex_payload;

typedef struct {
  lat_message message;
  lat_slot_head *slots[2]; /* by the round's parity */
  size_t offset;           /* of the payload in a slot */
  size_t capacity;
  bool busy; /* with this round's message */
  int mpi_tag;
  int mpi_pending;
  bool is_left_with_mpi; /* after a failure: MPI may still read the slot */
  MPI_Request mpi[LAT_MOST_SECTIONS + 1];
} lat_duplex_half;

typedef struct {
  lat_grid *grid;
  int peer;
  lat_route route;
  bool on_node;
  bool checked;    /* by MPI too, the digest goes along, and a message of any size is received */
  int array_count; /* 0: only eager on a node */
  uint64_t round;
  lat_state sending;     /* OFFERED, PIPELINING or IN_MPI, while `out` is busy */
  size_t piece;          /* of a pipeline; LAT_WHOLE until the peer has agreed to one */
  uint8_t cut, next_cut; /* by MPI */
  bool announces_cut;    /* in this round, the end that leads tells the other `next_cut` */
  lat_duplex_half out, in;
} lat_duplex;

/** Sets `route` and `array_count`, from the other members before `round` and the capacities.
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
  return (char *)lat_duplex_slot(duplex, half) + half->offset;
}

/** For lat_duplex_payload: where peers find an array; 0 unless all of it is in the grid's arena. */
static inline lat_ref lat_duplex_ref(const lat_grid *grid, const void *start, size_t bytes) {
  return lat_arena_segment_ref(&grid->arena, start, bytes);
}

/** For a copier: a peer's array in this process. */
static inline char *lat_duplex_array_at(const lat_grid *grid, lat_ref ref) {
  return lat_arena_at(&grid->arena, ref);
}

/** Whether MPI carries a payload of this size in fragments, so that it has to be packed. */
bool lat_duplex_fragments(const lat_duplex *duplex, size_t bytes);

static inline bool lat_duplex_leads(const lat_duplex *duplex) {
  return duplex->grid->rank < duplex->peer;
}

/** Before each round whose payloads have two cuts. Both ends must take the same, so they follow the
 *  one that leads, a round late. They must agree on whether it `may_change` its mind now. */
static inline void lat_duplex_choose_cut(lat_duplex *duplex, bool may_change, bool usual) {
  duplex->cut = duplex->next_cut;
  duplex->announces_cut = may_change;
  if (may_change && lat_duplex_leads(duplex)) duplex->next_cut = !usual;
}

/* The parts of the calls below that are not on the path of a small message on a node. */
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

static inline void lat_duplex_start(lat_duplex *duplex, lat_duplex_half *half,
                                    lat_duplex_payload *payload) {
  half->message = (lat_message){&lat_duplex_slot(duplex, half)->state, duplex->round,
                                &payload->base, LAT_EAGER, 0};
  half->busy = duplex->route != LAT_ROUTE_NONE;
}

/** Starts the next round. Both payloads of a round must stay in place until it has ended. */
static inline lat_status lat_duplex_receive(lat_duplex *duplex, lat_duplex_payload *payload) {
  duplex->round++;
  lat_duplex_start(duplex, &duplex->in, payload);
  return duplex->route == LAT_ROUTE_MPI ? lat_duplex_post_to_mpi(duplex, &duplex->in) : LAT_OK;
}

/** Once a round. `waits` promises that the caller will see the round to its end at once. */
static inline lat_status lat_duplex_send(lat_duplex *duplex, lat_duplex_payload *payload,
                                         bool waits) {
  lat_duplex_half *out = &duplex->out;
  lat_duplex_start(duplex, out, payload);
  if (duplex->route == LAT_ROUTE_MPI) return lat_duplex_post_to_mpi(duplex, out);
  if (duplex->array_count && lat_duplex_propose(duplex, waits)) return LAT_OK;
  lat_send_eagerly(&out->message, lat_duplex_data(duplex, out));
  if (duplex->route == LAT_ROUTE_SHARED)
    lat_count_sent(duplex->grid, LAT_EAGER, payload->base.bytes);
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
  const char *data = lat_duplex_data(duplex, in);
  if (duplex->route == LAT_ROUTE_MPI) {
    if (!lat_duplex_test_mpi(duplex, in, status)) return false;
    if (*status == LAT_OK && !lat_payload_of(in)->by_datatypes)
      lat_unpack(in->message.payload, data);
  } else if (duplex->out.message.protocol == LAT_PIPELINE &&
             duplex->out.message.serial == duplex->round) {
    if (duplex->out.busy) return false; /* the pipeline serves both halves */
  } else {
    lat_state state = lat_get_state(&in->message);
    if (state == LAT_READY && duplex->route == LAT_ROUTE_SHARED)
      lat_prefetch_arrival(data, in->message.payload->bytes);
    if (!lat_advance_arrival(&in->message, state, lat_duplex_arrays(duplex, in), data))
      return false;
  }
  in->busy = false;
  return true;
}

#endif
