/* The inside of links. Each link is a duplex (lattice/transport/duplex.h) with its statistics and
 * checks. Both the public calls and the plans of halos and transfers are built on the steps
 * below. */
#ifndef LAT_LINKS_H
#define LAT_LINKS_H

#include "lattice/memory/buffer_pool.h"
#include "lattice/observe/observe.h"
#include "lattice/request/request.h"
#include "lattice/transport/duplex.h"

#include <latcomm/links.h>

typedef struct {
  lat_duplex duplex;
  lat_link spec; /* its sizes are the most that a round may carry */
  lat_peer_stats *stats;
  int64_t sent_digest;
  lat_buffer_pool *pool; /* shared with its peer; or NULL */

  /* For the public calls, whose users write and read the slots themselves. */
  lat_duplex_payload out, in;
  bool posted, given; /* in this round */
} lat_link_end;

static inline lat_route lat_link_route(const lat_link_end *end) { return end->duplex.route; }
static inline bool lat_link_is_sending(const lat_link_end *end) { return end->duplex.out.busy; }
static inline bool lat_link_is_receiving(const lat_link_end *end) { return end->duplex.in.busy; }

/** Whether its messages may be copied straight between the two ends' arrays. */
static inline bool lat_link_shares_arrays(const lat_link_end *end) {
  return end->duplex.array_count;
}

/** Between nodes, a datatype with gaps can be three times slower than packing. So it is not used
 *  there until the tuner's trials have begun and can compare the two. */
static inline bool lat_link_may_try_gaps(const lat_link_end *end) {
  const lat_duplex *duplex = &end->duplex;
  return duplex->on_node ||
         (duplex->round >= LAT_SECOND_TRIAL && duplex->grid->desc.tune == LAT_ON);
}

struct lat_links {
  lat_request request; /* for the current round, whether the public calls or a plan run it */
  lat_grid *grid;
  lat_link_policy policy;
  int64_t serial;
  bool in_flight;
  bool has_failed;  /* an MPI call has failed, so messages may be left over */
  bool watched;     /* checked, timed or traced */
  bool reversed;    /* this round is a reverse halo */
  lat_status fault; /* what the checking mode, or a device, has found in this round */
  double mark;      /* the time up to which the statistics have been counted */
  lat_tuner tuner;  /* of the messages through MPI */
  lat_statistics *statistics;
  void *owner; /* the plan that runs them, if any */
  int plans;   /* the number of plans that share these links */
  void *shared_memory, *private_memory;
  bool borrows;              /* some duplex borrows its buffers from a pool */
  lat_buffer_pool *mpi_pool; /* or NULL. One buffer holds all the messages through MPI */
  char *mpi_buffer;
  int count;
  lat_link_end ends[];
};

/** Where a rank's messages are packed. The greatest value on any rank decides the routes of all. */
typedef enum {
  LAT_PACKED_ON_HOST,
  LAT_PACKED_FOR_MPI,   /* on a device that MPI can read; MPI is then used even on a node */
  LAT_PACKED_AND_STAGED /* on a device, and then copied to the host */
} lat_packing;

/** What links are made for. All but `packing` is the same on every rank. */
typedef struct {
  const char *kind; /* names links that have no name */
  /* Large messages on a node may be copied straight between so many arrays at each end, if all
   * ranks pack on the host. */
  int array_count;
  size_t least_pooled_bytes; /* of a message on the node that borrows its buffer; 0: none does */
  lat_packing packing;
} lat_links_use;

/** Collective. Does lat_links_create without its last reduction, so that the caller can combine
 *  that with one of its own. If `*links` is NULL, all ranks have failed, as they do if `so_far` is
 *  a failure on any. Otherwise call lat_links_agree, and release the links if that fails. */
lat_status lat_links_make(lat_grid *grid, const lat_links_desc *desc, const lat_links_use *use,
                          lat_status so_far, lat_links **links);

lat_status lat_links_agree(lat_grid *grid, lat_status status);

/** For links whose sections would all have to be packed: each would only be one more message. */
static inline void lat_links_prefer_one_message(lat_links *links) {
  if (links->tuner.preferred == LAT_IN_SECTIONS) links->tuner.preferred = LAT_AS_ONE;
}

/** Collective, once all ranks have agreed that no round is in flight. */
void lat_links_release(lat_links *links);

/** Collective. Pairs each link with its other end. `so_far` is this rank's status up to now. A
 *  failure is returned only on the rank where it happens. */
lat_status lat_links_shake_hands(lat_links *links, lat_status so_far);
void lat_links_return_tags(const lat_links *links);

/* Only plans borrow buffers, since the users of links may read theirs after a round. */

