/* Starting handles, and waiting for them. */
#include "handle.h"
#include "timer.h"

#include <sched.h>

enum { BATCH_LENGTH = 32, POLLS_BEFORE_YIELDING = 100 };

/* Copies the message's first `bytes` to its staging buffer if it is a send, and else from there. */
static void stage(QMP_msghandle_t message, size_t bytes) {
  lat_grid *grid = message->stages_device ? message->comm->message_grid : NULL;
  if (grid) lat_qmp_lock(message->comm);
  lat_qmp_copy(message->msgmem, message->staging, bytes, message->sends, grid);
  if (grid) lat_qmp_unlock(message->comm);
}

static void start(QMP_msghandle_t message) {
  QMP_msgmem_t msgmem = message->msgmem;
  LAT_QMP_REQUIRE(message->channel, "the handle's communicator has been freed");
  LAT_QMP_REQUIRE(!message->in_flight, "the handle is in flight: wait before starting it again");
  LAT_QMP_REQUIRE(msgmem->base || !msgmem->bytes, "the handle's address is NULL");
  if (message->staging && message->sends) stage(message, msgmem->bytes);
  lat_qmp_lock(message->comm);
  LAT_QMP_CHECK(lat_channel_start(message->channel));
  lat_qmp_unlock(message->comm);
  message->in_flight = true;
}

QMP_status_t QMP_start(QMP_msghandle_t handle) {
  LAT_QMP_TIMED;
  for (int i = 0; i < lat_qmp_checked_handle(handle)->count; i++) start(handle->messages[i]);
  return QMP_SUCCESS;
}

QMP_status_t QMP_clear_to_send(QMP_msghandle_t handle, QMP_clear_to_send_t state) {
  (void)state;
  lat_qmp_checked_handle(handle);
  return QMP_SUCCESS;
}

static void end(QMP_msghandle_t message, size_t received_bytes) {
  if (message->staging && !message->sends) stage(message, received_bytes);
  message->in_flight = false;
}

/* `polling` is NULL unless the test is a step of a wait. */
static bool test(QMP_msghandle_t message, lat_polling *polling, const char *call) {
  if (!message->in_flight) return true;
  bool done = false;
  size_t bytes = 0;
  lat_qmp_lock(message->comm);
  message->comm->message_call = call;
  LAT_QMP_CHECK(polling ? lat_channel_poll(message->channel, polling, &done, &bytes)
                        : lat_channel_test(message->channel, &done, &bytes));
  lat_qmp_unlock(message->comm);
  if (done) end(message, bytes);
  return done;
}

static bool test_all(QMP_msghandle_t handle, lat_polling *polling, const char *call) {
  bool done = true;
  for (int i = 0; i < handle->count; i++) done &= test(handle->messages[i], polling, call);
  return done;
}

QMP_bool_t QMP_is_complete(QMP_msghandle_t handle) {
  LAT_QMP_TIMED;
  return test_all(lat_qmp_checked_handle(handle), NULL, __func__);
}

/* A blocking wait would hold the mutex, and the message may depend on another thread's. */
static void poll_until_complete(QMP_msghandle_t handle, lat_polling *polling, const char *call) {
  for (unsigned long polls = 0; !test_all(handle, polling, call); polls++)
    if (polls >= POLLS_BEFORE_YIELDING) sched_yield();
}

/* Messages that are waited for together, so that each moves as soon as its peer is ready. */
typedef struct {
  size_t count;
  QMP_msghandle_t messages[BATCH_LENGTH];
  lat_request *requests[BATCH_LENGTH];
} batch;

static void finish(batch *awaited) {
  lat_message_info infos[BATCH_LENGTH];
  LAT_QMP_CHECK(lat_wait_all(awaited->requests, awaited->count, infos));
  for (size_t i = 0; i < awaited->count; i++) end(awaited->messages[i], infos[i].count);
  awaited->count = 0;
}

static void add(batch *awaited, QMP_msghandle_t message, const char *call) {
  message->comm->message_call = call;
  message->in_flight = false; /* in case the caller lists it twice */
  awaited->messages[awaited->count] = message;
  LAT_QMP_CHECK(lat_channel_request(message->channel, &awaited->requests[awaited->count]));
  if (++awaited->count == BATCH_LENGTH) finish(awaited);
}

static QMP_status_t wait_all(QMP_msghandle_t handles[], int count, const char *call) {
  lat_polling polling = {0};
  batch awaited;
  awaited.count = 0;
  for (int i = 0; i < count; i++)
    for (int j = 0; j < lat_qmp_checked_handle(handles[i])->count; j++) {
      QMP_msghandle_t message = handles[i]->messages[j];
      if (!message->in_flight) continue;
      if (message->comm->threaded)
        poll_until_complete(handles[i], &polling, call);
      else
        add(&awaited, message, call);
    }
  if (awaited.count) finish(&awaited);
  return QMP_SUCCESS;
}

QMP_status_t QMP_wait_all(QMP_msghandle_t handles[], int count) {
  LAT_QMP_TIMED;
  return wait_all(handles, count, __func__);
}

QMP_status_t lat_qmp_wait(QMP_msghandle_t handle, const char *call) {
  LAT_QMP_TIMED;
  /* A multiple is never in flight: only its messages are. */
  if (!lat_qmp_checked_handle(handle)->in_flight || handle->comm->threaded)
    return wait_all(&handle, 1, call);
  handle->comm->message_call = call;
  size_t bytes = 0;
  LAT_QMP_CHECK(lat_channel_wait(handle->channel, &bytes));
  end(handle, bytes);
  return QMP_SUCCESS;
}

QMP_status_t QMP_wait(QMP_msghandle_t handle) { return lat_qmp_wait(handle, __func__); }
