/** @file
 * Typed messages between any two ranks, with wildcards and probes. They go through MPI, match as
 * MPI's do, and never match an exchange. None of the calls is collective.
 *
 * Tags are 0..LAT_MAX_TAG. A peer may be MPI_PROC_NULL, and every `info` may be NULL. Every message
 * must be received before its grid is destroyed. */
#ifndef LATCOMM_MESSAGE_H
#define LATCOMM_MESSAGE_H

#include <latcomm/grid.h>
#include <latcomm/request.h>

/** As the source of a receive or a probe, it matches every rank. */
#define LAT_ANY_SOURCE MPI_ANY_SOURCE

/** As the tag of a receive or a probe, it matches every tag. */
#define LAT_ANY_TAG MPI_ANY_TAG

/** Sends `count` elements to `dest`. It returns once `data` may be changed, which can be as late as
 *  the matching receive. */
LAT_API LAT_CHECKED lat_status lat_send(lat_grid *grid, const void *data, size_t count,
                                        lat_type type, int dest, int tag);

/** Waits for a message, and receives it into `data`. LAT_ERR_MISMATCH: the message has more than
 *  `capacity` elements, or no whole number of them. It is then used up, and nothing past the
 *  capacity is written. */
LAT_API LAT_CHECKED lat_status lat_recv(lat_grid *grid, void *data, size_t capacity, lat_type type,
                                        int source, int tag, lat_message_info *info);

/** Starts lat_send, without waiting. Leave `data` alone until the request completes. */
LAT_API LAT_CHECKED lat_status lat_send_begin(lat_grid *grid, const void *data, size_t count,
                                              lat_type type, int dest, int tag,
                                              lat_request **request);

/** Starts lat_recv, without waiting. Leave `data` alone until the request completes. */
LAT_API LAT_CHECKED lat_status lat_recv_begin(lat_grid *grid, void *data, size_t capacity,
                                              lat_type type, int source, int tag,
                                              lat_request **request);

/** Waits for a message, and describes it in elements of `type` without receiving it. */
LAT_API LAT_CHECKED lat_status lat_probe(lat_grid *grid, lat_type type, int source, int tag,
                                         lat_message_info *info);

/** lat_probe without waiting. `info` is set only if `*found`. */
LAT_API LAT_CHECKED lat_status lat_try_probe(lat_grid *grid, lat_type type, int source, int tag,
                                             bool *found, lat_message_info *info);

#endif
