#include "lattice/transport/protocol.h"

#include <stdlib.h>

lat_status lat_protocols_init(lat_protocols *protocols) {
  static const char *const names[LAT_PROTOCOL_COUNT] = {"eager", "pipeline", "rendezvous", "mpi"};
  *protocols = (lat_protocols){.piece_bytes = 7936};
  const char *text = getenv("LATCOMM_PROTOCOL");
  if (!text || !*text) return LAT_OK;
  bool negated = strncmp(text, "no-", strlen("no-")) == 0, known = false;
  for (int i = 0; i < LAT_PROTOCOL_COUNT; i++) {
    bool named = strcmp(negated ? text + strlen("no-") : text, names[i]) == 0;
    protocols->avoided[i] = named == negated;
    known |= named;
  }
  LAT_REQUIRE(known, "LATCOMM_PROTOCOL is \"%s\", which names no protocol", text);
  return LAT_OK;
}
