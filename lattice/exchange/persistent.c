/* The channels of <latcomm/channel.h>: a half that keeps its request between messages. */
#include "lattice/exchange/half.h"
#include "lattice/observe/call.h"

#include <latcomm/channel.h>
#include <stdlib.h>

struct lat_channel {
  lat_request request;
  lat_half half;
  lat_mpi_message plain; /* all that it needs, if the request has `conclude` */
  bool sends, in_flight;
};
_Static_assert(sizeof(lat_channel) <= LAT_REQUEST_BYTES, "fits a request");

static bool advance(lat_request *request) {
  lat_channel *channel = (lat_channel *)request;
  request->polls_mpi = false;
  return channel->sends ? lat_half_advance(&channel->half, true, request)
                        : lat_half_advance(&channel->half, false, request);
}

static void conclude(lat_request *request, int code, const MPI_Status *status) {
  lat_channel *channel = (lat_channel *)request;
  request->status = channel->sends
                        ? lat_mpi_status(code, "a send")
                        : lat_mpi_received(code, status, &channel->half.operation.sent_bytes);
  if (!channel->sends && request->status == LAT_OK)
    request->status = lat_half_check_size(&channel->half, request);
}

/* Settles all that can be known before a start. Where MPI can take the buffer as it is, a start and
 * a wait are then one MPI call each. */
static void set_buffer(lat_channel *channel, const void *data) {
  lat_operation *operation = &channel->half.operation;
  lat_buffer *buffer = &operation->buffer;
  buffer->data = (char *)data;
  lat_choose_copier(operation);
  if (operation->route != LAT_ROUTE_MPI || lat_is_watched(buffer->grid) ||
      !lat_buffer_is_contiguous(buffer) ||
      (channel->sends && !operation->fits &&
       lat_needs_guard(buffer->grid, buffer->capacity, operation->peer)))
    return;
  channel->plain = lat_mpi_message_of(operation);
  channel->request.conclude = conclude;
  channel->request.polls_mpi = true;
  channel->request.awaited = operation->peer;
  channel->request.is_eager = channel->sends && lat_mpi_is_eager(buffer->grid, &channel->plain) &&
                              !lat_buffer_is_on_device(buffer);
}

static void give_up(lat_request *request) { lat_half_give_up(&((lat_channel *)request)->half); }

static lat_status retire(lat_request *request) {
  lat_status status = request->status;
  ((lat_channel *)request)->in_flight = false;
  request->buffers[0] = NULL;
  request->status = LAT_OK;
  return status;
}

static lat_status check(const lat_grid *grid, const lat_channel_desc *desc, bool sends,
                        size_t *bytes) {
  LAT_REQUIRE_SET(grid);
  LAT_REQUIRE_SET(desc);
  LAT_TRY(lat_check_peer(grid, "peer", desc->peer));
  LAT_TRY(lat_check_tag(desc->tag));
  LAT_REQUIRE(desc->blocks >= 0, "blocks is %d, but must not be negative", desc->blocks);
  LAT_REQUIRE(!sends || !desc->accepts_shorter, "accepts_shorter is set for a send");
  LAT_REQUIRE(sends || !desc->fits, "fits is set for a receive");
  size_t blocks = desc->blocks ? (size_t)desc->blocks : 1, span = 0;
  size_t step = desc->stride < 0 ? -(size_t)desc->stride : (size_t)desc->stride;
  LAT_REQUIRE(blocks == 1 || !step || step >= desc->bytes,
              "stride is %td, so blocks of %zu bytes overlap", desc->stride, desc->bytes);
  LAT_TRY(lat_multiply_sizes(step, blocks, "stride", &span));
  return lat_multiply_sizes(desc->bytes, blocks, "bytes", bytes);
}

static lat_status declare(lat_grid *grid, const void *data, const lat_channel_desc *desc,
                          bool sends, lat_channel **channel) {
  LAT_REQUIRE_SET(channel);
  *channel = NULL;
  size_t bytes = 0;
  LAT_TRY(check(grid, desc, sends, &bytes));
  lat_request *request = NULL;
  LAT_TRY(lat_request_new(grid, advance, &request));
  request->retire = retire;
  if (!sends && desc->peer == grid->rank) request->give_up = give_up;
  request->done = true;
  lat_channel *made = *channel = (lat_channel *)request;
  made->sends = sends;
  made->in_flight = false;
  made->half.accepts_shorter = desc->accepts_shorter;
  lat_operation *operation = &made->half.operation;
  lat_buffer_init(&operation->buffer, grid, data, bytes);
  if (desc->stride && desc->stride != (ptrdiff_t)desc->bytes) {
    operation->buffer.block_bytes = desc->bytes;
    operation->buffer.stride = desc->stride;
  }
  operation->peer = desc->peer;
  request->awaited_tag = operation->tag = desc->tag;
  operation->waits = false;
  operation->fits = desc->fits;
  operation->stage = LAT_DONE;
  lat_status status = lat_choose_route(operation, sends);
  if (status == LAT_OK) set_buffer(made, data);
  return status == LAT_OK ? LAT_OK : lat_first_failure(status, lat_channel_free(channel));
}

