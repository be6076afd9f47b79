#include "lattice/transport/message.h"

bool lat_has_waited(lat_message *message, double seconds) {
  double now = lat_now();
  if (message->deadline == 0) message->deadline = now + seconds;
  return now >= message->deadline;
}

void lat_push(lat_message *message, const lat_ref targets[]) {
  message->payload->copier->copy_directly(message->payload, targets, true);
  lat_set_state(message, LAT_DELIVERED);
  message->protocol = LAT_RENDEZVOUS;
}

bool lat_advance_offer(lat_message *message, lat_state state, const lat_ref targets[], char *slot) {
  message->protocol = LAT_RENDEZVOUS;
  if (state == LAT_FINISHED) return true;
  if (!lat_is_offered(state) || !(targets || slot) || !lat_claim(message, state, LAT_FILLING))
    return false;
  if (targets)
    lat_push(message, targets);
  else
    lat_send_eagerly(message, slot);
  return true;
}

bool lat_pull(lat_message *message, lat_state state, const lat_ref sources[]) {
  if (!lat_claim(message, state, LAT_PULLING)) return false;
  message->payload->copier->copy_directly(message->payload, sources, false);
  lat_set_state(message, LAT_FINISHED);
  return true;
}
