/* The one handle for everything non-blocking: exchanges, messages and sums; and, on demand, a
 * channel, a halo, a transfer or a round of links that is in flight.
 *
 * All calls are local. Requests of any kinds and grids may be mixed, and null ones are skipped.
 * A request that is reported complete is freed and set to NULL, even if it failed; the call then
 * returns the first failure. Every `info` argument may be NULL. */
#ifndef LATCOMM_REQUEST_H
#define LATCOMM_REQUEST_H

#include <latcomm/base.h>

typedef struct lat_request lat_request;

/** What a request received. The source is MPI_PROC_NULL if it had nothing to receive. */
typedef struct {
  int source;
  int tag;
  size_t count; /* elements of a typed message; bytes of an exchange or a channel */
} lat_message_info;

/** The index given where all requests are null. */
#define LAT_NO_INDEX SIZE_MAX

LAT_API LAT_CHECKED lat_status lat_wait(lat_request **request, lat_message_info *info);
LAT_API LAT_CHECKED lat_status lat_wait_all(lat_request **requests, size_t count,
                                            lat_message_info infos[]);
LAT_API LAT_CHECKED lat_status lat_wait_any(lat_request **requests, size_t count, size_t *index,
                                            lat_message_info *info);

LAT_API LAT_CHECKED lat_status lat_test(lat_request **request, bool *done, lat_message_info *info);

/** Unless all are done, leaves every request and info as it was. */
LAT_API LAT_CHECKED lat_status lat_test_all(lat_request **requests, size_t count, bool *done,
                                            lat_message_info infos[]);

/** `done` is true if one completed or all are null. */
LAT_API LAT_CHECKED lat_status lat_test_any(lat_request **requests, size_t count, bool *done,
                                            size_t *index, lat_message_info *info);

/** Fills the first `*completed` entries of `indices` and `infos`. `*completed` is LAT_NO_INDEX if
 *  all requests are null. */
LAT_API LAT_CHECKED lat_status lat_test_some(lat_request **requests, size_t count,
                                             size_t *completed, size_t indices[],
                                             lat_message_info infos[]);

#endif
