/* Running a plan. Nothing here allocates. */
#include "stencil/engine/plan.h"

#include <string.h>

void lat_plan_bind(lat_plan *plan, int field, const lat_array *to, const lat_array *from) {
  plan->to[field] = to->origin;
  plan->from[field] = from->origin;
  plan->shared_from[field] = from->shared_origin;
}

void lat_plan_rebound(lat_plan *plan, bool own_arrays) {
  plan->own_arrays = own_arrays;
  plan->all_shared = true;
  for (int field = 0; field < plan->field_count; field++)
    plan->all_shared &= plan->shared_from[field] != 0;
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
  char *outbox = lat_link_outbox(plan->links, message->end);
  if (cargo.type == MPI_DATATYPE_NULL)
    lat_run_copies(&leg->copies, &outbox, sources(plan), plan->options);
  message->sending = message->end->route == LAT_ROUTE_MPI ? LAT_SENDING : LAT_SENT;
  return lat_link_send(plan->links, message->end, cargo);
}

static void offer(lat_plan *plan, lat_message *message) {
  memcpy(lat_link_outbox(plan->links, message->end), plan->shared_from,
         (size_t)plan->field_count * sizeof(lat_ref));
  lat_link_offer(plan->links, message->end);
  message->sending = LAT_OFFERED;
  message->offer_deadline = 0;
}

lat_status lat_plan_begin(lat_plan *plan, lat_direction direction, lat_op op) {
  plan->links->round++;
  plan->in_flight = true;
  plan->direction = direction;
  plan->options.op = op;
  plan->receiving = plan->message_count;
  plan->sending = 0;
  lat_message *const end = plan->messages + plan->message_count;
  for (lat_message *message = plan->messages; message < end; message++) {
    lat_cargo cargo = cargo_of(plan, &message->in[direction]);
    message->receiving = true;
    message->unpacks = cargo.type == MPI_DATATYPE_NULL;
    LAT_TRY(lat_link_expect(plan->links, message->end, cargo));
  }
  for (lat_message *message = plan->messages; message < end; message++) {
    if (message->may_offer && plan->all_shared && direction == LAT_FORWARD)
      offer(plan, message);
    else
      LAT_TRY(send(plan, message));
    plan->sending += message->sending != LAT_SENT;
  }
  lat_run_copies(&plan->local[direction], targets(plan), sources(plan), plan->options);
  return LAT_OK;
}

static void pull(lat_plan *plan, lat_message *message, const char *note) {
  for (int field = 0; field < plan->field_count; field++)
    plan->peer_from[field] = lat_arena_at(&plan->grid->arena, ((const lat_ref *)note)[field]);
  lat_run_copies(&message->pull, plan->to, plan->peer_from, plan->options);
  lat_link_taken(plan->links, message->end);
}

static lat_status advance_receive(lat_plan *plan, lat_message *message) {
  lat_arrival arrival = LAT_ARRIVAL_NONE;
  LAT_TRY(lat_link_poll(plan->links, message->end, &arrival));
  if (arrival == LAT_ARRIVAL_NONE) return LAT_OK;
  char *inbox = lat_link_inbox(plan->links, message->end);
  if (arrival == LAT_ARRIVAL_OFFER)
    pull(plan, message, inbox);
  else if (message->unpacks)
    lat_run_copies(&message->in[plan->direction].copies, targets(plan), &inbox, plan->options);
  message->receiving = false;
  plan->receiving--;
  return LAT_OK;
}

static lat_status advance_send(lat_plan *plan, lat_message *message) {
  bool done = false;
  if (message->sending == LAT_SENDING) {
    LAT_TRY(lat_link_mpi_test(&message->end->mpi_send, &done));
  } else {
    lat_offer_fate fate = lat_link_follow_offer(
        plan->links, message->end, message->out[LAT_FORWARD].bytes, &message->offer_deadline);
    if (fate == LAT_OFFER_WITHDRAWN) LAT_TRY(send(plan, message));
    done = fate != LAT_OFFER_OPEN;
  }
  if (done) message->sending = LAT_SENT;
  plan->sending -= done;
  return LAT_OK;
}

/* Sends are looked at only once everything has arrived: the peers finish them meanwhile. */
static lat_status advance(lat_plan *plan, bool *polled_mpi) {
  lat_message *const end = plan->messages + plan->message_count;
  *polled_mpi = false;
  for (lat_message *message = plan->messages; plan->receiving && message < end; message++) {
    if (!message->receiving) continue;
    LAT_TRY(advance_receive(plan, message));
    *polled_mpi |= message->receiving && message->end->route == LAT_ROUTE_MPI;
    /* Sums repeat only if their terms come in one order. */
    if (message->receiving && plan->direction == LAT_REVERSE) break;
  }
  for (lat_message *message = plan->messages; !plan->receiving && plan->sending && message < end;
       message++) {
    if (message->sending != LAT_SENT) LAT_TRY(advance_send(plan, message));
    *polled_mpi |= message->sending == LAT_SENDING;
  }
  return LAT_OK;
}

lat_status lat_plan_test(lat_plan *plan, const char *name, bool *done) {
  bool polled_mpi = false;
  LAT_TRY(check_in_flight(plan, name));
  LAT_TRY(advance(plan, &polled_mpi));
  *done = !plan->receiving && !plan->sending;
  if (!*done && !polled_mpi) lat_grid_progress(plan->grid);
  return LAT_OK;
}

lat_status lat_plan_complete(lat_plan *plan, const char *name) {
  LAT_TRY(check_in_flight(plan, name));
  for (lat_waiter waiter = {.pace = &plan->grid->pace};;) {
    bool polled_mpi = false;
    LAT_TRY(advance(plan, &polled_mpi));
    if (!plan->receiving && !plan->sending) break;
    lat_grid_relax(&waiter, polled_mpi);
  }
  plan->in_flight = false;
  return LAT_OK;
}
