/* A duplex through MPI. */
#include "lattice/transport/duplex.h"
#include "lattice/transport/mpi.h"

#define FEW_PIECES LAT_ROUGHLY(4.0)
#define SECONDS_FOR_A_PIECE LAT_ROUGHLY(8e-6) /* by TCP, where a call costs most */

/* For a longer message, the trips that pieces save are a small part of the time. */
enum { MOST_PIECES = 96, MOST_BYTES_IN_PIECES = 2 << 20 };

enum { MOST_ROUNDS_AHEAD = 32 };

/* For a message shorter than this, packing costs less than an MPI call for each section. */
#define LEAST_UNPACKED_BYTES LAT_ROUGHLY((size_t)256 << 10)

/* The way to use until the first trial. A message to another node goes in pieces if they are few,
 * or if the two trips that they save outweigh their calls. */
static lat_mpi_way expected_best(const lat_duplex *duplex, const lat_duplex_half *half) {
  const lat_grid *grid = duplex->grid;
  double pieces = FEW_PIECES + 2 * grid->protocols->latency / SECONDS_FOR_A_PIECE;
  if (!duplex->on_node && grid->desc.tune == LAT_ON &&
      (double)half->capacity <= pieces * (double)half->piece_bytes)
    return LAT_IN_PIECES;
  return half->capacity >= LEAST_UNPACKED_BYTES ? LAT_IN_SECTIONS : LAT_AS_ONE;
}

void lat_duplex_list_ways(const lat_duplex *duplex, lat_duplex_half *half, bool has_sections) {
  const lat_protocols *protocols = duplex->grid->protocols;
  bool has_choice = duplex->route == LAT_ROUTE_MPI && !duplex->checked && !duplex->is_for_devices;
  size_t bytes = has_choice ? half->capacity : 0, piece = protocols->piece_bytes;
  bool may_split =
      bytes > piece && bytes <= lat_min_size(MOST_PIECES * piece, MOST_BYTES_IN_PIECES);
  bool may_cut = has_sections && bytes >= 2 * LAT_LEAST_SECTION_BYTES;
  unsigned ways = (may_split ? 1 << LAT_IN_PIECES : 0) |
                  (may_cut ? 1 << LAT_IN_SECTIONS | 1 << LAT_AS_ONE_SECTION : 0);
  half->piece_bytes = may_split ? piece : 0;
  int first = protocols->first_way ? protocols->first_way : (int)expected_best(duplex, half);
  half->way = ways >> first & 1 ? (lat_mpi_way)first : LAT_AS_ONE;
  half->ways = ways && duplex->grid->desc.tune == LAT_ON ? ways | 1 << LAT_AS_ONE : 0;
}

static bool goes_in_pieces(const lat_duplex_half *half) {
  return half->way == LAT_IN_PIECES && half->piece_bytes &&
         half->message.payload->bytes > half->piece_bytes;
}

/* The MPI requests lie after the slot: enough for the pieces or sections, and one for a notice. */
size_t lat_duplex_lay_out_for_mpi(lat_duplex_half *half, size_t slot_bytes, char *memory) {
  size_t pieces = half->piece_bytes ? half->capacity / half->piece_bytes + 1 : 0;
  if (memory) {
    half->slots[0] = half->slots[1] = (lat_slot_head *)memory;
    half->slots[0]->notice.way = half->way;
    half->mpi = (MPI_Request *)(memory + slot_bytes);
  }
  return slot_bytes +
         lat_round_up((pieces + LAT_MOST_SECTIONS + 1) * sizeof(MPI_Request), LAT_LINE_PAIR);
}

static const lat_sections *sections_of(const lat_duplex_half *half) {
  static const lat_sections none;
  return half->way < LAT_IN_SECTIONS ? &none
                                     : &lat_payload_of(half)->sections[half->way - LAT_IN_SECTIONS];
}

/* If the payload is contiguous in the user's array, gives its address, since no way then needs to
 * pack it. Otherwise gives NULL. */
