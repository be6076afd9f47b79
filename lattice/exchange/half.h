/* A "half" is a tagged send or receive (transport/tagged.h) with what users expect on top: a check
 * of its size and, if the grid asks for them, a checksum, statistics and trace events. An exchange
 * is two halves, and a persistent channel is one. */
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

/** Set up the operation first, as tagged.h says. A failure is not returned but kept for
 *  lat_half_advance, since the request's other half may already be in flight and has to be
 *  completed. */
static inline void lat_half_start(lat_half *half, bool sends, lat_request *request) {
  half->ended = false;
  if (lat_is_watched(request->grid))
    lat_keep_failure(&request->status, lat_half_watch_start(half, sends));
  (sends ? lat_start_send : lat_start_receive)(&half->operation);
}

/** For a receive that has arrived. Also sets the request's `info`. */
static inline lat_status lat_half_check_size(const lat_half *half, lat_request *request) {
  const lat_operation *operation = &half->operation;
  size_t sent = operation->sent_bytes, capacity = operation->buffer.capacity;
  request->info = (lat_message_info){operation->peer, operation->tag, lat_min_size(sent, capacity)};
  if (half->accepts_shorter ? sent <= capacity : sent == capacity) return LAT_OK;
  return lat_size_mismatch(capacity, sent, operation->peer, operation->tag);
}

/** Never waits. True once the half has ended, with its status in the request. Until then it records
 *  there which peer it waits for. */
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
  if (!sends && operation->peer != MPI_PROC_NULL && operation->status == LAT_OK)
    operation->status = lat_half_check_size(half, request);
  if (lat_is_watched(request->grid) && !lat_half_watch_end(half, sends)) return false;
  lat_keep_failure(&request->status, operation->status);
  return half->ended = true;
}

#endif
