/** @file
 * The one handle for everything non-blocking: exchanges, messages and sums; and, on demand, a
 * channel, a halo, a transfer or a round of links that is in flight.
 *
 * All calls are local. Requests of any kinds and grids may be mixed, and null ones are skipped.
 * A request that is reported complete is freed and set to NULL, even if it failed; the call then
 * returns the first failure. Every `info` argument may be NULL. */
#ifndef LATCOMM_REQUEST_H
#define LATCOMM_REQUEST_H

#include <latcomm/base.h>

/** An operation that is in flight. */
typedef struct lat_request lat_request;

/** What a request received. The source is MPI_PROC_NULL if it had nothing to receive. */
typedef struct {
  int source;   /**< the sender's rank */
  int tag;      /**< the message's tag */
  size_t count; /**< elements of a typed message; bytes of an exchange or a channel */
} lat_message_info;

/** The index given where all requests are null. */
#define LAT_NO_INDEX SIZE_MAX

/** Waits for one request to complete. */
LAT_API LAT_CHECKED lat_status lat_wait(lat_request **request, lat_message_info *info);

/** Waits for all of the requests to complete. infos[i] describes requests[i]. */
LAT_API LAT_CHECKED lat_status lat_wait_all(lat_request **requests, size_t count,
                                            lat_message_info infos[]);

/** Waits for one of the requests to complete, and gives its index. That is LAT_NO_INDEX if all are
 *  null. */
LAT_API LAT_CHECKED lat_status lat_wait_any(lat_request **requests, size_t count, size_t *index,
                                            lat_message_info *info);

/** Completes the request if that needs no waiting; `*done` says whether it did. */
LAT_API LAT_CHECKED lat_status lat_test(lat_request **request, bool *done, lat_message_info *info);

/** Completes all of the requests if that needs no waiting; `*done` says whether it did. Otherwise
 *  it leaves every request and info as it was. */
LAT_API LAT_CHECKED lat_status lat_test_all(lat_request **requests, size_t count, bool *done,
                                            lat_message_info infos[]);

/** Completes one of the requests if that needs no waiting, and gives its index. `*done` is true if
 *  one completed or all are null. */
LAT_API LAT_CHECKED lat_status lat_test_any(lat_request **requests, size_t count, bool *done,
                                            size_t *index, lat_message_info *info);

/** Completes all the requests that need no waiting, and fills the first `*completed` entries of
 *  `indices` and `infos`. `*completed` is LAT_NO_INDEX if all requests are null. */
LAT_API LAT_CHECKED lat_status lat_test_some(lat_request **requests, size_t count,
                                             size_t *completed, size_t indices[],
                                             lat_message_info infos[]);

#endif