/** Collective over the node, once the routes are chosen. If the links cannot borrow buffers from a
 *  pool, they keep buffers of their own. */
void lat_links_join_shared_pools(lat_links *links, size_t least_bytes);
lat_status lat_links_join_mpi_pool(lat_links *links);
void lat_links_leave_pools(lat_links *links);
void lat_links_borrow(lat_links *links);
void lat_links_give_back(lat_links *links);

/** Whether MPI may still read a message of a failed round. If so, its memory must never be
 *  reused. */
bool lat_mpi_holds_a_message(const lat_links *links);

/** The events of a round. The statistics count the time since the event before as packing, waiting
 *  or unpacking, according to the event. A trace shows the first four. */
typedef enum {
  LAT_LINK_EXPECTED,
  LAT_LINK_SENDING,
  LAT_LINK_ARRIVED,
  LAT_LINK_LEFT,
  LAT_LINK_PACKED, /* or pushed; with no link, a plan's local copies */
  LAT_LINK_WAITED,
  LAT_LINK_UNPACKED,
  LAT_LINK_RESUMED /* the program has called again; the time between is not counted */
} lat_link_event;

void lat_link_watch(lat_links *links, lat_link_end *end, lat_link_event event);

static inline void lat_link_note(lat_links *links, lat_link_end *end, lat_link_event event) {
  if (__builtin_expect(links->watched, 0)) lat_link_watch(links, end, event);
}

/** For a stall report: the links whose messages are still under way. */
void lat_describe_links(const lat_request *request, char *text, size_t size);

/* For the checking mode. */

/** Puts the checksum of a packed message into its slot. */
void lat_link_seal(lat_links *links, lat_link_end *end, size_t bytes);

/** Records a fault unless `payload` has the checksum that lat_link_seal took. */
void lat_link_check_sent(lat_links *links, const lat_link_end *end, const char *payload,
                         size_t bytes);

/* The steps of a round. A failure of MPI is kept in the request, and no further round can start. */

static inline lat_status lat_links_start_round(lat_links *links) {
  if (links->has_failed)
    return LAT_FAIL(LAT_ERR_STATE, "MPI failed in an earlier round: destroy the plan or the links");
  links->in_flight = true;
  links->fault = LAT_OK;
  links->request.done = false;
  if (links->borrows) lat_links_borrow(links);
  if (links->tuner.ways) lat_tuner_start_step(&links->tuner);
  lat_link_note(links, NULL, LAT_LINK_RESUMED);
  return LAT_OK;
}

/** Gives up the round's messages through MPI, and returns its failure. */
lat_status lat_links_end_failed_round(lat_links *links);

static inline lat_status lat_links_end_round(lat_links *links) {
  links->in_flight = false;
  lat_status status =
      links->request.status == LAT_OK ? links->fault : lat_links_end_failed_round(links);
  if (links->borrows) lat_links_give_back(links);
  return status;
}

static inline void lat_link_begin(lat_links *links, lat_link_end *end, lat_duplex_payload *out,
                                  lat_duplex_payload *in) {
  end->stats->rounds++;
  lat_duplex_begin(&end->duplex, out, in);
  lat_link_note(links, end, LAT_LINK_EXPECTED);
}

static inline void lat_link_receive(lat_links *links, lat_link_end *end) {
  lat_keep_failure(&links->request.status, lat_duplex_receive(&end->duplex));
}

static inline void lat_link_send(lat_links *links, lat_link_end *end, bool waits) {
  end->stats->sent_bytes += end->duplex.out.message.payload->bytes;
  lat_link_note(links, end, LAT_LINK_SENDING);
  lat_keep_failure(&links->request.status, lat_duplex_send(&end->duplex, waits));
  if (!end->duplex.out.busy) lat_link_note(links, end, LAT_LINK_LEFT);
}

/* These two never wait. True if this call has ended the message. */

static inline bool lat_link_advance_send(lat_links *links, lat_link_end *end) {
  const lat_message *sent = &end->duplex.out.message;
  if (!end->duplex.out.busy || !lat_duplex_advance_send(&end->duplex, &links->request.status))
    return false;
  if (sent->protocol == LAT_RENDEZVOUS) end->stats->direct_bytes += sent->payload->bytes;
  lat_link_note(links, end, LAT_LINK_LEFT);
  return true;
}

static inline bool lat_link_advance_receive(lat_links *links, lat_link_end *end) {
  if (!end->duplex.in.busy || !lat_duplex_advance_receive(&end->duplex, &links->request.status))
    return false;
  lat_link_note(links, end, LAT_LINK_ARRIVED);
  return true;
}

#endif
