/* Declaring, changing and freeing handles. */
#include "handle.h"

#include "timer.h"

#include <latcomm/memory.h>
#include <stdlib.h>
#include <string.h>

static QMP_msghandle_t new_handle(size_t bytes_behind) {
  QMP_msghandle_t handle = malloc(sizeof *handle + bytes_behind);
  if (!handle) return lat_qmp_fail(QMP_NOMEM_ERR);
  *handle = (struct QMP_msghandle_struct){0};
  return handle;
}

static bool is_multiple(QMP_msghandle_t handle) { return !handle->itself; }

/* A channel takes only one vector, whose blocks must not overlap. Any other shape is packed into a
 * staging buffer, which the channel then carries. */
static bool needs_staging(QMP_msgmem_t msgmem) {
  const lat_qmp_vector *first = msgmem->vectors;
  return msgmem->count > 1 ||
         (msgmem->count && first->blocks > 1 && (size_t)labs(first->stride) < first->block_bytes);
}

static void attach(QMP_msghandle_t message, QMP_comm_t comm, int node, int tag) {
  QMP_msgmem_t msgmem = message->msgmem;
  lat_channel_desc desc = {.peer = node, .tag = tag, .bytes = msgmem->bytes};
  desc.accepts_shorter = !message->sends;
  desc.fits = message->sends; /* in QMP, a message that is too long is a fatal error anyway */
  void *data = message->staging ? message->staging : lat_qmp_first_byte(msgmem);
  if (!message->staging && msgmem->count) {
    desc.bytes = msgmem->vectors[0].block_bytes;
    desc.blocks = msgmem->vectors[0].blocks;
    desc.stride = msgmem->vectors[0].stride;
  }
  lat_qmp_lock(comm);
  LAT_QMP_CHECK(message->sends
                    ? lat_channel_declare_send(comm->message_grid, data, &desc, &message->channel)
                    : lat_channel_declare_recv(comm->message_grid, data, &desc, &message->channel));
  message->comm = comm;
  LIST_INSERT_HEAD(&comm->handles, message, link);
  lat_qmp_unlock(comm);
}

void lat_qmp_detach(QMP_msghandle_t message, const char *call) {
  QMP_comm_t comm = message->comm;
  if (!comm) return;
  if (message->in_flight) lat_qmp_wait(message, call);
  lat_qmp_lock(comm);
  LAT_QMP_CHECK(lat_channel_free(&message->channel));
  LIST_REMOVE(message, link);
  message->comm = NULL;
  lat_qmp_unlock(comm);
}

static QMP_msghandle_t declare(QMP_comm_t comm, QMP_msgmem_t msgmem, bool sends, int node,
                               int tag) {
  LAT_QMP_TIMED;
  LAT_QMP_REQUIRE(node < lat_qmp_running(comm)->nodes && node >= 0,
                  "a message names node %d, but the communicator has nodes 0 to %d", node,
                  comm->nodes - 1);
  LAT_QMP_REQUIRE(msgmem, "the message's memory is NULL");
  size_t size = lat_qmp_msgmem_size(msgmem->count);
  QMP_msghandle_t message = new_handle(size);
  if (!message) return NULL;
  if (needs_staging(msgmem) && lat_alloc_local(msgmem->bytes, &message->staging) != LAT_OK) {
    free(message);
    return lat_qmp_fail(QMP_NOMEM_ERR);
  }
  message->itself = message;
  message->messages = &message->itself;
  message->count = 1;
  message->sends = sends;
  message->node = node;
  message->msgmem = memcpy(message + 1, msgmem, size);
  message->stages_device = message->staging && lat_qmp_is_on_device(msgmem);
  attach(message, comm, node, tag);
  return message;
}

static QMP_msghandle_t declare_relative(QMP_comm_t comm, QMP_msgmem_t msgmem, bool sends, int axis,
                                        int dir) {
  QMP_msghandle_t message = declare(comm, msgmem, sends, lat_qmp_neighbour(comm, axis, dir),
                                    (dir > 0) == sends ? LAT_QMP_TAG_UP : LAT_QMP_TAG_DOWN);
  if (!message) return NULL;
  message->axis = axis;
  message->dir = dir > 0 ? 1 : -1;
  return message;
}

QMP_msghandle_t QMP_comm_declare_send_to(QMP_comm_t comm, QMP_msgmem_t msgmem, int node,
                                         int priority) {
  (void)priority;
  return declare(comm, msgmem, true, node, LAT_QMP_TAG_DIRECT);
}

QMP_msghandle_t QMP_comm_declare_receive_from(QMP_comm_t comm, QMP_msgmem_t msgmem, int node,
                                              int priority) {
  (void)priority;
  return declare(comm, msgmem, false, node, LAT_QMP_TAG_DIRECT);
}