static char *unbroken_data(const lat_duplex_half *half) {
  const lat_sections *whole = &lat_payload_of(half)->sections[1];
  bool is_unbroken = whole->types_hold && whole->items->type == MPI_BYTE;
  return is_unbroken ? *whole->items->origin + whole->items->offset : NULL;
}

static bool is_packed(const lat_duplex_half *half) {
  return !sections_of(half)->types_hold && !unbroken_data(half);
}

static inline lat_status post(lat_duplex *duplex, lat_duplex_half *half, void *data, size_t bytes,
                              MPI_Datatype type) {
  lat_mpi_message message = {data,         bytes,         type,
                             duplex->peer, half->mpi_tag, duplex->grid->comms[LAT_COMM_LINKS]};
  LAT_TRY(lat_mpi_post(&message, half == &duplex->out ? LAT_MPI_SEND : LAT_MPI_RECEIVE,
                       &half->mpi[half->mpi_pending]));
  half->mpi_pending++;
  return LAT_OK;
}

/* Flow control. A sender of eager messages never waits for its receiver, and could flood MPI's
 * unexpected queue. So an end that has nothing to send back repeats its last notice, which the
 * sender must wait for. It does so in every round that uses pieces, and otherwise once in
 * MOST_ROUNDS_AHEAD. */
static bool paces(const lat_duplex *duplex, const lat_duplex_half *half) {
  const lat_duplex_half *other = half == &duplex->out ? &duplex->in : &duplex->out;
  size_t bytes = other->message.payload->bytes;
  return !half->message.payload->bytes && bytes &&
         (duplex->round % MOST_ROUNDS_AHEAD == 0 || goes_in_pieces(other));
}

static lat_status post_notice(lat_duplex *duplex, lat_duplex_half *half) {
  const lat_tuner *tuner = duplex->tuner; /* its count of rounds may differ from the duplex's */
  lat_notice *notice = &half->slots[0]->notice;
  bool is_due = half->ways && notice->next_round == (uint32_t)(duplex->round - 1);
  if (is_due && half == &duplex->out)
    *notice =
        (lat_notice){(uint32_t)tuner->next_way,
                     (uint32_t)(duplex->round + (uint64_t)(tuner->next_choice - tuner->round))};
  return is_due || paces(duplex, half) ? post(duplex, half, notice, sizeof *notice, MPI_BYTE)
                                       : LAT_OK;
}

lat_status lat_duplex_post_to_mpi(lat_duplex *duplex, lat_duplex_half *half) {
  char *data = unbroken_data(half);
  if (!data) data = lat_duplex_data(duplex, half);
  size_t total = half->message.payload->bytes;
  bool sends = half == &duplex->out;
  if (sends) {
    if (is_packed(half)) lat_pack(half->message.payload, data);
    lat_count_sent(duplex->grid, half->message.protocol = LAT_BY_MPI, total);
  }
  if (duplex->checked) {
    char *digest = (char *)&half->slots[0]->digest;
    size_t bytes = (size_t)(data - digest) + (sends ? total : half->capacity);
    return post(duplex, half, digest, bytes, MPI_BYTE);
  }
  if (total && !half->ways && half->way == LAT_AS_ONE)
    return post(duplex, half, data, total, MPI_BYTE);
  const lat_section *sections = sections_of(half)->items;
  size_t piece = goes_in_pieces(half) ? half->piece_bytes : total;
  for (size_t done = 0, bytes = 0; done < total; done += bytes) {
    const lat_section *section = sections ? &sections[half->mpi_pending] : NULL;
    bytes = section ? section->bytes : lat_min_size(piece, total - done);
    LAT_TRY(section && !is_packed(half)
                ? post(duplex, half, *section->origin + section->offset, bytes, section->type)
                : post(duplex, half, data + done, bytes, MPI_BYTE));
  }
  return post_notice(duplex, half);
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
  if (half == &duplex->in && *status == LAT_OK && is_packed(half))
    lat_unpack(half->message.payload, lat_duplex_data(duplex, half));
  return true;
}
