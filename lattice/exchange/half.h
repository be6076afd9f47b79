/* A tagged send or receive as users see it: with its size checked and, where the grid is
 * watched, with its checksum and its events. An exchange is two halves, a persistent channel one.
 */
#ifndef LAT_HALF_H
#define LAT_HALF_H

#include "lattice/request/request.h"
#include "lattice/transport/tagged.h"

typedef struct {
  lat_operation operation;
  bool accepts_shorter;
  bool ended;
  int64_t checksum; /* the sender's. It goes by MPI beside the message, under the same tag */
  MPI_Request checksum_request;
} lat_half;

static inline bool lat_is_watched(const lat_grid *grid) { return grid->observer.watching; }

/* The parts of the calls below that are off the usual path. */
lat_status lat_half_watch_start(lat_half *half, bool sends);
bool lat_half_watch_end(lat_half *half, bool sends);
lat_status lat_size_mismatch(size_t bytes, size_t sent_bytes, int source, int tag);

/** For a request's `give_up`. */
void lat_half_give_up(lat_half *receive);

/** The operation is set as tagged.h says. A failure is kept for lat_half_advance to find, since
 *  another half of the request may by then be under way. */
static inline void lat_half_start(lat_half *half, bool sends, lat_request *request) {
  half->ended = false;
  if (lat_is_watched(request->grid))
    lat_keep_failure(&request->status, lat_half_watch_start(half, sends));
  (sends ? lat_start_send : lat_start_receive)(&half->operation);
}

/** Never waits. Notes in the request what it still waits for, or else how the half has ended. */
static inline bool lat_half_advance(lat_half *half, bool sends, lat_request *request) {
  lat_operation *operation = &half->operation;
  if (half->ended) return true;
  if (operation->stage != LAT_DONE || operation->tuner)
    (sends ? lat_advance_send : lat_advance_receive)(operation);
  if (operation->stage != LAT_DONE) {
    request->awaited = operation->peer;
    request->polls_mpi |= operation->stage == LAT_WITH_MPI;
    return false;
  }
  if (!sends && operation->peer != MPI_PROC_NULL && operation->status == LAT_OK) {
    size_t sent = operation->sent_bytes, capacity = operation->buffer.capacity;
    if (half->accepts_shorter ? sent > capacity : sent != capacity)
      operation->status = lat_size_mismatch(capacity, sent, operation->peer, operation->tag);
    request->info =
        (lat_message_info){operation->peer, operation->tag, lat_min_size(sent, capacity)};
  }
  if (lat_is_watched(request->grid) && !lat_half_watch_end(half, sends)) return false;
  lat_keep_failure(&request->status, operation->status);
  return half->ended = true;
}

#endif
