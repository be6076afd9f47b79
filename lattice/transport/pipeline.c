/* A large message that is packed whole leaves the cache before it is unpacked. So if both ends of a
 * duplex will wait until the round is done, they exchange it in pieces instead. They swap slots
 * after each piece. The count of pieces is odd, so the slots end up as after one whole message. */
#include "lattice/transport/duplex.h"

static const lat_duplex_half *piece_half(const lat_duplex *duplex, bool outgoing) {
  return outgoing == (duplex->piece % 2 == 0) ? &duplex->out : &duplex->in;
}

static lat_signal *piece_signal(const lat_duplex *duplex, const lat_duplex_half *half) {
  return (lat_signal *)((char *)lat_duplex_slot(duplex, half) + half->offset - LAT_LINE);
}

static uint64_t piece_serial(const lat_duplex *duplex) {
  return duplex->round << 32 | duplex->piece; /* rounds may differ in their counts of pieces */
}

static void send_piece(lat_duplex *duplex, size_t piece) {
  lat_payload *payload = duplex->out.message.payload;
  duplex->piece = piece;
  const lat_duplex_half *half = piece_half(duplex, true);
  payload->copier->pack(payload, piece, lat_duplex_data(duplex, half));
  lat_signal_set(piece_signal(duplex, half), piece_serial(duplex));
}

bool lat_advance_pipeline(lat_duplex *duplex) {
  lat_payload *incoming = duplex->in.message.payload;
  duplex->out.message.protocol = LAT_PIPELINE;
  if (duplex->piece == LAT_WHOLE) send_piece(duplex, 0);
  for (;; send_piece(duplex, duplex->piece + 1)) {
    const lat_duplex_half *half = piece_half(duplex, false);
    if (lat_signal_get(piece_signal(duplex, half)) != piece_serial(duplex)) return false;
    incoming->copier->unpack(incoming, duplex->piece, lat_duplex_data(duplex, half));
    if (duplex->piece + 1 == lat_payload_of(&duplex->out)->pieces) return true;
  }
}
