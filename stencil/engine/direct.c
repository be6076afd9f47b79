/* Direct copies, where trials show them to pay. Between cores that share a cache they
 * are twice as fast as staging, and between others they can be three times slower. */
#include "stencil/engine/steps.h"

#include <string.h>

void lat_direct_write_note(lat_plan *plan, lat_message *message) {
  memcpy(lat_link_outbox(plan->links, message->end), plan->note,
         2 * (size_t)plan->field_count * sizeof(lat_ref));
  message->take_at = 0;
}

bool lat_direct_offer(lat_plan *plan, lat_message *message) {
  if (!message->may_push || !plan->note[0]) return false;
  lat_link_offer(plan->links, message->end, message->out[LAT_FORWARD].bytes);
  message->sending = LAT_OFFERED;
  plan->negotiating++;
  return true;
}

/* Points `peer_arrays` at the `from` (0) or `to` (1) half of the peer's note, if they are shared.
 */
static bool find_peer_arrays(lat_plan *plan, const lat_message *message, ptrdiff_t half) {
  const lat_ref *refs =
      (const lat_ref *)lat_link_inbox(plan->links, message->end) + half * plan->field_count;
  for (int field = 0; refs[0] && field < plan->field_count; field++)
    plan->peer_arrays[field] = lat_arena_at(&plan->grid->arena, refs[field]);
  return refs[0] != 0;
}

static void push(lat_plan *plan, lat_message *message) {
  lat_link_note(plan->links, message->end, LAT_LINK_WAITED, 0);
  lat_run_copies(&message->push, plan->peer_arrays, plan->from, plan->options);
  lat_link_delivered(plan->links, message->end, message->out[LAT_FORWARD].bytes);
  lat_link_note(plan->links, message->end, LAT_LINK_COPIED, 0);
}

lat_status lat_direct_advance(lat_plan *plan, lat_message *message) {
  size_t bytes = message->out[LAT_FORWARD].bytes;
  lat_offer_fate fate = lat_link_follow_offer(plan->links, message->end, bytes);
  if (fate == LAT_OFFER_OPEN) return LAT_OK;
  plan->negotiating--;
  if (fate == LAT_OFFER_OURS) {
    if (!find_peer_arrays(plan, message, 1)) return lat_message_send(plan, message);
    push(plan, message);
  }
  message->sending = LAT_SENT;
  lat_link_note(plan->links, message->end, LAT_LINK_LEFT, bytes);
  return LAT_OK;
}

bool lat_direct_take(lat_plan *plan, lat_message *message) {
  if (!lat_link_take_offer(plan->links, message->end, message->in[LAT_FORWARD].bytes,
                           &message->take_at))
    return false;
  lat_link_note(plan->links, message->end, LAT_LINK_WAITED, 0);
  find_peer_arrays(plan, message, 0);
  lat_run_copies(&message->pull, plan->to, plan->peer_arrays, plan->options);
  lat_link_taken(plan->links, message->end);
  lat_link_note(plan->links, message->end, LAT_LINK_UNPACKED, 0);
  return true;
}
