/** @file
 *  Channels: persistent sends and receives between two ranks, on the program's own buffers.
 *
 *  Declare a send or a receive once, and then start it and wait for it as often as needed. A
 *  channel is in flight from its start until a wait or a test has ended the message. Every call
 *  here is local, so only the two ranks of a message take part.
 *
 *  The n-th send that a rank starts with a tag meets the n-th receive that its peer starts with
 *  that tag. Either of them may instead be the send or the receive of lat_send_to_recv_from.
 *
 *  If MPI is GPU-aware, the buffer at either end or at both may be a GPU's. Only MPI then reads or
 *  writes it. Kernels that use the buffer must have finished before the channel is started. */
#ifndef LATCOMM_CHANNEL_H
#define LATCOMM_CHANNEL_H

#include <latcomm/grid.h>
#include <latcomm/request.h>

/** One end of a message that can be repeated: a send or a receive. */
typedef struct lat_channel lat_channel;

/** The peer, the tag and the shape of a channel's buffer. The buffer is one or more equal blocks,
 *  and the message is their bytes in order. The two ends may divide it into blocks differently. */
typedef struct {
  int peer;         /**< any rank, including this one; with MPI_PROC_NULL, nothing moves */
  int tag;          /**< from 0 to LAT_MAX_TAG */
  size_t bytes;     /**< the size of each block */
  int blocks;       /**< the number of blocks; 0 means 1 */
  ptrdiff_t stride; /**< the bytes from one block's start to the next; 0 means no gaps */
  /** For a receive: accepts a message that is shorter than the buffer. Without this, such a message
   *  gives LAT_ERR_MISMATCH. */
  bool accepts_shorter;
  /** For a send: promises that the receive has room for the message, which can save a copy. */
  bool fits;
} lat_channel_desc;

/** Declares a send from `data`. The call is cheap, and sends nothing. The buffer needs to exist
 *  only while the channel is in flight. */
LAT_API LAT_CHECKED lat_status lat_channel_declare_send(lat_grid *grid, const void *data,
                                                        const lat_channel_desc *desc,
                                                        lat_channel **channel);

/** Declares a receive into `data`. The call is cheap, and receives nothing. The buffer needs to
 *  exist only while the channel is in flight. */
LAT_API LAT_CHECKED lat_status lat_channel_declare_recv(lat_grid *grid, void *data,
                                                        const lat_channel_desc *desc,
                                                        lat_channel **channel);

/** Frees the channel, and clears the handle. Returns LAT_ERR_STATE if the channel is in flight. */
LAT_API LAT_CHECKED lat_status lat_channel_free(lat_channel **channel);

/** Points the channel at another buffer of the same shape, which must be writable for a receive.
 *  Returns LAT_ERR_STATE if the channel is in flight. */
LAT_API LAT_CHECKED lat_status lat_channel_set_data(lat_channel *channel, const void *data);

/** Starts one message, and never waits for the peer. Leave the buffer alone until the message has
 *  ended. Returns LAT_ERR_STATE if the channel is already in flight. */
LAT_API LAT_CHECKED lat_status lat_channel_start(lat_channel *channel);

/** Waits until the message has ended, or returns at once if none is in flight. A send may have to
 *  wait until its receive has started. `bytes` gets the size of the last message received, and may
 *  be NULL.
 *
 *  A message that is too long gives the receiver LAT_ERR_MISMATCH. Nothing is written past the
 *  receiver's buffer, unless the message was sent with `fits` or from a GPU. */
LAT_API LAT_CHECKED lat_status lat_channel_wait(lat_channel *channel, size_t *bytes);

/** Does lat_channel_wait if that needs no waiting, and sets `*done` to whether it did. */
LAT_API LAT_CHECKED lat_status lat_channel_test(lat_channel *channel, bool *done, size_t *bytes);

/** The state of one wait that is made of calls to lat_channel_poll, on any channels. Initialise it
 *  to {0} before the wait. Its members are private. */
typedef struct {
  unsigned long polls;
  double since, mark;
} lat_polling;

/** Does lat_channel_test as one step of a longer wait, for threads that must release a lock between
 *  the steps. Unlike a loop of tests, such a wait is reported if it stalls, and its time counts in
 *  the statistics. */
LAT_API LAT_CHECKED lat_status lat_channel_poll(lat_channel *channel, lat_polling *polling,
                                                bool *done, size_t *bytes);

/** Gives a request for a channel that is in flight, so that it can be waited for together with
 *  other requests. Ending the request takes the place of lat_channel_wait. */
LAT_API LAT_CHECKED lat_status lat_channel_request(lat_channel *channel, lat_request **request);

#endif
