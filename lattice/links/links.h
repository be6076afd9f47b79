/* The inside of links, and the steps of a round, on which the public calls and the plans both
 * stand.
 *
 * The ends of a link on one node own a slot each, and trade them after every round: each writes its
 * next message over the one that it has just read. So a post never waits, nothing is acknowledged,
 * and every cache line crosses between the cores once a round instead of twice. For that, both ends
 * post in every round, even with no bytes. */
#ifndef LAT_LINKS_H
#define LAT_LINKS_H

#include "lattice/grid/grid.h"
#include "shm/memory/copy.h"
#include "shm/sync/handover.h"
#include "shm/sync/slot.h"

#include <latcomm/links.h>

#define LAT_MOST_FRAGMENTS 8

/** The MPI messages that carry one of a link's: nearly always one. */
typedef struct {
  int count; /* not yet seen to be done */
  MPI_Request requests[LAT_MOST_FRAGMENTS];
} lat_fragments;

typedef struct {
  lat_link spec; /* its sizes are the most that a round may carry */
  lat_route route;
  lat_slot *out[2], *in[2]; /* by the round's parity */
  int mpi_send_tag, mpi_recv_tag;
  lat_fragments mpi_send, mpi_recv;
  bool announced;
  bool posted, arrived, given; /* in this round, through the public calls */
  lat_peer_stats *stats;
  int64_t sent_digest;
} lat_link_end;

struct lat_links {
  lat_grid *grid;
  lat_link_policy policy;
  int64_t serial;
  uint64_t round;
  bool in_flight;
  bool watched;     /* checked, timed or traced */
  bool reversed;    /* this round of a plan */
  lat_status fault; /* what the checking mode has found in this round */
  double mark;      /* up to when time has been counted */
  lat_tally *tally;
  void *shared_memory, *private_memory;
  int count;
  lat_link_end ends[];
};

/** lat_links_create. `kind` goes into the name of links that are given none. */
lat_status lat_links_make(lat_grid *grid, const lat_links_desc *desc, const char *kind,
                          lat_links **links);

/** Collective, and fails together: with `so_far` too, which is how this rank has fared. */
lat_status lat_links_pair(lat_links *links, lat_status so_far);
void lat_links_return_tags(const lat_links *links);

/** Each ends a stretch of time; the first four are also what a trace shows. */
typedef enum {
  LAT_LINK_EXPECTED,
  LAT_LINK_PACKED,
  LAT_LINK_ARRIVED,
  LAT_LINK_LEFT,
  LAT_LINK_COPIED, /* a part of the message, outwards; with no link, a plan's local copies */
  LAT_LINK_WAITED,
  LAT_LINK_UNPACKED,
  LAT_LINK_RESUMED /* after time that was the user's */
} lat_link_event;

void lat_link_watch(lat_links *links, lat_link_end *end, lat_link_event event, size_t bytes);

static inline void lat_link_note(lat_links *links, lat_link_end *end, lat_link_event event,
                                 size_t bytes) {
  if (__builtin_expect(links->watched, 0)) lat_link_watch(links, end, event, bytes);
}

void lat_describe_link(const lat_links *links, const lat_link_end *end, char *text, size_t size);

/* For the checking mode. */

/** Records the round's first fault, with the link named between the two texts. */
void lat_link_fault(lat_links *links, const lat_link_end *end, const char *before,
                    const char *after);
bool lat_link_sent_this(const lat_links *links, const lat_link_end *end, const char *payload,
                        size_t bytes);

static inline void lat_links_start_round(lat_links *links) {
  links->round++;
  links->in_flight = true;
  links->fault = LAT_OK;
}

/** Collective, once all ranks have agreed that no round is in flight. */
void lat_links_release(lat_links *links);

static inline char *lat_link_outbox(const lat_links *links, const lat_link_end *end) {
  return lat_slot_payload(end->out[links->round % 2], end->spec.send_bytes);
}

static inline char *lat_link_inbox(const lat_links *links, const lat_link_end *end) {
  return lat_slot_payload(end->in[links->round % 2], end->spec.recv_bytes);
}

static inline lat_signal *lat_link_out_signal(const lat_links *links, const lat_link_end *end) {
  return &end->out[links->round % 2]->signal;
}

static inline lat_signal *lat_link_in_signal(const lat_links *links, const lat_link_end *end) {
  return &end->in[links->round % 2]->signal;
}

/** A stretch of a message that MPI carries as one. */
typedef struct {
  size_t bytes;
  MPI_Datatype type; /* finds it in the caller's arrays, from MPI_BOTTOM; or MPI_DATATYPE_NULL */
} lat_section;

typedef struct {
  size_t bytes;
  /* On the MPI route only. Both ends cut a message alike, but each has its own `in_place`. */
  const lat_section *sections;
  int section_count; /* 0: the link cuts it as it likes */
  bool in_place;     /* by the sections' types; else in the outbox or inbox */
} lat_cargo;

static inline lat_cargo lat_packed(size_t bytes) { return (lat_cargo){.bytes = bytes}; }

