/* A duplex through MPI. */
#include "lattice/transport/duplex.h"
#include "lattice/transport/overrun.h"

/* Within a node, the cost of Open MPI's ob1 jumps threefold as a message passes 256 bytes, and
 * again at 4 KiB. Just past either, two or three smaller ones are quicker. */
static size_t fragment_bytes(const lat_duplex *duplex, size_t bytes) {
  const size_t inline_bytes = 256, eager_bytes = 4032;
  if (!duplex->on_node || !duplex->grid->guards->is_ob1) return bytes;
  return bytes <= 2 * inline_bytes ? inline_bytes : bytes <= 3 * eager_bytes ? eager_bytes : bytes;
}

bool lat_duplex_fragments(const lat_duplex *duplex, size_t bytes) {
  return fragment_bytes(duplex, bytes) < bytes;
}

/* Plain sends, not persistent ones: Open MPI sends small messages inline only for these. */
static lat_status post(lat_duplex *duplex, lat_duplex_half *half, void *data,
                       lat_large_count large) {
  MPI_Comm comm = duplex->grid->comms[LAT_COMM_LINKS];
  MPI_Request *request = &half->mpi[half->mpi_pending];
  int peer = duplex->peer, tag = half->mpi_tag;
  LAT_TRY(half == &duplex->out
              ? LAT_MPI(MPI_Isend(data, large.count, large.type, peer, tag, comm, request))
              : LAT_MPI(MPI_Irecv(data, large.count, large.type, peer, tag, comm, request)));
  half->mpi_pending++;
  return LAT_OK;
}

static lat_status post_bytes(lat_duplex *duplex, lat_duplex_half *half, void *data, size_t bytes) {
  lat_large_count large;
  LAT_TRY(lat_large_count_make(bytes, &large));
  lat_status status = post(duplex, half, data, large);
  lat_large_count_release(&large);
  return status;
}

lat_status lat_duplex_post_to_mpi(lat_duplex *duplex, lat_duplex_half *half) {
  const lat_duplex_payload *payload = lat_payload_of(half);
  char *data = lat_duplex_data(duplex, half);
  size_t total = payload->base.bytes;
  bool sends = half == &duplex->out;
  half->mpi_pending = 0;
  if (sends) {
    if (!payload->by_datatypes) lat_pack(half->message.payload, data);
    lat_count_sent(duplex->grid, half->message.protocol = LAT_BY_MPI, total);
  }
  if (duplex->checked) {
    char *digest = (char *)&lat_duplex_slot(duplex, half)->digest;
    return post_bytes(duplex, half, digest,
                      (size_t)(data - digest) + (sends ? total : half->capacity));
  }
  const lat_cut *cut = &payload->cuts[duplex->cut];
  for (size_t done = 0, bytes = 0; done < total; done += bytes) {
    const lat_section *section = cut->count ? &cut->sections[half->mpi_pending] : NULL;
    bytes = section ? section->bytes : lat_min_size(fragment_bytes(duplex, total), total - done);
    LAT_TRY(section && payload->by_datatypes
                ? post(duplex, half, *section->origin, (lat_large_count){1, section->type})
                : post_bytes(duplex, half, data + done, bytes));
  }
  if (!duplex->announces_cut || sends != lat_duplex_leads(duplex)) return LAT_OK;
  duplex->announces_cut = false;
  return post_bytes(duplex, half, &duplex->next_cut, sizeof duplex->next_cut);
}

/* A receive can be taken back, but a send cannot. */
static void give_up(const lat_duplex *duplex, lat_duplex_half *half, MPI_Request *request) {
  if (half == &duplex->in) {
    MPI_Cancel(request);
    MPI_Wait(request, MPI_STATUS_IGNORE);
  } else {
    half->is_left_with_mpi = true;
    MPI_Request_free(request);
  }
}

bool lat_duplex_test_mpi(lat_duplex *duplex, lat_duplex_half *half, lat_status *status) {
  for (; half->mpi_pending; half->mpi_pending--) {
    MPI_Request *request = &half->mpi[half->mpi_pending - 1];
    if (lat_mpi_is_done(request, status)) continue;
    if (*status == LAT_OK) return false;
    give_up(duplex, half, request);
  }
  return true;
}
