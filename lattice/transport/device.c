#include "lattice/transport/device.h"

#include "lattice/transport/mpi.h"

/* No other message to this rank itself uses this communicator, so any tag serves. */
static lat_status post(lat_buffer *buffer, lat_mpi_action action, MPI_Request *request) {
  const lat_grid *grid = buffer->grid;
  lat_mpi_message message = {
      buffer->data, buffer->capacity, MPI_BYTE, grid->rank, 0, grid->comms[LAT_COMM_EXCHANGE]};
  if (!lat_buffer_is_contiguous(buffer)) LAT_TRY(lat_buffer_type(buffer, &message.type));
  return lat_mpi_post(&message, action, request);
}

lat_status lat_copy_by_mpi(lat_buffer *to, lat_buffer *from) {
  MPI_Request requests[2] = {MPI_REQUEST_NULL, MPI_REQUEST_NULL};
  LAT_TRY(post(to, LAT_MPI_RECEIVE, &requests[0]));
  lat_status status = post(from, LAT_MPI_SEND, &requests[1]);
  if (status != LAT_OK) MPI_Cancel(&requests[0]);
  for (int i = 0; i < 2; i++)
    lat_keep_failure(&status, LAT_MPI(MPI_Wait(&requests[i], MPI_STATUS_IGNORE)));
  return status;
}

/* `host` is NULL if it is a peer's buffer that cannot be mapped. */
static void copy(lat_payload *payload, const char *host, bool to_host) {
  lat_buffer *device = (lat_buffer *)payload, slot;
  if (!payload->bytes) return;
  lat_buffer_init(&slot, device->grid, host, payload->bytes);
  if (!host || lat_copy_by_mpi(to_host ? &slot : device, to_host ? device : &slot) != LAT_OK)
    *device->sent_bytes = LAT_UNREACHED_BYTES;
}

static void pack(lat_payload *payload, size_t piece, char *slot) {
  (void)piece;
  copy(payload, slot, true);
}

static void unpack(lat_payload *payload, size_t piece, const char *slot) {
  (void)piece;
  copy(payload, slot, false);
}

static void copy_directly(lat_payload *payload, const lat_ref peers[], bool pushes) {
  copy(payload, lat_arena_at(&((lat_buffer *)payload)->grid->arena, *peers), pushes);
}

const lat_copier lat_device_copier = {pack, unpack, copy_directly};
