/* The inside of links: a duplex for each, with its statistics and checks. The public calls and the
 * plans both stand on the steps below. */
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

/** Between nodes a datatype with gaps can be three times slower than packing, so it is used only
 * once trials can tell. */
static inline bool lat_link_may_try_gaps(const lat_link_end *end) {
  const lat_duplex *duplex = &end->duplex;
  return duplex->on_node ||
         (duplex->round >= LAT_SECOND_TRIAL && duplex->grid->desc.tune == LAT_ON);
}

struct lat_links {
  lat_request request; /* of the round: the public calls' or a plan's */
  lat_grid *grid;
  lat_link_policy policy;
  int64_t serial;
  bool in_flight;
  bool has_failed;  /* in MPI, so that messages may be left over */
  bool watched;     /* checked, timed or traced */
  bool reversed;    /* this round of a plan */
  lat_status fault; /* what the checking mode, or a device, has found in this round */
  double mark;      /* up to when time has been counted */
  lat_tuner tuner;  /* of the messages through MPI */
  lat_statistics *statistics;
  void *owner; /* the plan that runs them, if any */
  int plans;   /* that take turns at that */
  void *shared_memory, *private_memory;
  bool borrows;              /* some duplex does */
  lat_buffer_pool *mpi_pool; /* or NULL. One buffer holds all the messages through MPI */
  char *mpi_buffer;
  int count;
  lat_link_end ends[];
};

/** Where a rank's messages are packed. The greatest of all ranks decides the routes. */
typedef enum {
  LAT_PACKED_ON_HOST,
  LAT_PACKED_FOR_MPI, /* on a device that MPI can read, and so reaches the node's others best */
  LAT_PACKED_AND_STAGED
} lat_packing;

/** Collective: lat_links_create but for its last agreement, which the caller can share. If `*links`
 *  is NULL, all ranks have failed, as they do after a failure in `so_far`. Otherwise call
 *  lat_links_agree, and release the links if that fails.
 *
 *  `kind` goes into the name of links that are given none. Large messages on a node may be copied
 *  straight between `array_count` arrays at each end, if all ranks pack on the host. */
lat_status lat_links_make(lat_grid *grid, const lat_links_desc *desc, const char *kind,
                          int array_count, lat_packing packing, lat_status so_far,
                          lat_links **links);

lat_status lat_links_agree(lat_grid *grid, lat_status status);

/** Collective, once all ranks have agreed that no round is in flight. */
void lat_links_release(lat_links *links);

/** Collective, but a failure is this rank's alone. `so_far` is how it has fared. */
lat_status lat_links_shake_hands(lat_links *links, lat_status so_far);
void lat_links_return_tags(const lat_links *links);

/* Only plans borrow buffers, since the users of links may read theirs after a round. */

/** Collective over the node, once the routes are chosen. Links that cannot borrow keep their own.
 */
void lat_links_join_shared_pools(lat_links *links);
lat_status lat_links_join_mpi_pool(lat_links *links);
void lat_links_leave_pools(lat_links *links);
void lat_links_borrow(lat_links *links);
void lat_links_give_back(lat_links *links);

/** After a failure: MPI may still read a message, whose memory must never be used again. */
bool lat_mpi_holds_a_message(const lat_links *links);

/** Each ends a stretch of time; the first four are also what a trace shows. */
typedef enum {
  LAT_LINK_EXPECTED,
  LAT_LINK_SENDING,
  LAT_LINK_ARRIVED,
  LAT_LINK_LEFT,
  LAT_LINK_PACKED, /* or pushed; with no link, a plan's local copies */
  LAT_LINK_WAITED,
  LAT_LINK_UNPACKED,
  LAT_LINK_RESUMED /* after time that was the user's */
} lat_link_event;

void lat_link_watch(lat_links *links, lat_link_end *end, lat_link_event event);

static inline void lat_link_note(lat_links *links, lat_link_end *end, lat_link_event event) {
  if (__builtin_expect(links->watched, 0)) lat_link_watch(links, end, event);
}

/** For a stall report: the links whose messages are still under way. */
void lat_describe_links(const lat_request *request, char *text, size_t size);

/* For the checking mode. */

/** Puts the digest of a packed message into its slot. */
void lat_link_seal(lat_links *links, lat_link_end *end, size_t bytes);

/** A fault unless `payload` is the message that was sealed. */
void lat_link_check_sent(lat_links *links, const lat_link_end *end, const char *payload,
                         size_t bytes);

/* The steps of a round. An MPI failure is kept in the request, and makes the round the last. */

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
  lat_keep_failure(&links->request.status, lat_duplex_begin(&end->duplex, out, in));
  lat_link_note(links, end, LAT_LINK_EXPECTED);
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
