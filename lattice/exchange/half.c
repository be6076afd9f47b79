#include "lattice/exchange/half.h"
#include "lattice/observe/observe.h"
#include "lattice/observe/trace.h"

#include <stdio.h>
#include <stdlib.h>

lat_status lat_size_mismatch(size_t bytes, size_t sent_bytes, int source, int tag) {
  if (sent_bytes == LAT_UNREACHED_BYTES)
    return LAT_FAIL(LAT_ERR_MEMORY,
                    "the message from rank %d with tag %d is lost: one of the two processes can no "
                    "longer reach the other's memory from lat_alloc_local, or MPI failed to copy "
                    "a device's buffer",
                    source, tag);
  char sent[24] = "more";
  if (sent_bytes != LAT_TOO_MANY_BYTES) snprintf(sent, sizeof sent, "%zu", sent_bytes);
  return LAT_FAIL(LAT_ERR_MISMATCH, "bytes is %zu, but rank %d sent %s with tag %d", bytes, source,
                  sent, tag);
}

void lat_half_give_up(lat_half *receive) {
  if (receive->operation.stage != LAT_QUEUED) return;
  lat_cancel_from_self(&receive->operation);
  receive->operation.status = lat_nothing_sent_to_self(receive->operation.tag);
}

static void trace(const lat_half *half, lat_trace_event event, size_t bytes) {
  const lat_operation *operation = &half->operation;
  lat_trace *log = operation->buffer.grid->observer.trace;
  if (log)
    lat_trace_message(log, event, LAT_TRACE_EXCHANGES, half, operation->peer, operation->tag,
                      bytes);
}

static int64_t checksum_on_host(const lat_buffer *buffer, size_t bytes) {
  int64_t checksum = 0;
  for (size_t done = 0, run = 0; done < bytes; done += run) {
    const char *start = lat_buffer_run(buffer, done, &run);
    checksum = lat_digest(checksum, start, lat_min_size(run, bytes - done));
  }
  return checksum;
}

/* Of the buffer's first `bytes`. */
static lat_status find_checksum(lat_buffer *buffer, size_t bytes, int64_t *checksum) {
  if (!lat_buffer_is_on_device(buffer)) {
    *checksum = checksum_on_host(buffer, bytes);
    return LAT_OK;
  }
  lat_buffer copy;
  lat_buffer_init(&copy, buffer->grid, malloc(buffer->capacity), buffer->capacity);
  if (!copy.data) return LAT_OUT_OF_MEMORY("a checksum");
  lat_status status = lat_copy_by_mpi(&copy, buffer);
  if (status == LAT_OK) *checksum = checksum_on_host(&copy, bytes);
  free(copy.data);
  return status;
}

lat_status lat_half_watch_start(lat_half *half, bool sends) {
  lat_operation *operation = &half->operation;
  const lat_grid *grid = operation->buffer.grid;
  half->checksum_request = MPI_REQUEST_NULL;
  half->operation.message.protocol = LAT_BY_MPI; /* unless a step in shared memory says otherwise */
  trace(half, sends ? LAT_TRACE_SEND : LAT_TRACE_EXPECT, operation->buffer.capacity);
  if (!grid->observer.checking || operation->peer == MPI_PROC_NULL) return LAT_OK;
  half->checksum = 0; /* one is sent even after a failure, since the receiver waits for it */
  lat_status status =
      sends ? find_checksum(&operation->buffer, operation->buffer.capacity, &half->checksum)
            : LAT_OK;
  lat_mpi_message message = {&half->checksum, sizeof half->checksum,
                             MPI_BYTE,        operation->peer,
                             operation->tag,  grid->comms[LAT_COMM_CHECKSUMS]};
  LAT_TRY(lat_mpi_post(&message, sends ? LAT_MPI_SEND : LAT_MPI_RECEIVE, &half->checksum_request));
  return status;
}

static lat_status check(lat_half *half, bool sends, size_t bytes) {
  lat_operation *operation = &half->operation;
  const lat_grid *grid = operation->buffer.grid;
  if (operation->peer == MPI_PROC_NULL) return LAT_OK;
  int64_t checksum = 0;
  LAT_TRY(find_checksum(&operation->buffer, bytes, &checksum));
  if (checksum == half->checksum) return LAT_OK;
  char direction[LAT_MAX_DIMS + 1];
  lat_direction_of(grid, operation->peer, direction);
  return LAT_FAIL(LAT_ERR_CHECK, "rank %d: the message %s rank %d (tag %d, direction %s) %s",
                  grid->rank, sends ? "to" : "from", operation->peer, operation->tag, direction,
                  sends ? "was changed in flight" : "is corrupt");
}

bool lat_half_watch_end(lat_half *half, bool sends) {
  lat_operation *operation = &half->operation;
  /* After any other failure, the checksum may never have been sent. */
  if (!sends && operation->status != LAT_OK && operation->status != LAT_ERR_MISMATCH &&
      half->checksum_request != MPI_REQUEST_NULL)
    MPI_Cancel(&half->checksum_request);
  if (!lat_mpi_is_done(&half->checksum_request, &operation->status)) return false;
  size_t bytes = operation->buffer.capacity;
  if (!sends) bytes = lat_min_size(bytes, operation->sent_bytes);
  if (operation->buffer.grid->observer.checking && operation->status == LAT_OK)
    operation->status = check(half, sends, bytes);
  trace(half, sends ? LAT_TRACE_SENT : LAT_TRACE_RECEIVED, bytes);
  lat_peer_stats *totals =
      lat_count_ending(operation->buffer.grid, operation->peer, operation->route);
  if (!totals || !sends) return true;
  totals->rounds++;
  totals->sent_bytes += bytes;
  if (operation->route == LAT_ROUTE_SHARED && operation->message.protocol == LAT_RENDEZVOUS)
    totals->direct_bytes += bytes;
  return true;
}
