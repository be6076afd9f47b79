/* Running a plan. Nothing here allocates. */
#include "stencil/engine/steps.h"

#include <string.h>

void lat_plan_bind(lat_plan *plan, int field, const lat_array *to, const lat_array *from) {
  plan->to[field] = to->origin;
  plan->from[field] = from->origin;
  const lat_ref places[] = {[LAT_SHARED_FROM] = from->shared_origin,
                            [LAT_SHARED_TO] = to->shared_origin,
                            [LAT_PRIVATE_FROM] = (uintptr_t)from->origin};
  for (int row = 0; row < LAT_NOTE_ROWS; row++) lat_note_of(plan, row)[field] = places[row];
}

void lat_plan_rebound(lat_plan *plan, bool own_arrays) {
  plan->own_arrays = own_arrays;
  for (int row = 0; row < LAT_NOTE_ROWS; row++) {
    lat_ref *refs = lat_note_of(plan, row);
    for (int field = 0; field < plan->field_count; field++)
      if (!refs[field] || plan->in_place) refs[0] = 0;
  }
}

lat_status lat_plan_check_idle(const lat_plan *plan) {
  if (!plan->links->in_flight) return LAT_OK;
  return LAT_FAIL(LAT_ERR_STATE, "the %s is in flight: complete it first", plan->kind);
}

static lat_status check_in_flight(const lat_plan *plan) {
  if (plan->links->in_flight) return LAT_OK;
  return LAT_FAIL(LAT_ERR_STATE, "the %s is not in flight: begin it first", plan->kind);
}

static char *const *sources(const lat_plan *plan) {
  return plan->direction == LAT_FORWARD ? plan->from : plan->to;
}

static char *const *targets(const lat_plan *plan) {
  return plan->direction == LAT_FORWARD ? plan->to : plan->from;
}

static lat_cargo cargo_of(const lat_plan *plan, const lat_leg *leg) {
  return (lat_cargo){leg->bytes, leg->sections, leg->section_count, plan->uses_types && leg->typed};
}

lat_status lat_message_send(lat_plan *plan, lat_message *message) {
  const lat_leg *leg = &message->out[plan->direction];
  lat_cargo cargo = cargo_of(plan, leg);
  char *outbox = lat_link_outbox(plan->links, message->end) + message->note_bytes;
  if (plan->scratch) memset(outbox, 0, leg->bytes); /* the gaps between fields count in checksums */
  if (!cargo.in_place) lat_run_copies(&leg->copies, &outbox, sources(plan), plan->options);
  message->sending = message->end->route == LAT_ROUTE_MPI ? LAT_SENDING : LAT_SENT;
  plan->sending += message->sending == LAT_SENDING;
  return lat_link_send(plan->links, message->end, cargo);
}

static lat_status start_sending(lat_plan *plan, lat_message *message, bool stays) {
  if (!message->note_bytes || plan->direction != LAT_FORWARD)
    return lat_message_send(plan, message);
  lat_direct_write_note(plan, message);
  if (plan->pushes && lat_direct_offer(plan, message)) return LAT_OK;
  if (plan->pushes && !stays && lat_stream_defer(plan, message)) return LAT_OK;
  if (!stays || !message->pieces.count) return lat_message_send(plan, message);
  lat_stream_start(plan, message);
  return LAT_OK;
}

static lat_status negotiate(lat_plan *plan) {
  for (int i = 0; plan->negotiating && i < plan->message_count; i++) {
    lat_message *message = &plan->messages[i];
    if (message->sending >= LAT_PROPOSED) LAT_TRY(lat_stream_advance(plan, message));
    if (message->sending == LAT_OFFERED) LAT_TRY(lat_direct_advance(plan, message));
  }
  return LAT_OK;
}

static void copy_locally(lat_plan *plan) {
  lat_peer_stats *stats = &plan->links->tally->peers[plan->message_count];
  lat_run_copies(&plan->local[plan->direction], targets(plan), sources(plan), plan->options);
  stats->rounds++;
  stats->sent_bytes += plan->local_bytes[plan->direction];
  lat_link_note(plan->links, NULL, LAT_LINK_COPIED, 0);
}

static bool sends_in_place(lat_plan *plan, lat_trial_kind kind) {
  if (!plan->has_choice[kind] || plan->direction != LAT_FORWARD) return false;
  return plan->grid->desc.tune == LAT_OFF || !lat_trial_packs(&plan->trials[kind], lat_now);
}

lat_status lat_plan_begin(lat_plan *plan, lat_direction direction, lat_op op, bool stays) {
  lat_links_start_round(plan->links);
  lat_link_note(plan->links, NULL, LAT_LINK_RESUMED, 0);
  plan->links->reversed = direction == LAT_REVERSE;
  plan->stage = LAT_BEGINNING;
  plan->direction = direction;
  plan->options.op = op;
  plan->receiving = plan->message_count;
  plan->checks_sources = plan->scratch != NULL;
  plan->pushes = sends_in_place(plan, LAT_TRIAL_OF_DIRECT_COPIES);
  plan->uses_types = sends_in_place(plan, LAT_TRIAL_OF_DATATYPES) && plan->own_arrays;
  lat_message *const end = plan->messages + plan->message_count;
  for (lat_message *message = plan->messages; message < end; message++) {
    lat_cargo cargo = cargo_of(plan, &message->in[direction]);
    message->receiving = true;
    message->unpacks = !cargo.in_place;
    LAT_TRY(lat_link_expect(plan->links, message->end, cargo));
  }
  for (lat_message *message = plan->messages; message < end; message++)
    LAT_TRY(start_sending(plan, message, stays));
  plan->echoing = direction == LAT_FORWARD && plan->late_echoes.count;
  if (plan->local_bytes[direction]) copy_locally(plan);
  for (lat_message *message = plan->messages;
       plan->scratch && direction == LAT_FORWARD && message < end; message++)
    lat_run_copies(&message->poison, plan->to, plan->from, plan->options);
  return negotiate(plan); /* with peers that began first, and may be waiting */
}

