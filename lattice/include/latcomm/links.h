/** @file
 * Links: standing two-way connections for codes that pack for themselves. On a node the peer reads
 * the very buffer that was filled; between nodes the same calls use MPI. One round is
 *
 *     lat_links_begin
 *     for each link: fill lat_links_send_buffer, then lat_links_post
 *     for each link: lat_links_wait or lat_links_wait_any, then read in place
 *     lat_links_complete
 *
 * A round allocates nothing and waits only for this rank's peers. */
#ifndef LATCOMM_LINKS_H
#define LATCOMM_LINKS_H

#include <latcomm/request.h>
#include <latcomm/stats.h>

/** A set of links that run their rounds together. */
typedef struct lat_links lat_links;

/** One link. It pairs with the link of `peer` that names this rank and has the two tags the other
 *  way round; among several such, in the order listed. Its sizes must be the other way round
 *  too. */
typedef struct {
  int peer; /**< any rank, self included; MPI_PROC_NULL: what is sent is dropped, nothing arrives */
  size_t send_bytes; /**< in each round */
  size_t recv_bytes; /**< in each round */
  int send_tag;      /**< tags tell apart links to one peer, such as up and down on 2 ranks */
  int recv_tag;      /**< the peer's send_tag */
} lat_link;

/** How many sends may be in MPI at once. */
typedef enum {
  LAT_CONCURRENT = 0, /**< any number */
  LAT_SEQUENTIAL = 1  /**< a post through MPI returns once its data has left: one at a time */
} lat_link_policy;

/** Describes a set of links. `links` and `link_count` may differ between ranks. */
typedef struct {
  const lat_link *links;  /**< this rank's links */
  int link_count;         /**< the length of `links` */
  lat_link_policy policy; /**< how many sends may be in MPI at once */
  const char *name;       /**< optional, for reports */
} lat_links_desc;

/** Collective. Connects the links. A link without a matching one at its peer is an error on every
 *  rank. */
LAT_API LAT_CHECKED lat_status lat_links_create(lat_grid *grid, const lat_links_desc *desc,
                                                lat_links **links);

/** Collective. Destroys the links and their buffers. No round may be in flight. */
LAT_API LAT_CHECKED lat_status lat_links_destroy(lat_links **links);

/** Starts a round, without waiting. What arrived in the last round may no longer be read. */
LAT_API LAT_CHECKED lat_status lat_links_begin(lat_links *links);

/** This round's buffer, for any threads to fill until the link is posted; NULL outside that time.
 *  It moves from round to round. It is 64-byte aligned, or 16-byte if it holds 48 bytes or less. */
LAT_API void *lat_links_send_buffer(const lat_links *links, int link);

/** Sends the buffer. Every link is posted once a round, even one that sends no bytes. */
LAT_API LAT_CHECKED lat_status lat_links_post(lat_links *links, int link);

/** Waits for one link's data, which stays readable until the next lat_links_begin and is aligned
 *  like a send buffer. `*data` is NULL for a link to MPI_PROC_NULL. */
LAT_API LAT_CHECKED lat_status lat_links_wait(lat_links *links, int link, const void **data);

/** Waits for whichever link arrives that no wait has yet given in this round. `*link` is -1 when
 *  none is left. Links to MPI_PROC_NULL are passed over. */
LAT_API LAT_CHECKED lat_status lat_links_wait_any(lat_links *links, int *link, const void **data);

/** Ends the round, once every link has arrived and left. LAT_ERR_STATE if one is not posted. */
LAT_API LAT_CHECKED lat_status lat_links_complete(lat_links *links);

/** Gives a request that ends the round, to wait for beside others. It takes the place of
 *  lat_links_complete. */
LAT_API LAT_CHECKED lat_status lat_links_request(lat_links *links, lat_request **request);

/** The link's data, from its arrival until the next lat_links_begin; NULL outside that time. */
LAT_API const void *lat_links_recv_buffer(const lat_links *links, int link);

/** The bytes that one round sends from this rank to other nodes. Local. */
LAT_API size_t lat_links_off_node_bytes(const lat_links *links);

/** Local. The statistics of each link, kept up to date for as long as the links live. Packing is
 *  the time from the begin, or the last post, to a post. */
LAT_API const lat_peer_stats *lat_links_stats(const lat_links *links, int *count);

#endif
