/* A sparse exchange: each rank sends messages ("parcels") to any ranks, and no rank knows in
 * advance who will send to it. The sends are synchronous, and a rank enters a non-blocking barrier
 * once its own have been received. So when the barrier ends, no parcel is still on its way. */
#ifndef LAT_SPARSE_H
#define LAT_SPARSE_H

#include "shm/sync/signal.h"

#include <latcomm/grid.h>

typedef struct {
  int rank; /* where it goes, or where it came from */
  size_t bytes;
  void *data;
} lat_parcel;

/** What successive exchanges share. They use `tag` and `tag + 1` in turn, because a fast rank may
 *  begin the next exchange while a slow one is still receiving in this one. */
typedef struct {
  MPI_Comm comm;
  int tag;
  uint64_t exchanges;
  lat_signal *arrivals; /* if set, a shared counter that replaces MPI's barrier */
} lat_sparse_context;

typedef struct {
  lat_grid *grid;
  const lat_sparse_context *context;
  int tag;
  MPI_Request *sends, barrier;
  size_t send_count, sends_done;
  bool in_barrier;
  lat_status status; /* the first failure so far */
} lat_sparse;

/** Collective. Whatever goes wrong, go on calling lat_sparse_next until it is false, so that the
 *  other ranks can finish; then look at `status`. The parcels' data must live until then. */
void lat_sparse_begin(lat_sparse *sparse, lat_grid *grid, lat_sparse_context *context,
                      const lat_parcel *parcels, size_t count);

/** Waits for a parcel, whose data the caller frees. False once every rank has all of its own. */
bool lat_sparse_next(lat_sparse *sparse, lat_parcel *parcel);

/** Parcels that arrived, by ascending sender, and in the order sent for one sender. */
typedef struct {
  lat_parcel *items;
  size_t count;
} lat_parcels;

/** Receives until the end. Release the parcels, even after a failure. */
lat_status lat_sparse_collect(lat_sparse *sparse, lat_parcels *received);
void lat_parcels_release(lat_parcels *parcels);

/** A whole exchange, for the library's own set-up. Collective, but the ranks do not agree on the
 *  status: one may fail while the others succeed. */
lat_status lat_sparse_exchange(lat_grid *grid, const lat_parcel *parcels, size_t count,
                               lat_parcels *received);

#endif
