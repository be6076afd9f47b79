/* Tagged sends and receives through MPI, on the user's own buffers. */
#include "lattice/transport/endpoints.h"

#include <stdlib.h>

static bool is_packed_here(const lat_operation *operation) {
  return !lat_buffer_is_contiguous(&operation->buffer) && !operation->mpi_packs;
}

static lat_status describe_strided(lat_operation *operation, lat_mpi_message *message) {
  lat_buffer *buffer = &operation->buffer;
  if (!operation->mpi_packs && !buffer->packed) buffer->packed = malloc(buffer->capacity);
  operation->mpi_packs |= !buffer->packed;
  if (operation->mpi_packs) return lat_buffer_type(buffer, &message->type);
  message->data = buffer->packed;
  return LAT_OK;
}

static inline lat_status describe(lat_operation *operation, size_t bytes,
                                  lat_mpi_message *message) {
  const lat_buffer *buffer = &operation->buffer;
  *message = lat_mpi_message_of(operation);
  message->bytes = bytes;
  if (operation->scratch) message->data = operation->scratch;
  bool is_plain = lat_buffer_is_contiguous(buffer) || !bytes || operation->scratch;
  return is_plain ? LAT_OK : describe_strided(operation, message);
}

static inline lat_status post_send(lat_operation *send, size_t bytes, bool fits) {
  lat_mpi_message message;
  LAT_TRY(describe(send, bytes, &message));
  if (is_packed_here(send) && bytes) lat_buffer_gather(&send->buffer, message.data);
  if (!fits || send->mpi_packs) LAT_TRY(lat_mpi_guard(send->buffer.grid, &message, &send->guard));
  return lat_mpi_post(&message, send->synchronous ? LAT_MPI_SYNCHRONOUS_SEND : LAT_MPI_SEND,
                      &send->mpi);
}

void lat_send_by_mpi(lat_operation *send, size_t bytes, bool fits) {
  send->guard = NULL;
  send->status = post_send(send, bytes, fits || send->fits);
  send->stage = send->status == LAT_OK ? LAT_WITH_MPI : LAT_DONE;
  if (send->status == LAT_OK)
    lat_count_sent(send->buffer.grid, LAT_BY_MPI, bytes);
  else
    lat_guard_release(send->guard);
}

bool lat_test_mpi_send(lat_operation *send) {
  if (!lat_mpi_is_done(&send->mpi, &send->status)) return false;
  lat_guard_release(send->guard);
  return true;
}

void lat_receive_by_mpi(lat_operation *receive) {
  lat_mpi_message message;
  receive->status = describe(
      receive, receive->scratch ? receive->sent_bytes : receive->buffer.capacity, &message);
  if (receive->status == LAT_OK)
    receive->status = lat_mpi_post(&message, LAT_MPI_RECEIVE, &receive->mpi);
  receive->stage = receive->status == LAT_OK ? LAT_WITH_MPI : LAT_DONE;
  if (receive->status != LAT_OK) free(receive->scratch);
}

bool lat_test_mpi_receive(lat_operation *receive) {
  MPI_Status status;
  int done = 0, code = MPI_Test(&receive->mpi, &done, &status);
  if (code == MPI_SUCCESS && !done) return false;
  receive->status = lat_mpi_received(code, &status, &receive->sent_bytes);
  if (code == MPI_SUCCESS && is_packed_here(receive) && !receive->scratch) {
    receive->buffer.payload.bytes = receive->sent_bytes;
    lat_unpack(&receive->buffer.payload, receive->buffer.packed);
  }
  return true;
}