lat_status lat_channel_declare_send(lat_grid *grid, const void *data, const lat_channel_desc *desc,
                                    lat_channel **channel) {
  return declare(grid, data, desc, true, channel);
}

lat_status lat_channel_declare_recv(lat_grid *grid, void *data, const lat_channel_desc *desc,
                                    lat_channel **channel) {
  return declare(grid, data, desc, false, channel);
}

static lat_status check_idle(const lat_channel *channel) {
  LAT_REQUIRE_SET(channel);
  if (!channel->in_flight) return LAT_OK;
  return LAT_FAIL(LAT_ERR_STATE, "the channel is in flight: wait for it first");
}

lat_status lat_channel_free(lat_channel **channel) {
  if (!channel || !*channel) return LAT_OK;
  LAT_TRY(check_idle(*channel));
  lat_buffer_release(&(*channel)->half.operation.buffer);
  lat_request_free(&(lat_request *){&(*channel)->request});
  *channel = NULL;
  return LAT_OK;
}

lat_status lat_channel_set_data(lat_channel *channel, const void *data) {
  LAT_TRY(check_idle(channel));
  set_buffer(channel, data);
  return LAT_OK;
}

/* As with any other start, a failure is kept for the wait. */
static inline lat_status start_plain(lat_channel *channel) {
  lat_request *request = &channel->request;
  request->status =
      lat_mpi_post(&channel->plain, channel->sends ? LAT_MPI_SEND : LAT_MPI_RECEIVE, &request->mpi);
  request->done = request->status != LAT_OK;
  if (channel->sends && !request->done)
    lat_count_sent(request->grid, LAT_BY_MPI, channel->plain.bytes);
  return LAT_OK;
}

lat_status lat_channel_start(lat_channel *channel) {
  LAT_TRY(check_idle(channel));
  lat_operation *operation = &channel->half.operation;
  lat_buffer *buffer = &operation->buffer;
  LAT_REQUIRE(buffer->data || !buffer->capacity || operation->peer == MPI_PROC_NULL,
              "the channel's data is NULL");
  channel->in_flight = true;
  channel->request.buffers[0] = buffer->data;
  if (channel->request.conclude) return start_plain(channel);
  LAT_CALL(buffer->grid);
  buffer->payload.bytes = buffer->capacity;
  channel->request.done = false;
  lat_half_start(&channel->half, channel->sends, &channel->request);
  return LAT_OK;
}

static lat_status check_held(const lat_channel *channel) {
  LAT_REQUIRE_SET(channel);
  return lat_check_not_lent(&channel->request, "channel");
}

static lat_status end(lat_channel *channel, size_t *bytes) {
  if (bytes) *bytes = channel->request.info.count;
  return retire(&channel->request);
}

lat_status lat_channel_wait(lat_channel *channel, size_t *bytes) {
  LAT_CALL_ON(channel, channel->request.grid);
  LAT_TRY(check_held(channel));
  if (channel->in_flight && !channel->sends && channel->half.operation.stage == LAT_QUEUED)
    return lat_nothing_sent_to_self(channel->half.operation.tag);
  lat_request_finish(&channel->request);
  return end(channel, bytes);
}

lat_status lat_channel_test(lat_channel *channel, bool *done, size_t *bytes) {
  LAT_CALL_ON(channel, channel->request.grid);
  LAT_TRY(check_held(channel));
  LAT_REQUIRE_SET(done);
  *done = lat_request_test(&channel->request);
  return *done ? end(channel, bytes) : LAT_OK;
}

lat_status lat_channel_poll(lat_channel *channel, lat_polling *polling, bool *done, size_t *bytes) {
  LAT_REQUIRE_SET(channel);
  LAT_REQUIRE_SET(polling);
  lat_grid *grid = channel->request.grid;
  const lat_operation *operation = &channel->half.operation;
  if (lat_is_watched(grid)) lat_count_poll(grid, operation->peer, operation->route, polling);
  LAT_CALL(grid);
  LAT_TRY(lat_channel_test(channel, done, bytes));
  if (*done) {
    polling->mark = 0; /* the ending has counted this poll's time */
  } else if (++polling->polls % LAT_POLLS_PER_LOOK == 0) {
    lat_waiter waiter = {&grid->pace, 0, polling->since, lat_request_describe, channel, 0};
    lat_look_for_stall(&waiter);
    polling->since = waiter.since;
  }
  return LAT_OK;
}

lat_status lat_channel_request(lat_channel *channel, lat_request **request) {
  LAT_REQUIRE_SET(channel);
  return lat_request_lend(
      &channel->request,
      channel->in_flight ? check_held(channel)
                         : LAT_FAIL(LAT_ERR_STATE, "the channel is not in flight: start it first"),
      request);
}