QMP_msghandle_t QMP_comm_declare_send_relative(QMP_comm_t comm, QMP_msgmem_t msgmem, int axis,
                                               int dir, int priority) {
  (void)priority;
  return declare_relative(comm, msgmem, true, axis, dir);
}

QMP_msghandle_t QMP_comm_declare_receive_relative(QMP_comm_t comm, QMP_msgmem_t msgmem, int axis,
                                                  int dir, int priority) {
  (void)priority;
  return declare_relative(comm, msgmem, false, axis, dir);
}

QMP_msghandle_t QMP_declare_send_to(QMP_msgmem_t msgmem, int node, int priority) {
  return QMP_comm_declare_send_to(QMP_comm_get_default(), msgmem, node, priority);
}

QMP_msghandle_t QMP_declare_receive_from(QMP_msgmem_t msgmem, int node, int priority) {
  return QMP_comm_declare_receive_from(QMP_comm_get_default(), msgmem, node, priority);
}

QMP_msghandle_t QMP_declare_send_relative(QMP_msgmem_t msgmem, int axis, int dir, int priority) {
  return QMP_comm_declare_send_relative(QMP_comm_get_default(), msgmem, axis, dir, priority);
}

QMP_msghandle_t QMP_declare_receive_relative(QMP_msgmem_t msgmem, int axis, int dir, int priority) {
  return QMP_comm_declare_receive_relative(QMP_comm_get_default(), msgmem, axis, dir, priority);
}

QMP_msghandle_t QMP_declare_multiple(QMP_msghandle_t handles[], int count) {
  LAT_QMP_REQUIRE(count >= 0, "a multiple cannot have %d handles", count);
  size_t total = 0;
  for (int i = 0; i < count; i++) total += (size_t)lat_qmp_checked_handle(handles[i])->count;
  QMP_msghandle_t multiple = new_handle(total * sizeof(QMP_msghandle_t));
  if (!multiple) return NULL;
  multiple->messages = (QMP_msghandle_t *)(multiple + 1);
  for (int i = 0; i < count; i++) {
    QMP_msghandle_t part = handles[i];
    LAT_QMP_REQUIRE(!part->is_member, "handle %d already belongs to a multiple", i);
    part->is_member = true;
    for (int j = 0; j < part->count; j++) multiple->messages[multiple->count++] = part->messages[j];
  }
  for (int i = 0; i < count; i++)
    if (is_multiple(handles[i])) free(handles[i]);
  return multiple;
}

QMP_msghandle_t QMP_declare_send_recv_pairs(QMP_msghandle_t handles[], int count) {
  return QMP_declare_multiple(handles, count);
}

void QMP_free_msghandle(QMP_msghandle_t handle) {
  if (!handle) return;
  LAT_QMP_TIMED;
  LAT_QMP_REQUIRE(!handle->is_member, "the handle belongs to a multiple: free only that");
  for (int i = 0; i < handle->count; i++) {
    QMP_msghandle_t message = handle->messages[i];
    lat_qmp_detach(message, __func__);
    if (message->staging) LAT_QMP_CHECK(lat_free_local(message->staging));
    if (message != handle) free(message);
  }
  free(handle);
}

static void change_base(QMP_msghandle_t message, void *base) {
  LAT_QMP_REQUIRE(!message->in_flight, "the handle is in flight, so its address cannot change");
  QMP_msgmem_t msgmem = message->msgmem;
  msgmem->base = base;
  message->stages_device = message->staging && lat_qmp_is_on_device(msgmem);
  if (message->channel && !message->staging) {
    lat_qmp_lock(message->comm);
    LAT_QMP_CHECK(lat_channel_set_data(message->channel, lat_qmp_first_byte(msgmem)));
    lat_qmp_unlock(message->comm);
  }
}

QMP_status_t QMP_change_address_multiple(QMP_msghandle_t handle, void *base[], int count) {
  LAT_QMP_REQUIRE(lat_qmp_checked_handle(handle)->count == count,
                  "the handle has %d messages, but is given %d addresses", handle->count, count);
  for (int i = 0; i < count; i++) change_base(handle->messages[i], base[i]);
  return QMP_SUCCESS;
}

QMP_status_t QMP_change_address(QMP_msghandle_t handle, void *base) {
  return QMP_change_address_multiple(handle, &base, 1);
}

/* A failure of a message ends the job, so a handle has none to report. */
QMP_status_t QMP_get_error_number(QMP_msghandle_t handle) {
  return handle ? QMP_SUCCESS : lat_qmp_last_failure();
}

const char *QMP_get_error_string(QMP_msghandle_t handle) {
  return QMP_error_string(QMP_get_error_number(handle));
}
