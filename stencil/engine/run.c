/* Running a plan. Nothing here allocates. */
#include "stencil/engine/plan.h"

#include <string.h>

void lat_plan_bind(lat_plan *plan, int field, const lat_array *to, const lat_array *from) {
  plan->to[field] = to->origin;
  plan->from[field] = from->origin;
  plan->note[field] = from->shared_origin;
  plan->note[plan->field_count + field] = to->shared_origin;
}

void lat_plan_rebound(lat_plan *plan, bool own_arrays) {
  plan->own_arrays = own_arrays;
  for (int half = 0; half < 2; half++) {
    lat_ref *refs = plan->note + (ptrdiff_t)half * plan->field_count;
    for (int field = 0; field < plan->field_count; field++)
      if (!refs[field] || plan->in_place) refs[0] = 0;
  }
}

lat_status lat_plan_check_idle(const lat_plan *plan, const char *name) {
  if (plan->in_flight)
    return LAT_FAIL(LAT_ERR_STATE, "the %s is in flight: complete it first", name);
  return LAT_OK;
}

static lat_status check_in_flight(const lat_plan *plan, const char *name) {
  if (!plan->in_flight)
    return LAT_FAIL(LAT_ERR_STATE, "the %s is not in flight: begin it first", name);
  return LAT_OK;
}

static char *const *sources(const lat_plan *plan) {
  return plan->direction == LAT_FORWARD ? plan->from : plan->to;
}

static char *const *targets(const lat_plan *plan) {
  return plan->direction == LAT_FORWARD ? plan->to : plan->from;
}

static lat_cargo cargo_of(const lat_plan *plan, const lat_leg *leg) {
  return (lat_cargo){leg->bytes, plan->own_arrays ? leg->type : MPI_DATATYPE_NULL};
}

static lat_status send(lat_plan *plan, lat_message *message) {
  const lat_leg *leg = &message->out[plan->direction];
  lat_cargo cargo = cargo_of(plan, leg);
  char *outbox = lat_link_outbox(plan->links, message->end) + message->note_bytes;
  if (cargo.type == MPI_DATATYPE_NULL)
    lat_run_copies(&leg->copies, &outbox, sources(plan), plan->options);
  message->sending = message->end->route == LAT_ROUTE_MPI ? LAT_SENDING : LAT_SENT;
  plan->sending += message->sending == LAT_SENDING;
  return lat_link_send(plan->links, message->end, cargo);
}

/* Points `peer_arrays` at the `from` (0) or the `to` (1) half of the peer's note, if it is shared.
 */
static bool find_peer_arrays(lat_plan *plan, const lat_message *message, ptrdiff_t half) {
  const lat_ref *refs =
      (const lat_ref *)lat_link_inbox(plan->links, message->end) + half * plan->field_count;
  for (int field = 0; refs[0] && field < plan->field_count; field++)
    plan->peer_arrays[field] = lat_arena_at(&plan->grid->arena, refs[field]);
  return refs[0] != 0;
}

static lat_status advance_offer(lat_plan *plan, lat_message *message) {
  size_t bytes = message->out[LAT_FORWARD].bytes;
  lat_offer_fate fate = lat_link_follow_offer(plan->links, message->end, bytes);
  if (fate == LAT_OFFER_OPEN) return LAT_OK;
  message->sending = LAT_SENT;
  plan->offering--;
  if (fate == LAT_OFFER_TAKEN) return LAT_OK;
  if (!find_peer_arrays(plan, message, 1)) return send(plan, message);
  lat_run_copies(&message->push, plan->peer_arrays, plan->from, plan->options);
  lat_link_delivered(plan->links, message->end, bytes);
  return LAT_OK;
}

static lat_status advance_offers(lat_plan *plan) {
  for (int i = 0; plan->offering && i < plan->message_count; i++)
    if (plan->messages[i].sending == LAT_OFFERED) LAT_TRY(advance_offer(plan, &plan->messages[i]));
  return LAT_OK;
}

static lat_status start_sending(lat_plan *plan, lat_message *message) {
  if (!message->note_bytes || plan->direction != LAT_FORWARD) return send(plan, message);
  memcpy(lat_link_outbox(plan->links, message->end), plan->note,
         2 * (size_t)plan->field_count * sizeof(lat_ref));
  if (!message->may_push || !plan->note[0]) return send(plan, message);
  lat_link_offer(plan->links, message->end);
  message->sending = LAT_OFFERED;
  plan->offering++;
  return LAT_OK;
}

