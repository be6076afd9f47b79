/* A large message that is packed whole leaves the cache before it is unpacked. Where both ends of
 * a duplex will wait until the round is done, they trade it in pieces instead. The slots change
 * hands after each piece, and an odd count of pieces leaves them as one whole message does. */
#include "lattice/transport/duplex.h"

static char *piece_data(const lat_duplex *duplex, bool outgoing) {
  return lat_duplex_data(duplex, outgoing == (duplex->piece % 2 == 0) ? &duplex->out : &duplex->in);
}

static lat_signal *signal_before(char *data) { return (lat_signal *)(data - LAT_LINE); }

static uint64_t piece_serial(const lat_duplex *duplex) {
  return duplex->round << 32 | duplex->piece; /* rounds may differ in their counts of pieces */
}

static void send_piece(lat_duplex *duplex, size_t piece) {
  lat_payload *payload = duplex->out.message.payload;
  duplex->piece = piece;
  char *data = piece_data(duplex, true);
  payload->copier->pack(payload, piece, data);
  lat_signal_set(signal_before(data), piece_serial(duplex));
}

bool lat_advance_pipeline(lat_duplex *duplex) {
  lat_payload *incoming = duplex->in.message.payload;
  duplex->out.message.protocol = LAT_PIPELINE;
  if (duplex->piece == LAT_WHOLE) send_piece(duplex, 0);
  for (;; send_piece(duplex, duplex->piece + 1)) {
    char *data = piece_data(duplex, false);
    if (lat_signal_get(signal_before(data)) != piece_serial(duplex)) return false;
    incoming->copier->unpack(incoming, duplex->piece, data);
    if (duplex->piece + 1 == lat_payload_of(&duplex->out)->pieces) return true;
  }
}
