/* Send to one rank while receiving from another, through shared memory where they share a node.
 *
 * If MPI is GPU-aware, any of the buffers may be a GPU's. Only MPI then reads or writes it. Kernels
 * that use the buffer must have finished before the call. */
#ifndef LATCOMM_EXCHANGE_H
#define LATCOMM_EXCHANGE_H

#include <latcomm/grid.h>
#include <latcomm/request.h>

/** Any two ranks, self included; not collective. Matched by source and tag (0..LAT_MAX_TAG), in
 *  order. `bytes` must equal the matching call's: otherwise the receiver gets LAT_ERR_MISMATCH, and
 *  nothing is overrun unless the message comes from a GPU. MPI_PROC_NULL skips that half, whose
 * buffer may then be NULL: use two calls for unequal sizes. The buffers must not overlap. Memory
 * from lat_alloc is sent fastest. */
LAT_API LAT_CHECKED lat_status lat_send_to_recv_from(lat_grid *grid, const void *send, int dest,
                                                     void *recv, int source, size_t bytes, int tag);

/** The same, without waiting for a peer. Leave both buffers alone until the request completes. */
LAT_API LAT_CHECKED lat_status lat_send_to_recv_from_begin(lat_grid *grid, const void *send,
                                                           int dest, void *recv, int source,
                                                           size_t bytes, int tag,
                                                           lat_request **request);

/** Waits for the requests and clears them. */
LAT_API LAT_CHECKED lat_status lat_send_to_recv_from_complete(lat_request **requests, size_t count);

#endif
