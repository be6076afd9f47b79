/* A large message, packed whole, leaves the cache before it is unpacked. Where both ends are in a
 * blocking call, and so will stay until it is done, they trade it in pieces instead.
 *
 * A begin that returns to the user can only defer: it offers its arrays, so that the peer could
 * finish alone, and on coming to complete it invites the peer to a stream. */
#include "stencil/engine/steps.h"

void lat_stream_start(lat_plan *plan, lat_message *message) {
  lat_link_propose_stream(plan->links, message->end, message->out[LAT_FORWARD].bytes);
  message->sending = LAT_PROPOSED;
  plan->negotiating++;
}

bool lat_stream_defer(lat_plan *plan, lat_message *message) {
  if (!message->may_defer || !lat_note_of(plan, LAT_PRIVATE_FROM)[0]) return false;
  lat_link_offer(plan->links, message->end, message->out[LAT_FORWARD].bytes);
  message->sending = LAT_DEFERRED;
  message->give_up_at = 0;
  plan->negotiating++;
  return true;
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

static void send_first_piece(lat_plan *plan, lat_message *message) {
  message->sending = LAT_STREAMING;
  message->piece = 0;
  send_piece(plan, message);
}

static lat_status follow_proposal(lat_plan *plan, lat_message *message) {
  lat_handover answer = lat_link_peer_state(plan->links, message->end);
  if (answer == LAT_HANDOVER_NONE) return LAT_OK;
  lat_link_note(plan->links, message->end, LAT_LINK_WAITED, 0);
  if (answer == LAT_HANDOVER_STREAMING) {
    send_first_piece(plan, message);
    return LAT_OK;
  }
  plan->negotiating--;
  /* The two ends' trials may disagree. Joining the peer's way beats packing it all. */
  if (answer != LAT_HANDOVER_READY && lat_direct_offer(plan, message)) return LAT_OK;
  return lat_message_send(plan, message);
}

static lat_status follow_invitation(lat_plan *plan, lat_message *message) {
  lat_offer_fate fate = lat_link_follow_invitation(
      plan->links, message->end, message->out[LAT_FORWARD].bytes, &message->give_up_at);
  if (fate == LAT_OFFER_OPEN) return LAT_OK;
  lat_link_note(plan->links, message->end, LAT_LINK_WAITED, 0);
  if (fate == LAT_OFFER_TAKEN) {
    send_first_piece(plan, message);
    return LAT_OK;
  }
  plan->negotiating--;
  return lat_message_send(plan, message);
}

lat_status lat_stream_advance(lat_plan *plan, lat_message *message) {
  if (message->sending == LAT_DEFERRED && plan->stage != LAT_BEGINNING) {
    bool invites = plan->stage == LAT_WAITING && lat_link_invite(plan->links, message->end);
    message->sending = invites ? LAT_INVITING : LAT_OFFERED;
  }
  if (message->sending == LAT_PROPOSED) LAT_TRY(follow_proposal(plan, message));
  if (message->sending == LAT_INVITING) LAT_TRY(follow_invitation(plan, message));
  if (message->sending != LAT_STREAMING) return LAT_OK;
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
