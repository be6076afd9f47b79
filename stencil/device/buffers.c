#include "stencil/device/buffers.h"

#include <stdlib.h>

static bool is_with_mpi(const lat_message_buffer *buffer) {
  return buffer->is_left_with_mpi ||
         (buffer->user && buffer->user->has_failed && lat_mpi_holds_a_message(buffer->user));
}

static bool is_idle(const lat_message_buffer *buffer) {
  return !(buffer->user && buffer->user->in_flight) && !is_with_mpi(buffer);
}

static bool has_room(const lat_message_buffer *buffer, lat_buffer_size size) {
  return buffer->on_device && buffer->size.all >= size.all && buffer->size.staged >= size.staged;
}

static void free_memory(const lat_device *device, const lat_message_buffer *buffer) {
  lat_device_free(device, buffer->on_device);
  lat_device_free_host(device, buffer->on_host);
}

static lat_status grow(const lat_device *device, lat_message_buffer *buffer, lat_buffer_size size) {
  lat_message_buffer grown = *buffer;
  grown.on_device = grown.on_host = NULL;
  if (size.all > grown.size.all) grown.size.all = size.all;
  if (size.staged > grown.size.staged) grown.size.staged = size.staged;
  /* Zeroed, since the gaps between fields are sent too. */
  lat_status status =
      lat_device_alloc_zeroed(device, grown.size.all, "a plan's messages", &grown.on_device);
  if (status == LAT_OK) status = lat_device_alloc_host(device, grown.size.staged, &grown.on_host);
  free_memory(device, status == LAT_OK ? buffer : &grown);
  if (status == LAT_OK) *buffer = grown;
  return status;
}

/* Prefers one that has room. NULL if all are in flight. */
static lat_message_buffer *find_idle(lat_message_buffer *first, lat_buffer_size size) {
  lat_message_buffer *found = NULL;
  for (lat_message_buffer *buffer = first; buffer; buffer = buffer->next)
    if (is_idle(buffer) && (!found || has_room(buffer, size))) found = buffer;
  return found;
}

lat_status lat_find_buffer(const lat_device *device, lat_message_buffer **shared,
                           lat_buffer_size size, lat_message_buffer **buffer) {
  if (*buffer && (!shared || is_idle(*buffer))) return LAT_OK;
  lat_message_buffer *found = shared ? find_idle(*shared, size) : NULL;
  if (!found) {
    found = malloc(sizeof *found);
    if (!found) return LAT_OUT_OF_MEMORY("a plan");
    *found = (lat_message_buffer){.shared = shared, .next = shared ? *shared : NULL};
    if (shared) *shared = found;
  }
  found->plans++;
  lat_status status = has_room(found, size) ? LAT_OK : grow(device, found, size);
  lat_drop_buffer(device, status == LAT_OK ? *buffer : found, NULL);
  if (status == LAT_OK) *buffer = found;
  return status;
}

void lat_drop_buffer(const lat_device *device, lat_message_buffer *buffer, const lat_links *links) {
  if (!buffer) return;
  buffer->is_left_with_mpi = is_with_mpi(buffer);
  if (buffer->user == links) buffer->user = NULL;
  if (--buffer->plans) return;
  lat_message_buffer **link = buffer->shared;
  while (link && *link != buffer) link = &(*link)->next;
  if (link) *link = buffer->next;
  if (!buffer->is_left_with_mpi) free_memory(device, buffer);
  free(buffer);
}
