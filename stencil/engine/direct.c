/* Direct copies, and the trials that decide whether they pay. Between cores that share a cache they
 * are twice as fast as staging, and between others they can be three times slower. */
#include "stencil/engine/steps.h"

#include <math.h>
#include <string.h>

/* Both ends try the same way in the same rounds, since staging is fast only if both do it. The
 * trials come again because ranks that are not bound, and virtual cores, move. */
enum { STAGED_TRIALS = 3, DIRECT_TRIALS = 2, TRIAL_PERIOD = 256 };

/* Staging is this copy and then another by the receiver, which also has to fetch the lines. */
#define BREAK_EVEN 2.2

typedef enum { TRIES_STAGING, TRIES_DIRECT, DECIDED } phase;

static phase phase_of(const lat_plan *plan) {
  uint64_t turn = (plan->links->round - 1) % TRIAL_PERIOD;
  if (plan->grid->desc.tune == LAT_OFF || turn >= STAGED_TRIALS + DIRECT_TRIALS) return DECIDED;
  return turn < STAGED_TRIALS ? TRIES_STAGING : TRIES_DIRECT;
}

static bool prefers_direct(const lat_plan *plan, lat_trial *trial) {
  if (phase_of(plan) == TRIES_STAGING) {
    bool first = (plan->links->round - 1) % TRIAL_PERIOD == 0;
    trial->pack = first ? INFINITY : fmin(trial->pack, trial->pack_this_round);
    trial->pack_this_round = 0;
    trial->push = INFINITY;
    return false;
  }
  return phase_of(plan) == TRIES_DIRECT ||
         trial->push <= BREAK_EVEN * fmin(trial->pack, trial->pack_this_round);
}

void lat_direct_time_packing(const lat_plan *plan, lat_message *message, const lat_copies *copies,
                             char *outbox) {
  bool timed = message->may_push && phase_of(plan) == TRIES_STAGING;
  double start = timed ? lat_now() : 0;
  lat_run_copies(copies, &outbox, plan->from, plan->options);
  if (timed) message->trial.pack_this_round += lat_now() - start;
}

bool lat_direct_start(lat_plan *plan, lat_message *message) {
  memcpy(lat_link_outbox(plan->links, message->end), plan->note,
         2 * (size_t)plan->field_count * sizeof(lat_ref));
  message->take_at = 0;
  if (!message->may_push || !prefers_direct(plan, &message->trial) || !plan->note[0]) return false;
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
  bool timed = phase_of(plan) == TRIES_DIRECT;
  double start = timed ? lat_now() : 0;
  lat_link_note(plan->links, message->end, LAT_LINK_WAITED, 0);
  lat_run_copies(&message->push, plan->peer_arrays, plan->from, plan->options);
  lat_link_delivered(plan->links, message->end, message->out[LAT_FORWARD].bytes);
  lat_link_note(plan->links, message->end, LAT_LINK_COPIED, 0);
  /* The last trial counts, not the best: the first finds the lines where staging left them. */
  if (timed) message->trial.push = lat_now() - start;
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