static lat_status advance_receive(lat_plan *plan, lat_message *message) {
  const lat_leg *leg = &message->in[plan->direction];
  lat_handover state = LAT_HANDOVER_NONE;
  LAT_TRY(lat_link_poll(plan->links, message->end, &state));
  if (state != LAT_HANDOVER_READY && state != LAT_HANDOVER_DELIVERED &&
      !(state == LAT_HANDOVER_OFFERED && lat_direct_take(plan, message)))
    return LAT_OK;
  lat_link_note(plan->links, message->end, LAT_LINK_ARRIVED, leg->bytes);
  if (state == LAT_HANDOVER_READY && message->unpacks) {
    char *inbox = lat_link_inbox(plan->links, message->end) + message->note_bytes;
    lat_run_copies(&leg->copies, targets(plan), &inbox, plan->options);
    lat_link_note(plan->links, message->end, LAT_LINK_UNPACKED, 0);
  }
  message->receiving = false;
  plan->receiving--;
  return LAT_OK;
}

static lat_status advance_sends(lat_plan *plan) {
  lat_message *const end = plan->messages + plan->message_count;
  for (lat_message *message = plan->messages; plan->sending && message < end; message++) {
    bool done = false;
    if (message->sending == LAT_SENDING) LAT_TRY(lat_link_mpi_test(&message->end->mpi_send, &done));
    if (!done) continue;
    message->sending = LAT_SENT;
    plan->sending--;
    lat_link_note(plan->links, message->end, LAT_LINK_LEFT, message->out[plan->direction].bytes);
  }
  return LAT_OK;
}

static void echo_late(lat_plan *plan) {
  lat_run_copies(&plan->late_echoes, plan->to, plan->to, plan->options);
  lat_link_note(plan->links, NULL, LAT_LINK_UNPACKED, 0);
  plan->echoing = false;
}

static bool is_done(const lat_plan *plan) {
  return !(plan->receiving | plan->sending | plan->negotiating);
}

static lat_status advance(lat_plan *plan, bool *polled_mpi) {
  lat_message *const end = plan->messages + plan->message_count;
  *polled_mpi = false;
  LAT_TRY(negotiate(plan));
  for (lat_message *message = plan->messages; plan->receiving && message < end; message++) {
    if (!message->receiving) continue;
    LAT_TRY(advance_receive(plan, message));
    *polled_mpi |= message->receiving && message->end->route == LAT_ROUTE_MPI;
    /* Sums repeat only if their terms come in one order. */
    if (message->receiving && plan->direction == LAT_REVERSE) break;
  }
  if (plan->echoing && !plan->receiving) echo_late(plan);
  if (plan->receiving || !plan->sending) return LAT_OK; /* polling for those advances sends too */
  *polled_mpi = true;
  return advance_sends(plan);
}

/* Packs again what was sent, to see that it is still the same. */
static void check_sources(lat_plan *plan) {
  plan->checks_sources = false;
  for (lat_message *message = plan->messages; message < plan->messages + plan->message_count;
       message++) {
    const lat_leg *leg = &message->out[plan->direction];
    memset(plan->scratch, 0, leg->bytes);
    lat_run_copies(&leg->copies, &plan->scratch, sources(plan), plan->options);
    if (!lat_link_sent_this(plan->links, message->end, plan->scratch, leg->bytes))
      lat_link_fault(plan->links, message->end, "a site that is sent to", "was changed in flight");
  }
}

lat_status lat_plan_test(lat_plan *plan, bool *done) {
  bool polled_mpi = false;
  LAT_TRY(check_in_flight(plan));
  if (plan->checks_sources && plan->in_place) check_sources(plan); /* before they are replaced */
  lat_link_note(plan->links, NULL, LAT_LINK_RESUMED, 0);
  plan->stage = LAT_TESTING;
  LAT_TRY(advance(plan, &polled_mpi));
  *done = is_done(plan);
  if (!*done && !polled_mpi) lat_grid_progress(plan->grid);
  return LAT_OK;
}

static void describe(const lat_waiter *waiter, char *text, size_t size) {
  const lat_plan *plan = waiter->subject;
  size_t used = 0;
  for (const lat_message *message = plan->messages; message < plan->messages + plan->message_count;
       message++) {
    if (!message->receiving && message->sending == LAT_SENT) continue;
    if (used) used += (size_t)snprintf(text + used, size - used, " and ");
    lat_describe_link(plan->links, message->end, text + used, size - used);
    used = strlen(text);
    if (size - used < 128) break;
  }
}

lat_status lat_plan_complete(lat_plan *plan) {
  LAT_TRY(check_in_flight(plan));
  if (plan->checks_sources) check_sources(plan);
  lat_link_note(plan->links, NULL, LAT_LINK_RESUMED, 0);
  /* Now, while the peers' messages are still on their way. */
  if (plan->sending) LAT_TRY(advance_sends(plan));
  plan->stage = LAT_WAITING;
  if (plan->shares) lat_settle();
  for (lat_waiter waiter = {.pace = &plan->grid->pace, .describe = describe, .subject = plan};;) {
    bool polled_mpi = false;
    LAT_TRY(advance(plan, &polled_mpi));
    if (is_done(plan)) break;
    lat_grid_relax(&waiter, polled_mpi);
  }
  plan->links->in_flight = false;
  return plan->links->fault;
}