lat_status lat_link_mpi_expect(lat_links *links, lat_link_end *end, lat_cargo cargo);
lat_status lat_link_mpi_send(lat_links *links, lat_link_end *end, lat_cargo cargo);
lat_status lat_link_mpi_test(lat_fragments *fragments, bool *done);

/** Whether a message of this size goes in fragments, and so has to be packed. */
bool lat_link_fragments(const lat_link_end *end, size_t bytes);

static inline lat_status lat_link_expect(lat_links *links, lat_link_end *end, lat_cargo cargo) {
  end->stats->rounds++;
  end->announced = false;
  lat_link_note(links, end, LAT_LINK_EXPECTED, cargo.bytes);
  return end->route == LAT_ROUTE_MPI ? lat_link_mpi_expect(links, end, cargo) : LAT_OK;
}

/** Counts the round's message once, however it comes to be sent. */
static inline void lat_link_announce(lat_links *links, lat_link_end *end, size_t bytes) {
  lat_link_note(links, end, end->announced ? LAT_LINK_COPIED : LAT_LINK_PACKED, bytes);
  if (!end->announced) end->stats->sent_bytes += bytes;
  end->announced = true;
}

static inline lat_status lat_link_send(lat_links *links, lat_link_end *end, lat_cargo cargo) {
  lat_link_announce(links, end, cargo.bytes);
  if (end->route == LAT_ROUTE_MPI) return lat_link_mpi_send(links, end, cargo);
  lat_handover_set(lat_link_out_signal(links, end), links->round, LAT_HANDOVER_READY);
  if (end->route == LAT_ROUTE_SHARED) links->grid->traffic.shared_bytes += cargo.bytes;
  lat_link_note(links, end, LAT_LINK_LEFT, cargo.bytes);
  return LAT_OK;
}

/** How far the peer's message of this round has come: READY once it is in the inbox. */
static inline lat_status lat_link_poll(lat_links *links, lat_link_end *end, lat_handover *state) {
  if (end->route != LAT_ROUTE_MPI) {
    *state = lat_handover_get(lat_link_in_signal(links, end), links->round);
    if (*state == LAT_HANDOVER_READY && end->route == LAT_ROUTE_SHARED)
      lat_prefetch_arrival(lat_link_inbox(links, end), end->spec.recv_bytes);
    return LAT_OK;
  }
  bool done = false;
  lat_status status = lat_link_mpi_test(&end->mpi_recv, &done);
  *state = done ? LAT_HANDOVER_READY : LAT_HANDOVER_NONE;
  return status;
}

/* Offers, on the shared route only. The callers tell each other, in their messages, where their
 * arrays are. */

static inline void lat_link_offer(lat_links *links, lat_link_end *end, size_t bytes) {
  lat_link_announce(links, end, bytes);
  lat_handover_set(lat_link_out_signal(links, end), links->round, LAT_HANDOVER_OFFERED);
}

static inline void lat_link_propose_stream(lat_links *links, lat_link_end *end, size_t bytes) {
  lat_link_announce(links, end, bytes);
  lat_handover_set(lat_link_out_signal(links, end), links->round, LAT_HANDOVER_STREAMING);
}

static inline void lat_link_streamed(lat_links *links, size_t bytes) {
  links->grid->traffic.shared_bytes += bytes;
}

/** LAT_HANDOVER_NONE until the peer has begun. */
static inline lat_handover lat_link_peer_state(const lat_links *links, const lat_link_end *end) {
  return lat_handover_get(lat_link_in_signal(links, end), links->round);
}

typedef enum {
  LAT_OFFER_OPEN,
  LAT_OFFER_TAKEN,
  LAT_OFFER_OURS /* the peer has begun: call lat_link_delivered or lat_link_send */
} lat_offer_fate;

lat_offer_fate lat_link_follow_offer(lat_links *links, lat_link_end *end, size_t bytes);
void lat_link_delivered(lat_links *links, lat_link_end *end, size_t bytes);

/** Turns this rank's offer into an invitation to stream. False if the peer has claimed it. */
static inline bool lat_link_invite(lat_links *links, lat_link_end *end) {
  return lat_handover_claim(lat_link_out_signal(links, end), links->round, LAT_HANDOVER_OFFERED,
                            LAT_HANDOVER_INVITING);
}

/** TAKEN: both ends will stream. OURS: the peer did not invite too, or not by `*deadline`, which
 *  starts at 0; call lat_link_send. */
lat_offer_fate lat_link_follow_invitation(lat_links *links, lat_link_end *end, size_t bytes,
                                          double *deadline);

/** Claims the peer's offer if it has stood for some time, which `*deadline` keeps between calls:
 *  start it at 0. If so, copy and call lat_link_taken, or else give it back. */
bool lat_link_take_offer(lat_links *links, lat_link_end *end, size_t bytes, double *deadline);

static inline void lat_link_give_back(lat_links *links, lat_link_end *end) {
  lat_handover_set(lat_link_in_signal(links, end), links->round, LAT_HANDOVER_OFFERED);
}

static inline void lat_link_taken(lat_links *links, lat_link_end *end) {
  lat_handover_set(lat_link_in_signal(links, end), links->round, LAT_HANDOVER_TAKEN);
}

#endif
