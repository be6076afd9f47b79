/* The buffers of a plan's messages: one on the device, and a copy on the host of what is staged.
 *
 * A transfer's messages are as large as its arrays, and a device's memory is scarce. So the large
 * transfers of a device share their buffers. One that begins while its buffer is in flight moves to
 * another, which is allocated if there is none. */
#ifndef LAT_DEVICE_BUFFERS_H
#define LAT_DEVICE_BUFFERS_H

#include "stencil/device/device.h"

typedef struct {
  size_t all, staged; /* the staged messages lie first */
} lat_buffer_size;

/** For the messages that leave, or for those that come. */
typedef struct lat_message_buffer {
  char *on_device, *on_host;
  lat_buffer_size size;
  int plans;                                 /* that point to it */
  const lat_links *user;                     /* of its last round; or NULL */
  bool is_left_with_mpi;                     /* after a failure: MPI may still read it */
  struct lat_message_buffer **shared, *next; /* the device's list that it is in, if any */
} lat_message_buffer;

/** Points `*buffer` at a buffer that has room and is not in flight. If `*buffer` is already such a
 *  one, it stays. `shared` is the device's list to choose from, or NULL for a buffer of one's own.
 *  After a failure `*buffer` is as it was. */
lat_status lat_find_buffer(const lat_device *device, lat_message_buffer **shared,
                           lat_buffer_size size, lat_message_buffer **buffer);

/** Gives up the share that a plan with these links has. `buffer` may be NULL. */
void lat_drop_buffer(const lat_device *device, lat_message_buffer *buffer, const lat_links *links);

#endif
