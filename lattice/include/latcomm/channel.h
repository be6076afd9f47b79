/* Persistent channels: one direction between two ranks, on the user's own buffer. Declare a send or
 * a receive once; then start it and wait for it as often as needed. No call here is collective.
 *
 * The n-th send that one rank starts with a tag meets the n-th receive that its peer starts with
 * that tag. Either may instead be a half of lat_send_to_recv_from.
 *
 * If MPI is GPU-aware, the buffer at either end or at both may be a GPU's. Only MPI then reads or
 * writes it. Kernels that use the buffer must have finished before the channel is started. */
#ifndef LATCOMM_CHANNEL_H
#define LATCOMM_CHANNEL_H

#include <latcomm/grid.h>
#include <latcomm/request.h>

typedef struct lat_channel lat_channel;

/** The message is the bytes of the blocks, in order. The two ends may cut it differently. */
typedef struct {
  int peer;             /* any rank, self included; MPI_PROC_NULL: nothing moves */
  int tag;              /* 0..LAT_MAX_TAG */
  size_t bytes;         /* of each block */
  int blocks;           /* 0: 1 */
  ptrdiff_t stride;     /* bytes from one block's start to the next; 0: they are contiguous */
  bool accepts_shorter; /* a receive's. Without it, a shorter message is LAT_ERR_MISMATCH */
  bool fits;            /* a send's: a promise that its receive has room, which can save a copy */
} lat_channel_desc;

/** Cheap, and sends nothing. The buffer has to be there only while the channel is in flight. */
LAT_API LAT_CHECKED lat_status lat_channel_declare_send(lat_grid *grid, const void *data,
                                                        const lat_channel_desc *desc,
                                                        lat_channel **channel);
LAT_API LAT_CHECKED lat_status lat_channel_declare_recv(lat_grid *grid, void *data,
                                                        const lat_channel_desc *desc,
                                                        lat_channel **channel);

/** Clears the handle. LAT_ERR_STATE, here and in the next two, if the channel is in flight. */
LAT_API LAT_CHECKED lat_status lat_channel_free(lat_channel **channel);

/** Points the channel at another buffer of the same shape, writable if it receives. */
LAT_API LAT_CHECKED lat_status lat_channel_set_data(lat_channel *channel, const void *data);

/** Never waits for the peer. Leave the buffer alone until the message has ended. */
LAT_API LAT_CHECKED lat_status lat_channel_start(lat_channel *channel);

/** Ends the message; returns at once if none is in flight. A send may wait for its receive to
 * start. `bytes`, which may be NULL, gets the size of the last message received. One that is too
 * long gives the receiver LAT_ERR_MISMATCH, and overruns nothing unless it was sent with `fits`
 * or from a GPU. */
LAT_API LAT_CHECKED lat_status lat_channel_wait(lat_channel *channel, size_t *bytes);

/** The same, if that needs no waiting; `*done` tells. */
LAT_API LAT_CHECKED lat_status lat_channel_test(lat_channel *channel, bool *done, size_t *bytes);

/** One wait that is made of polls, of any channels. Start it as {0}; the members are private. */
typedef struct {
  unsigned long polls;
  double since, mark;
} lat_polling;

/** lat_channel_test as a step of a wait, for threads that must release a lock between the steps.
 *  The wait then reports a stall, and counts in the statistics. */
LAT_API LAT_CHECKED lat_status lat_channel_poll(lat_channel *channel, lat_polling *polling,
                                                bool *done, size_t *bytes);

/** Instead of lat_channel_wait: a request that ends the message, to wait for beside others. */
LAT_API LAT_CHECKED lat_status lat_channel_request(lat_channel *channel, lat_request **request);

#endif
