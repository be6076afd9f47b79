/* Both ends are halves of an exchange whose payload is inline, so they need little of its state. */
#include "lattice/exchange/relay.h"

#include "lattice/exchange/exchange.h"

/* Fits a record, and is never given to MPI. */
enum { RELAY_TAG = LAT_MAX_TAG + 1 };

static inline void prepare(lat_exchange *half, lat_grid *grid, size_t bytes) {
  half->request.grid = grid;
  half->request.status = LAT_OK;
  half->bytes = bytes;
  half->tag = RELAY_TAG;
}

lat_status lat_relay_up(lat_grid *grid, const void *data, size_t bytes, lat_waiter *waiter) {
  lat_mailbox *box = lat_mailbox_for(grid, grid->rank + 1);
  waiter->member = box->peer;
  /* Without this wait, a rank that runs ahead would queue copies in MPI without bound. */
  while (!lat_ring_vacancy(&box->out)) lat_relax(waiter);
  lat_ring_write_ahead(&box->out);
  lat_exchange half;
  prepare(&half, grid, bytes);
  half.send = data;
  LAT_TRY(lat_mailbox_send(box, &half));
  if (!box->overflowed) return LAT_OK;
  /* The peer takes the overflowed records first, and they may move only while we drive MPI. */
  while (!lat_ring_is_read(&box->out)) lat_relax(waiter);
  box->overflowed = false;
  return LAT_OK;
}

lat_status lat_relay_from_below(lat_grid *grid, void *data, size_t bytes, lat_waiter *waiter) {
  lat_exchange half;
  prepare(&half, grid, bytes);
  half.recv = data;
  half.source = waiter->member = grid->rank - 1;
  half.early_recv = MPI_REQUEST_NULL;
  LAT_TRY(lat_mailbox_expect(lat_mailbox_for(grid, half.source), &half));
  while (half.receiving == LAT_RECV_UNMATCHED) {
    lat_advance_unmatched(&half);
    if (half.receiving == LAT_RECV_UNMATCHED) lat_relax(waiter);
  }
  return half.request.status;
}
