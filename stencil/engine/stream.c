/* A large message, packed whole, leaves the cache before it is unpacked. Where both ends are in a
 * blocking call, and so will stay until it is done, they trade it in pieces instead. */
#include "stencil/engine/steps.h"

void lat_stream_start(lat_plan *plan, lat_message *message) {
  lat_link_propose_stream(plan->links, message->end, message->out[LAT_FORWARD].bytes);
  message->sending = LAT_PROPOSED;
  plan->negotiating++;
}

/* The signal is the last line of the note, which no payload ever covers. */
static lat_signal *signal_before(char *payload) { return (lat_signal *)(payload - LAT_LINE); }

/* The two slots are traded after each piece, as they are after each round. */
static char *payload_of(const lat_plan *plan, const lat_message *message, bool outgoing) {
  bool outbox = outgoing == (message->piece % 2 == 0);
  return (outbox ? lat_link_outbox : lat_link_inbox)(plan->links, message->end) +
         message->note_bytes;
}

static uint64_t serial_of(const lat_plan *plan, const lat_message *message) {
  return plan->links->round * message->pieces.count + message->piece;
}

static void send_piece(lat_plan *plan, lat_message *message) {
  char *outbox = payload_of(plan, message, true);
  lat_run_copies(&message->pieces.items[message->piece].out, &outbox, plan->from, plan->options);
  lat_signal_set(signal_before(outbox), serial_of(plan, message));
  lat_link_note(plan->links, message->end, LAT_LINK_COPIED, 0);
}

static void finish(lat_plan *plan, lat_message *message) {
  lat_link_streamed(plan->links, message->out[LAT_FORWARD].bytes);
  lat_link_note(plan->links, message->end, LAT_LINK_ARRIVED, message->in[LAT_FORWARD].bytes);
  lat_link_note(plan->links, message->end, LAT_LINK_LEFT, message->out[LAT_FORWARD].bytes);
  message->sending = LAT_SENT;
  message->receiving = false;
  plan->receiving--;
  plan->negotiating--;
}

lat_status lat_stream_advance(lat_plan *plan, lat_message *message) {
  if (message->sending == LAT_PROPOSED) {
    lat_handover answer = lat_link_peer_state(plan->links, message->end);
    if (answer == LAT_HANDOVER_NONE) return LAT_OK;
    lat_link_note(plan->links, message->end, LAT_LINK_WAITED, 0);
    if (answer != LAT_HANDOVER_STREAMING) {
      plan->negotiating--;
      /* The two ends' trials may disagree. Joining the peer's way beats packing it all. */
      if (answer != LAT_HANDOVER_READY && lat_direct_offer(plan, message, false)) return LAT_OK;
      return lat_message_send(plan, message);
    }
    message->sending = LAT_STREAMING;
    message->piece = 0;
    send_piece(plan, message);
  }
  for (;;) {
    char *inbox = payload_of(plan, message, false);
    if (lat_signal_get(signal_before(inbox)) != serial_of(plan, message)) return LAT_OK;
    lat_link_note(plan->links, message->end, LAT_LINK_WAITED, 0);
    lat_run_copies(&message->pieces.items[message->piece].in, plan->to, &inbox, plan->options);
    lat_link_note(plan->links, message->end, LAT_LINK_UNPACKED, 0);
    if (++message->piece == message->pieces.count) break;
    send_piece(plan, message);
  }
  finish(plan, message);
  return LAT_OK;
}
