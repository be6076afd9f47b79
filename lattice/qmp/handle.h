/* A handle is a list of messages, each a persistent channel. A send or a receive is the only
 * message of its own list; a multiple lists others, and has no channel. */
#ifndef LAT_QMP_HANDLE_H
#define LAT_QMP_HANDLE_H

#include "comm.h"
#include "msgmem.h"

#include <latcomm/channel.h>

struct QMP_msghandle_struct {
  QMP_msghandle_t *messages, itself;
  int count;
  bool is_member; /* of a multiple, which frees it */
  bool sends, in_flight;
  int node, axis, dir; /* dir is 0 unless it was declared relative */
  QMP_comm_t comm;     /* NULL, like the channel, once the communicator has been freed */
  lat_channel *channel;
  LIST_ENTRY(QMP_msghandle_struct) link;
  QMP_msgmem_t msgmem; /* a copy, behind the handle */
  void *staging;       /* what the channel carries, if it cannot take the message's shape */
  bool stages_device;  /* there is a staging buffer, and some of the message lies on a GPU */
};

static inline QMP_msghandle_t lat_qmp_checked_handle(QMP_msghandle_t handle) {
  LAT_QMP_REQUIRE(handle, "the message handle is NULL");
  return handle;
}

/* `call` is the QMP function that a stall report names. */

QMP_status_t lat_qmp_wait(QMP_msghandle_t handle, const char *call);

/** Waits for a send or a receive, and frees its channel. */
void lat_qmp_detach(QMP_msghandle_t message, const char *call);

#endif
