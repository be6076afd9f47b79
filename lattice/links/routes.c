/* The steps of a round that call MPI or the clock. */
#include "lattice/core/bulk.h"
#include "lattice/links/links.h"

/* Plain sends, not persistent ones: Open MPI sends small messages inline only for these. */

/* In the checking mode a message starts at the slot's digest. */
static size_t bytes_with_digest(const lat_slot *slot, const char *payload, size_t bytes) {
  return (size_t)(payload - (const char *)&slot->digest) + bytes;
}

lat_status lat_link_mpi_expect(lat_links *links, lat_link_end *end, lat_cargo cargo) {
  MPI_Comm comm = links->grid->comms[LAT_COMM_LINKS];
  if (links->grid->observer.checking)
    return lat_irecv_bytes(
        &end->in[0]->digest,
        bytes_with_digest(end->in[0], lat_link_inbox(links, end), end->spec.recv_bytes),
        end->spec.peer, end->mpi_recv_tag, comm, &end->mpi_recv);
  if (!cargo.bytes) return LAT_OK;
  if (cargo.type != MPI_DATATYPE_NULL)
    return LAT_MPI(MPI_Irecv(MPI_BOTTOM, 1, cargo.type, end->spec.peer, end->mpi_recv_tag, comm,
                             &end->mpi_recv));
  return lat_irecv_bytes(lat_link_inbox(links, end), cargo.bytes, end->spec.peer, end->mpi_recv_tag,
                         comm, &end->mpi_recv);
}

lat_status lat_link_mpi_send(lat_links *links, lat_link_end *end, lat_cargo cargo) {
  MPI_Comm comm = links->grid->comms[LAT_COMM_LINKS];
  links->grid->traffic.mpi_bytes += cargo.bytes;
  if (links->grid->observer.checking)
    return lat_isend_bytes(&end->out[0]->digest,
                           bytes_with_digest(end->out[0], lat_link_outbox(links, end), cargo.bytes),
                           end->spec.peer, end->mpi_send_tag, comm, &end->mpi_send);
  if (!cargo.bytes) return LAT_OK;
  if (cargo.type != MPI_DATATYPE_NULL)
    return LAT_MPI(MPI_Isend(MPI_BOTTOM, 1, cargo.type, end->spec.peer, end->mpi_send_tag, comm,
                             &end->mpi_send));
  return lat_isend_bytes(lat_link_outbox(links, end), cargo.bytes, end->spec.peer,
                         end->mpi_send_tag, comm, &end->mpi_send);
}

lat_status lat_link_mpi_test(MPI_Request *request, bool *done) {
  int flag = 1;
  if (*request != MPI_REQUEST_NULL) LAT_TRY(LAT_MPI(MPI_Test(request, &flag, MPI_STATUS_IGNORE)));
  *done = flag;
  return LAT_OK;
}

static void count_direct(lat_links *links, lat_link_end *end, size_t bytes) {
  end->stats->direct_bytes += bytes;
  lat_count_direct(links->grid, bytes);
}

lat_offer_fate lat_link_follow_offer(lat_links *links, lat_link_end *end, size_t bytes) {
  if (lat_link_peer_state(links, end) == LAT_HANDOVER_NONE) return LAT_OFFER_OPEN;
  lat_signal *signal = lat_link_out_signal(links, end);
  lat_handover state = lat_handover_get(signal, links->round);
  /* NONE: the peer has taken it, and has already filled this slot for the next round. */
  if (state == LAT_HANDOVER_TAKEN || state == LAT_HANDOVER_NONE) {
    count_direct(links, end, bytes);
    return LAT_OFFER_TAKEN;
  }
  bool ours = state == LAT_HANDOVER_OFFERED &&
              lat_handover_claim(signal, links->round, state, LAT_HANDOVER_WITHDRAWN);
  return ours ? LAT_OFFER_OURS : LAT_OFFER_OPEN;
}

void lat_link_delivered(lat_links *links, lat_link_end *end, size_t bytes) {
  lat_handover_set(lat_link_out_signal(links, end), links->round, LAT_HANDOVER_DELIVERED);
  count_direct(links, end, bytes);
}

bool lat_link_take_offer(lat_links *links, lat_link_end *end, size_t bytes, double *deadline) {
  return lat_grace_is_over(deadline, lat_receivers_grace(bytes)) &&
         lat_handover_claim(lat_link_in_signal(links, end), links->round, LAT_HANDOVER_OFFERED,
                            LAT_HANDOVER_TAKING);
}
