/** @file
 * Sparse exchanges, in which no rank knows its senders beforehand. One phase is
 *
 *     lat_phase_begin
 *     any number of lat_phase_pack, for any ranks
 *     lat_phase_send
 *     lat_phase_receive and lat_phase_unpack, until nothing is received
 *
 * Every rank goes through every phase to its end. All that is packed for one rank arrives there as
 * one message. Time and memory grow with a rank's own peers, but for one barrier. */
#ifndef LATCOMM_PHASE_H
#define LATCOMM_PHASE_H

#include <latcomm/grid.h>

/** Serves any number of phases, one after another, and keeps its buffers from one to the next. */
typedef struct lat_phase lat_phase;

/** The order in which a rank is given its messages. */
typedef enum {
  LAT_SENDER_ORDER = 0, /**< by ascending rank, so that runs repeat */
  LAT_ARRIVAL_ORDER = 1 /**< each as it comes, holding one at a time */
} lat_delivery;

/** Describes a handle for phases. */
typedef struct {
  lat_delivery delivery; /**< the order in which messages are received */
} lat_phase_desc;

/** Collective. Makes a handle for any number of phases. */
LAT_API LAT_CHECKED lat_status lat_phase_create(lat_grid *grid, const lat_phase_desc *desc,
                                                lat_phase **phase);

/** Collective. Destroys the handle. LAT_ERR_STATE: a phase has not ended. */
LAT_API LAT_CHECKED lat_status lat_phase_destroy(lat_phase **phase);

/** Local. Starts a phase, with nothing packed. */
LAT_API LAT_CHECKED lat_status lat_phase_begin(lat_phase *phase);

/** Local. Copies the bytes to the end of the message for `dest`, which may be this rank. Even 0
 *  bytes make a message; those for MPI_PROC_NULL are dropped. */
LAT_API LAT_CHECKED lat_status lat_phase_pack(lat_phase *phase, int dest, const void *data,
                                              size_t bytes);

/** Local. lat_phase_pack for a frame: a piece that keeps its length, for lat_phase_read_frame. */
LAT_API LAT_CHECKED lat_status lat_phase_write_frame(lat_phase *phase, int dest, const void *data,
                                                     size_t bytes);

/** Local. The size so far of the message for `dest`. */
LAT_API LAT_CHECKED lat_status lat_phase_packed(const lat_phase *phase, int dest, size_t *bytes);

/** Sends all messages, without waiting. If it fails, still receive until the phase ends. */
LAT_API LAT_CHECKED lat_status lat_phase_send(lat_phase *phase);

/** Drops the current message and waits for the next. `*received` is false once the phase has ended,
 *  which waits for all ranks to be receiving. */
LAT_API LAT_CHECKED lat_status lat_phase_receive(lat_phase *phase, bool *received);

/** The rank that sent the current message; MPI_PROC_NULL if there is none. */
LAT_API int lat_phase_sender(const lat_phase *phase);

/** The bytes in the current message; 0 if there is none. */
LAT_API size_t lat_phase_size(const lat_phase *phase);

/** The bytes of the current message that have not been unpacked; 0 if there is none. */
LAT_API size_t lat_phase_remaining(const lat_phase *phase);

/** Copies out the next bytes of the current message. Reading past its end is LAT_ERR_ARGUMENT, and
 *  reads nothing. */
LAT_API LAT_CHECKED lat_status lat_phase_unpack(lat_phase *phase, void *data, size_t bytes);

/** lat_phase_unpack without a copy, unless one is needed to align `*data` for any standard type or
 *  array of that size. The bytes may be read until the next lat_phase_receive. */
LAT_API LAT_CHECKED lat_status lat_phase_view(lat_phase *phase, size_t bytes, const void **data);

/** Gives the next frame in place, aligned as malloc aligns, and receives the next message when the
 *  current one is used up. `*data` is NULL once the phase has ended; otherwise it may be read until
 *  the next message is received. LAT_ERR_MISMATCH: the next bytes are no frame. */
LAT_API LAT_CHECKED lat_status lat_phase_read_frame(lat_phase *phase, const void **data,
                                                    size_t *bytes);

#endif
