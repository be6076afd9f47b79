/* The steps of a round that call MPI or the clock. */
#include "lattice/core/bulk.h"
#include "lattice/links/links.h"

/* Within a node, Open MPI's cost jumps threefold as a message passes 256 bytes, and again at 4 KiB.
 * Just past either, two or three smaller ones are quicker. */
static size_t fragment_bytes(const lat_link_end *end, size_t bytes) {
#ifdef OPEN_MPI
  const size_t inline_bytes = 256, eager_bytes = 4032;
  if (end->stats->on_node && bytes <= 2 * inline_bytes) return inline_bytes;
  if (end->stats->on_node && bytes <= 3 * eager_bytes) return eager_bytes;
#endif
  (void)end;
  return bytes;
}

bool lat_link_fragments(const lat_link_end *end, size_t bytes) {
  return fragment_bytes(end, bytes) < bytes;
}

/* Plain sends, not persistent ones: Open MPI sends small messages inline only for these. */
static lat_status post(lat_links *links, lat_link_end *end, bool sends, char *data, lat_cargo cargo,
                       size_t most) {
  MPI_Comm comm = links->grid->comms[LAT_COMM_LINKS];
  lat_fragments *fragments = sends ? &end->mpi_send : &end->mpi_recv;
  int peer = end->spec.peer, tag = sends ? end->mpi_send_tag : end->mpi_recv_tag;
  fragments->count = 0;
  for (size_t done = 0, bytes = 0; done < cargo.bytes; done += bytes) {
    MPI_Request *request = &fragments->requests[fragments->count];
    const lat_section *section = cargo.section_count ? &cargo.sections[fragments->count] : NULL;
    bytes = section ? section->bytes : lat_min_size(most, cargo.bytes - done);
    if (section && cargo.in_place)
      LAT_TRY(sends ? LAT_MPI(MPI_Isend(MPI_BOTTOM, 1, section->type, peer, tag, comm, request))
                    : LAT_MPI(MPI_Irecv(MPI_BOTTOM, 1, section->type, peer, tag, comm, request)));
    else
      LAT_TRY(sends ? lat_isend_bytes(data + done, bytes, peer, tag, comm, request)
                    : lat_irecv_bytes(data + done, bytes, peer, tag, comm, request));
    fragments->count++;
  }
  return LAT_OK;
}

/* In the checking mode a message starts at the slot's digest, and is received whatever its size. */
static lat_status post_checked(lat_links *links, lat_link_end *end, bool sends, lat_slot *slot,
                               const char *last) {
  size_t bytes = (size_t)(last - (char *)&slot->digest);
  return post(links, end, sends, (char *)&slot->digest, lat_packed(bytes), bytes);
}

lat_status lat_link_mpi_expect(lat_links *links, lat_link_end *end, lat_cargo cargo) {
  char *inbox = lat_link_inbox(links, end);
  if (links->grid->observer.checking)
    return post_checked(links, end, false, end->in[0], inbox + end->spec.recv_bytes);
  return post(links, end, false, inbox, cargo, fragment_bytes(end, cargo.bytes));
}

lat_status lat_link_mpi_send(lat_links *links, lat_link_end *end, lat_cargo cargo) {
  char *outbox = lat_link_outbox(links, end);
  links->grid->traffic.mpi_bytes += cargo.bytes;
  if (links->grid->observer.checking)
    return post_checked(links, end, true, end->out[0], outbox + cargo.bytes);
  return post(links, end, true, outbox, cargo, fragment_bytes(end, cargo.bytes));
}

lat_status lat_link_mpi_test(lat_fragments *fragments, bool *done) {
  for (int flag = 1; flag && fragments->count; fragments->count -= flag)
    LAT_TRY(
        LAT_MPI(MPI_Test(&fragments->requests[fragments->count - 1], &flag, MPI_STATUS_IGNORE)));
  *done = fragments->count == 0;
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

/* One word decides for both ends: the signal of the lower rank. */
lat_offer_fate lat_link_follow_invitation(lat_links *links, lat_link_end *end, size_t bytes,
                                          double *deadline) {
  lat_signal *mine = lat_link_out_signal(links, end);
  lat_handover theirs = lat_link_peer_state(links, end);
  if (theirs == LAT_HANDOVER_NONE) return LAT_OFFER_OPEN;
  bool agreed = links->grid->rank < end->spec.peer
                    ? lat_handover_get(mine, links->round) == LAT_HANDOVER_STREAMING
                    : theirs == LAT_HANDOVER_INVITING &&
                          lat_handover_claim(lat_link_in_signal(links, end), links->round, theirs,
                                             LAT_HANDOVER_STREAMING);
  if (agreed) return LAT_OFFER_TAKEN;
  bool may_agree = (theirs == LAT_HANDOVER_OFFERED || theirs == LAT_HANDOVER_INVITING) &&
                   !lat_grace_is_over(deadline, lat_receivers_grace(bytes));
  bool ours = !may_agree &&
              lat_handover_claim(mine, links->round, LAT_HANDOVER_INVITING, LAT_HANDOVER_WITHDRAWN);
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
