/* Tagged messages from a rank to itself: one copy, made by the end that comes second. */
#include "lattice/transport/endpoints.h"

#include <stdlib.h>

static lat_endpoints *endpoints_of(const lat_operation *operation) {
  return operation->buffer.grid->endpoints;
}

static void enqueue(lat_queue *queue, lat_operation *operation) {
  operation->stage = LAT_QUEUED;
  operation->next = NULL;
  *queue->end = operation;
  queue->end = &operation->next;
}

static lat_operation *unlink_at(lat_queue *queue, lat_operation **link) {
  lat_operation *operation = *link;
  *link = operation->next;
  if (!*link) queue->end = link;
  operation->stage = LAT_DONE;
  return operation;
}

static lat_operation *dequeue(lat_queue *queue, int tag) {
  for (lat_operation **link = &queue->first; *link; link = &(*link)->next)
    if ((*link)->tag == tag) return unlink_at(queue, link);
  return NULL;
}

static lat_operation **link_to(lat_queue *queue, const lat_operation *operation) {
  lat_operation **link = &queue->first;
  while (*link != operation) link = &(*link)->next;
  return link;
}

static void copy(lat_operation *receive, lat_operation *send) {
  lat_buffer *to = &receive->buffer, *from = &send->buffer;
  size_t bytes = receive->sent_bytes = from->capacity;
  to->payload.bytes = bytes <= to->capacity ? bytes : 0;
  if (lat_buffer_is_on_device(from) || lat_buffer_is_on_device(to)) {
    if (to->payload.bytes) receive->status = lat_copy_by_mpi(to, from);
    return;
  }
  if (lat_buffer_is_contiguous(from)) {
    lat_unpack(&to->payload, from->data);
    return;
  }
  if (lat_buffer_is_contiguous(to) && to->payload.bytes) {
    lat_buffer_gather(from, to->data);
    return;
  }
  for (size_t done = 0, room = 0, run = 0; done < to->payload.bytes; done += run) {
    char *target = lat_buffer_run(to, done, &room);
    const char *source = lat_buffer_run(from, done, &run);
    memcpy(target, source, run = lat_min_size(run, room));
  }
}

void lat_send_to_self(lat_operation *send) {
  lat_operation *receive = dequeue(&endpoints_of(send)->posted, send->tag);
  if (receive)
    copy(receive, send);
  else
    enqueue(&endpoints_of(send)->unexpected, send);
}

void lat_receive_from_self(lat_operation *receive) {
  lat_operation *send = dequeue(&endpoints_of(receive)->unexpected, receive->tag);
  if (!send) {
    enqueue(&endpoints_of(receive)->posted, receive);
    return;
  }
  copy(receive, send);
  free(send->scratch);
}

void lat_cancel_from_self(lat_operation *receive) {
  lat_queue *posted = &endpoints_of(receive)->posted;
  unlink_at(posted, link_to(posted, receive));
}

/* The send cannot wait for its receive, since the waiting rank is the one that would have to start
 * it. */
void lat_detach_from_self(lat_operation *send) {
  lat_queue *unexpected = &endpoints_of(send)->unexpected;
  lat_operation **link = link_to(unexpected, send);
  lat_operation *kept = malloc(sizeof *kept + send->buffer.capacity);
  if (!kept) {
    unlink_at(unexpected, link)->status = LAT_OUT_OF_MEMORY("a message to this rank itself");
    return;
  }
  *kept = (lat_operation){.tag = send->tag, .scratch = kept, .next = send->next};
  lat_buffer_init(&kept->buffer, send->buffer.grid, kept + 1, send->buffer.capacity);
  send->buffer.sent_bytes = &kept->buffer.capacity;
  lat_pack(&send->buffer.payload, kept->buffer.data);
  *link = kept;
  if (!kept->next) unexpected->end = &kept->next;
  send->stage = LAT_DONE;
}

void lat_drop_unexpected(lat_queue *unexpected) {
  while (unexpected->first) free(unlink_at(unexpected, &unexpected->first)->scratch);
}
