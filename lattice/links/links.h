/* The inside of links, and the steps of a round, on which the public calls and the plans both
 * stand.
 *
 * A link to a node peer, or to this rank, has two slots each way, used in turn. Both ends post in
 * every round, even with no bytes. Seeing the peer's post of round n shows that it has begun round
 * n, and so is done with the slot of round n - 1: a post never waits, and nothing is acknowledged.
 */
#ifndef LAT_LINKS_H
#define LAT_LINKS_H

#include "lattice/grid/grid.h"
#include "shm/sync/handover.h"
#include "shm/sync/slot.h"

#include <latcomm/links.h>

typedef enum { LAT_ROUTE_NONE, LAT_ROUTE_SELF, LAT_ROUTE_SHARED, LAT_ROUTE_MPI } lat_route;

typedef struct {
  lat_link spec; /* its sizes are the most that a round may carry */
  lat_route route;
  lat_slot *out[2], *in[2]; /* by the round's parity; one private slot each way for MPI */
  int mpi_send_tag, mpi_recv_tag;
  MPI_Request mpi_send, mpi_recv;
  bool posted, arrived, given; /* in this round, through the public calls */
} lat_link_end;

struct lat_links {
  lat_grid *grid;
  lat_link_policy policy;
  int64_t serial;
  uint64_t round;
  bool in_flight;
  void *shared_memory, *private_memory;
  int count;
  lat_link_end ends[];
};

/** Collective, once all ranks have agreed that no round is in flight. */
void lat_links_release(lat_links *links);

static inline char *lat_link_outbox(const lat_links *links, const lat_link_end *end) {
  return lat_slot_payload(end->out[links->round % 2], end->spec.send_bytes);
}

static inline char *lat_link_inbox(const lat_links *links, const lat_link_end *end) {
  return lat_slot_payload(end->in[links->round % 2], end->spec.recv_bytes);
}

static inline lat_signal *lat_link_out_signal(const lat_links *links, const lat_link_end *end) {
  return &end->out[links->round % 2]->signal;
}

static inline lat_signal *lat_link_in_signal(const lat_links *links, const lat_link_end *end) {
  return &end->in[links->round % 2]->signal;
}

/** On the MPI route, a message may lie in the caller's arrays, where this datatype finds it. */
typedef struct {
  size_t bytes;
  MPI_Datatype type; /* from MPI_BOTTOM; MPI_DATATYPE_NULL: in the outbox or inbox */
} lat_cargo;

static inline lat_cargo lat_packed(size_t bytes) { return (lat_cargo){bytes, MPI_DATATYPE_NULL}; }

lat_status lat_link_mpi_expect(lat_links *links, lat_link_end *end, lat_cargo cargo);
lat_status lat_link_mpi_send(lat_links *links, lat_link_end *end, lat_cargo cargo);
lat_status lat_link_mpi_test(MPI_Request *request, bool *done);

static inline lat_status lat_link_expect(lat_links *links, lat_link_end *end, lat_cargo cargo) {
  return end->route == LAT_ROUTE_MPI ? lat_link_mpi_expect(links, end, cargo) : LAT_OK;
}

static inline lat_status lat_link_send(lat_links *links, lat_link_end *end, lat_cargo cargo) {
  if (end->route == LAT_ROUTE_MPI) return lat_link_mpi_send(links, end, cargo);
  lat_handover_set(lat_link_out_signal(links, end), links->round, LAT_HANDOVER_READY);
  if (end->route == LAT_ROUTE_SHARED) links->grid->traffic.shared_bytes += cargo.bytes;
  return LAT_OK;
}

typedef enum {
  LAT_ARRIVAL_NONE,
  LAT_ARRIVAL_DATA,
  LAT_ARRIVAL_OFFER /* now ours: the inbox says where to copy from; then call lat_link_taken */
} lat_arrival;

static inline lat_status lat_link_poll(lat_links *links, lat_link_end *end, lat_arrival *arrival) {
  *arrival = LAT_ARRIVAL_NONE;
  if (end->route == LAT_ROUTE_MPI) {
    bool done = false;
    LAT_TRY(lat_link_mpi_test(&end->mpi_recv, &done));
    if (done) *arrival = LAT_ARRIVAL_DATA;
    return LAT_OK;
  }
  lat_signal *signal = lat_link_in_signal(links, end);
  lat_handover state = lat_handover_get(signal, links->round);
  if (state == LAT_HANDOVER_READY) *arrival = LAT_ARRIVAL_DATA;
  if (state == LAT_HANDOVER_OFFERED &&
      lat_handover_claim(signal, links->round, LAT_HANDOVER_TAKING))
    *arrival = LAT_ARRIVAL_OFFER;
  return LAT_OK;
}

/* Offers, on the shared route only: the outbox holds a note of where the data lies. */

static inline void lat_link_offer(lat_links *links, lat_link_end *end) {
  lat_handover_set(lat_link_out_signal(links, end), links->round, LAT_HANDOVER_OFFERED);
}

static inline void lat_link_taken(lat_links *links, lat_link_end *end) {
  lat_handover_set(lat_link_in_signal(links, end), links->round, LAT_HANDOVER_TAKEN);
}

typedef enum {
  LAT_OFFER_OPEN,
  LAT_OFFER_TAKEN,
  LAT_OFFER_WITHDRAWN /* pack the data and call lat_link_send after all */
} lat_offer_fate;

/** Withdraws the offer if it stays unclaimed for about as long as packing would take. `*deadline`
 *  keeps that time between calls: start it at 0. */
lat_offer_fate lat_link_follow_offer(lat_links *links, lat_link_end *end, size_t bytes,
                                     double *deadline);

#endif