lat_status lat_plan_begin(lat_plan *plan, lat_direction direction, lat_op op) {
  plan->links->round++;
  plan->in_flight = true;
  plan->direction = direction;
  plan->options.op = op;
  plan->receiving = plan->message_count;
  lat_message *const end = plan->messages + plan->message_count;
  for (lat_message *message = plan->messages; message < end; message++) {
    lat_cargo cargo = cargo_of(plan, &message->in[direction]);
    message->receiving = true;
    message->unpacks = cargo.type == MPI_DATATYPE_NULL;
    message->take_at = 0;
    LAT_TRY(lat_link_expect(plan->links, message->end, cargo));
  }
  for (lat_message *message = plan->messages; message < end; message++)
    LAT_TRY(start_sending(plan, message));
  lat_run_copies(&plan->local[direction], targets(plan), sources(plan), plan->options);
  return advance_offers(plan); /* to peers that began first, and may be waiting */
}

static bool take_offer(lat_plan *plan, lat_message *message) {
  if (!lat_link_take_offer(plan->links, message->end, message->in[LAT_FORWARD].bytes,
                           &message->take_at))
    return false;
  find_peer_arrays(plan, message, 0);
  lat_run_copies(&message->pull, plan->to, plan->peer_arrays, plan->options);
  lat_link_taken(plan->links, message->end);
  return true;
}

static lat_status advance_receive(lat_plan *plan, lat_message *message) {
  lat_handover state = LAT_HANDOVER_NONE;
  LAT_TRY(lat_link_poll(plan->links, message->end, &state));
  if (state == LAT_HANDOVER_READY) {
    char *inbox = lat_link_inbox(plan->links, message->end) + message->note_bytes;
    if (message->unpacks)
      lat_run_copies(&message->in[plan->direction].copies, targets(plan), &inbox, plan->options);
  } else if (state != LAT_HANDOVER_DELIVERED &&
             !(state == LAT_HANDOVER_OFFERED && take_offer(plan, message))) {
    return LAT_OK;
  }
  message->receiving = false;
  plan->receiving--;
  return LAT_OK;
}

static lat_status advance_send(lat_plan *plan, lat_message *message) {
  bool done = false;
  LAT_TRY(lat_link_mpi_test(&message->end->mpi_send, &done));
  if (done) message->sending = LAT_SENT;
  plan->sending -= done;
  return LAT_OK;
}

static bool is_done(const lat_plan *plan) {
  return !(plan->receiving | plan->sending | plan->offering);
}

static lat_status advance(lat_plan *plan, bool *polled_mpi) {
  lat_message *const end = plan->messages + plan->message_count;
  *polled_mpi = false;
  LAT_TRY(advance_offers(plan));
  for (lat_message *message = plan->messages; plan->receiving && message < end; message++) {
    if (!message->receiving) continue;
    LAT_TRY(advance_receive(plan, message));
    *polled_mpi |= message->receiving && message->end->route == LAT_ROUTE_MPI;
    /* Sums repeat only if their terms come in one order. */
    if (message->receiving && plan->direction == LAT_REVERSE) break;
  }
  /* Polling for receives has advanced the sends too. */
  for (lat_message *message = plan->messages; !plan->receiving && plan->sending && message < end;
       message++) {
    if (message->sending == LAT_SENDING) LAT_TRY(advance_send(plan, message));
    *polled_mpi |= message->sending == LAT_SENDING;
  }
  return LAT_OK;
}

lat_status lat_plan_test(lat_plan *plan, const char *name, bool *done) {
  bool polled_mpi = false;
  LAT_TRY(check_in_flight(plan, name));
  LAT_TRY(advance(plan, &polled_mpi));
  *done = is_done(plan);
  if (!*done && !polled_mpi) lat_grid_progress(plan->grid);
  return LAT_OK;
}

lat_status lat_plan_complete(lat_plan *plan, const char *name) {
  LAT_TRY(check_in_flight(plan, name));
  for (lat_waiter waiter = {.pace = &plan->grid->pace};;) {
    bool polled_mpi = false;
    LAT_TRY(advance(plan, &polled_mpi));
    if (is_done(plan)) break;
    lat_grid_relax(&waiter, polled_mpi);
  }
  plan->in_flight = false;
  return LAT_OK;
}
