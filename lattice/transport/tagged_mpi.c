/* Tagged sends and receives through MPI, on the user's own buffers. */
#include "lattice/core/truncation.h"
#include "lattice/transport/endpoints.h"

#include <stdlib.h>

static MPI_Comm comm_of(const lat_operation *operation) {
  return operation->buffer.grid->comms[operation->cell_tag ? LAT_COMM_CONTROL : LAT_COMM_EXCHANGE];
}

static int tag_of(const lat_operation *operation) {
  return operation->cell_tag ? operation->cell_tag : operation->tag;
}

static lat_status post_copy(lat_operation *send, size_t bytes) {
  lat_send_copy *copy = send->scratch = malloc(sizeof *copy + bytes);
  if (!copy) return LAT_OUT_OF_MEMORY("a message");
  lat_pack(&send->buffer.payload, copy->data);
  return lat_isend_guarded(send->buffer.grid, copy->data, bytes, send->peer, tag_of(send),
                           comm_of(send), false, &send->guard, &send->mpi);
}

/* What MPI reads or writes as plain bytes; NULL if the buffer needs its datatype. */
static char *contiguous_data(lat_operation *operation) {
  lat_buffer *buffer = &operation->buffer;
  if (lat_buffer_is_contiguous(buffer)) return buffer->data;
  if (!operation->mpi_packs && !buffer->packed) buffer->packed = malloc(buffer->capacity);
  operation->mpi_packs |= !buffer->packed;
  return operation->mpi_packs ? NULL : buffer->packed;
}

static bool is_packed_here(const lat_operation *operation) {
  return !lat_buffer_is_contiguous(&operation->buffer) && !operation->mpi_packs;
}

static lat_status post_send(lat_operation *send, size_t bytes, bool fits) {
  lat_buffer *buffer = &send->buffer;
  bool synchronous = send->synchronous;
  if (send->diverted && !send->demands) return post_copy(send, bytes);
  char *data = contiguous_data(send);
  if (is_packed_here(send)) lat_buffer_gather(buffer, data);
  if (data || !bytes)
    return lat_isend_guarded(buffer->grid, data, bytes, send->peer, tag_of(send), comm_of(send),
                             synchronous, fits && !send->mpi_packs ? NULL : &send->guard,
                             &send->mpi);
  MPI_Datatype type = MPI_DATATYPE_NULL; /* its own gaps guard it */
  LAT_TRY(lat_buffer_type(buffer, &type));
  return lat_mpi_status((synchronous ? MPI_Issend : MPI_Isend)(buffer->data, 1, type, send->peer,
                                                               tag_of(send), comm_of(send),
                                                               &send->mpi),
                        "a send");
}

void lat_send_by_mpi(lat_operation *send, size_t bytes, bool fits) {
  send->guard = NULL;
  send->scratch = NULL;
  send->status = post_send(send, bytes, fits || send->fits);
  send->stage = send->status == LAT_OK ? LAT_WITH_MPI : LAT_DONE;
  if (send->status == LAT_OK)
    lat_count_sent(send->buffer.grid, LAT_BY_MPI, bytes);
  else
    free(send->scratch);
}

void lat_free_sent_copies(lat_endpoints *all, lat_status *status) {
  for (lat_send_copy **link = &all->left_to_mpi, *copy; (copy = *link);)
    if (lat_mpi_is_done(&copy->mpi, status)) {
      *link = copy->next;
      lat_guard_release(copy->guard);
      free(copy);
    } else {
      link = &copy->next;
    }
}

static bool leave_to_mpi(lat_operation *send) {
  lat_endpoints *all = send->buffer.grid->endpoints;
  lat_send_copy *copy = send->scratch;
  if (!copy || !lat_finds_receive_deferred(send)) return false;
  lat_free_sent_copies(all, &send->status);
  copy->mpi = send->mpi;
  copy->guard = send->guard;
  copy->next = all->left_to_mpi;
  all->left_to_mpi = copy;
  return true;
}

bool lat_test_mpi_send(lat_operation *send) {
  if (!lat_mpi_is_done(&send->mpi, &send->status)) return leave_to_mpi(send);
  lat_guard_release(send->guard);
  free(send->scratch);
  return true;
}

static lat_status post_receive(lat_operation *receive) {
  lat_buffer *buffer = &receive->buffer;
  char *data = receive->scratch ? receive->scratch : contiguous_data(receive);
  size_t bytes = receive->scratch ? receive->sent_bytes : buffer->capacity;
  if (data || !bytes)
    return lat_irecv_bytes(data, bytes, receive->peer, tag_of(receive), comm_of(receive),
                           &receive->mpi);
  MPI_Datatype type = MPI_DATATYPE_NULL;
  LAT_TRY(lat_buffer_type(buffer, &type));
  return LAT_MPI(MPI_Irecv(buffer->data, 1, type, receive->peer, tag_of(receive), comm_of(receive),
                           &receive->mpi));
}

void lat_receive_by_mpi(lat_operation *receive) {
  receive->status = post_receive(receive);
  receive->stage = receive->status == LAT_OK ? LAT_WITH_MPI : LAT_DONE;
  if (receive->status != LAT_OK) free(receive->scratch);
}

void lat_cancel_mpi_receive(lat_operation *receive) {
  receive->status = LAT_MPI(MPI_Cancel(&receive->mpi));
  if (receive->status == LAT_OK)
    receive->status = LAT_MPI(MPI_Wait(&receive->mpi, MPI_STATUS_IGNORE));
}

static void conclude_receive(lat_operation *receive, size_t bytes) {
  receive->sent_bytes = bytes;
  if (!is_packed_here(receive) || receive->scratch) return;
  receive->buffer.payload.bytes = bytes;
  lat_unpack(&receive->buffer.payload, receive->buffer.packed);
}

bool lat_test_mpi_receive(lat_operation *receive) {
  int done = 0;
  MPI_Status received;
  int code = lat_test_receive(&receive->mpi, &done, &received);
  if (code == MPI_SUCCESS && done)
    conclude_receive(receive, lat_status_bytes(&received));
  else if (lat_error_is(code, MPI_ERR_TRUNCATE))
    receive->sent_bytes = LAT_TOO_MANY_BYTES;
  else
    receive->status = lat_mpi_status(code, "MPI_Test");
  return done || code != MPI_SUCCESS;
}
