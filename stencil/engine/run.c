/* Running a plan. Nothing here allocates. */
#include "stencil/engine/device_steps.h"

#include <string.h>

void lat_plan_bind(lat_plan *plan, int field, const lat_array *to, const lat_array *from) {
  plan->to[field] = to->origin;
  plan->from[field] = from->origin;
  plan->shared_to[field] = to->shared_origin;
  plan->shared_from[field] = from->shared_origin;
}

void lat_plan_rebound(lat_plan *plan, bool own_arrays, bool in_place) {
  plan->own_arrays = own_arrays;
  plan->in_place = in_place;
  for (int field = 0; field < plan->field_count; field++) {
    if (!plan->shared_to[field] || plan->in_place) plan->shared_to[0] = 0;
    if (!plan->shared_from[field] || plan->in_place) plan->shared_from[0] = 0;
  }
}

lat_status lat_plan_check_idle(const lat_plan *plan) {
  if (!plan->links->in_flight) return LAT_OK;
  return LAT_FAIL(LAT_ERR_STATE, "the %s is in flight: complete it first", plan->kind);
}

static lat_status check_in_flight(const lat_plan *plan) {
  if (plan->links->in_flight) return lat_check_not_lent(&plan->links->request, plan->kind);
  return LAT_FAIL(LAT_ERR_STATE, "the %s is not in flight: begin it first", plan->kind);
}

static bool is_by_mpi(const lat_plan_peer *peer) {
  return lat_link_route(peer->end) == LAT_ROUTE_MPI;
}

/* Advances either the sends through MPI or those on the node. */
static void advance_sends(lat_plan *plan, bool by_mpi) {
  int *left = by_mpi ? &plan->sending : &plan->negotiating;
  for (lat_plan_peer *peer = plan->peers; *left && peer < plan->peers + plan->peer_count; peer++)
    if (is_by_mpi(peer) == by_mpi) *left -= lat_link_advance_send(plan->links, peer->end);
}

static void copy_locally(lat_plan *plan) {
  lat_peer_stats *stats = &plan->links->statistics->peers[plan->links->count];
  if (plan->in_place) {
    lat_pooled_buffer buffer = lat_borrow_buffer(plan->detour.pool);
    lat_run_copies(&plan->detour.out, &buffer.data, plan->from, plan->options);
    lat_run_copies(&plan->detour.in, plan->to, &buffer.data, plan->options);
    lat_give_back_buffer(plan->detour.pool, buffer);
  } else {
    lat_run_copies(&plan->local[plan->direction], lat_plan_targets(plan), lat_plan_sources(plan),
                   plan->options);
  }
  stats->rounds++;
  stats->sent_bytes += plan->local_bytes[plan->direction];
  lat_link_note(plan->links, NULL, LAT_LINK_PACKED);
}

static void offer_datatypes(const lat_plan *plan, lat_pack_list *list) {
  for (int cut = 0; list->typed && cut < 2; cut++)
    list->payload.sections[cut].types_hold =
        !plan->in_place && (plan->own_arrays || !list->sections[cut].spans_arrays) &&
        (!list->sections[cut].has_gaps || lat_link_may_try_gaps(list->end));
}

/* Tells the transport which protocols can serve this round's forward messages. */
static void offer_alternatives(lat_plan *plan) {
  bool pushes = !plan->tuner.ways || lat_tuner_start_step(&plan->tuner) == LAT_COPIES_DIRECTLY;
  for (lat_plan_peer *peer = plan->peers; peer < plan->peers + plan->peer_count; peer++) {
    lat_pack_list *out = &peer->out[LAT_FORWARD], *in = &peer->in[LAT_FORWARD];
    out->payload.arrays = out->may_push && plan->shared_from[0] ? plan->shared_from : NULL;
    in->payload.arrays = plan->shared_to[0] ? plan->shared_to : NULL;
    out->payload.offers = pushes;
    offer_datatypes(plan, out);
    offer_datatypes(plan, in);
  }
}

static inline void send_and_copy(void *data) {
  lat_plan *plan = data;
  lat_links *links = plan->links;
  lat_direction direction = plan->direction;
  bool poisons = plan->scratch && direction == LAT_FORWARD && !plan->in_place;
  lat_plan_peer *const last = plan->peers + plan->peer_count;
  for (lat_plan_peer *peer = plan->peers; peer < last; peer++) {
    lat_link_begin(links, peer->end, &peer->out[direction].payload, &peer->in[direction].payload);
    if (!plan->sends_first) lat_link_receive(links, peer->end);
  }
  for (lat_plan_peer *peer = plan->peers; peer < last; peer++) {
    lat_link_send(links, peer->end, plan->waits);
    *(is_by_mpi(peer) ? &plan->sending : &plan->negotiating) += lat_link_is_sending(peer->end);
  }
  for (lat_plan_peer *peer = plan->peers; plan->sends_first && peer < last; peer++)
    lat_link_receive(links, peer->end);
  if (plan->local_bytes[direction]) copy_locally(plan);
  for (lat_plan_peer *peer = plan->peers; poisons && peer < last; peer++)
    lat_run_copies(&peer->poison, plan->to, plan->from, plan->options);
  advance_sends(plan, false); /* peers on the node that began first may be waiting for these */
}

lat_status lat_plan_begin(lat_plan *plan, lat_direction direction, lat_op op, bool waits) {
  /* If a device fails here, nothing has been sent, so no peer gets a wrong ghost. */
  if (plan->on_device) LAT_TRY(plan->device_steps->pack(plan, direction));
  LAT_TRY(lat_links_start_round(plan->links));
  plan->links->reversed = direction == LAT_REVERSE;
  plan->direction = direction;
  plan->options.mode.op = op;
  plan->waits = waits && !plan->in_place; /* in place, all packing must precede any write */
  plan->receiving = plan->peer_count;
  plan->must_check_sources = plan->scratch != NULL;
  plan->awaits_late_copies =
      plan->on_device || (direction == LAT_FORWARD && plan->late_periodic_copies.count);
  if (direction == LAT_FORWARD) offer_alternatives(plan);
  if (plan->copy_tuner.ways) lat_plan_set_copy_way(plan, lat_tuner_start_step(&plan->copy_tuner));
  if (plan->options.team && plan->begins_with_threads)
    lat_lead_threads(&plan->team, send_and_copy, plan);
  else
    send_and_copy(plan);
  return LAT_OK; /* a failure waits for the completion, since peers may be using the arrays */
}

static void run_late_copies(lat_plan *plan) {
  if (!plan->on_device)
    lat_run_copies(&plan->late_periodic_copies, plan->to, plan->to, plan->options);
  else if (plan->links->request.status == LAT_OK)
    lat_keep_failure(&plan->links->fault, plan->device_steps->unpack(plan));
  lat_link_note(plan->links, NULL, LAT_LINK_UNPACKED);
  plan->awaits_late_copies = false;
}

/* Packs again what was sent, to see that it is still the same. */
static void check_sources(lat_plan *plan) {
  plan->must_check_sources = false;
  if (plan->on_device) lat_keep_failure(&plan->links->fault, plan->device_steps->pack_again(plan));
  for (lat_plan_peer *peer = plan->peers; peer < plan->peers + plan->peer_count; peer++) {
    const lat_pack_list *out = &peer->out[plan->direction];
    if (!out->packed) {
      memset(plan->scratch, 0, out->payload.base.bytes);
      lat_run_copies(&out->copies, &plan->scratch, lat_plan_sources(plan), plan->options);
    }
    lat_link_check_sent(plan->links, peer->end, out->packed ? out->packed : plan->scratch,
                        out->payload.base.bytes);
  }
  lat_link_note(plan->links, NULL, LAT_LINK_RESUMED);
}

static bool advance(lat_request *request) {
  lat_plan *plan = ((lat_links *)request)->owner;
  if (plan->must_check_sources && plan->in_place)
    check_sources(plan); /* before they are replaced */
  request->polls_mpi = false;
  advance_sends(plan, false);
  for (lat_plan_peer *peer = plan->peers; plan->receiving && peer < plan->peers + plan->peer_count;
       peer++) {
    plan->receiving -= lat_link_advance_receive(plan->links, peer->end);
    if (!lat_link_is_receiving(peer->end)) continue;
    request->polls_mpi |= is_by_mpi(peer);
    if (plan->direction == LAT_REVERSE) break; /* a fixed order keeps the sums reproducible */
  }
  if (plan->awaits_late_copies && !plan->receiving) run_late_copies(plan);
  if (!plan->receiving && plan->sending) { /* until then, polling for arrivals advances sends too */
    request->polls_mpi = true;
    advance_sends(plan, true);
  }
  return !(plan->receiving | plan->sending | plan->negotiating);
}

static lat_status retire(lat_request *request) {
  lat_plan *plan = ((lat_links *)request)->owner;
  if (plan->must_check_sources) check_sources(plan);
  lat_status status = lat_links_end_round(plan->links);
  if (plan->completed) plan->completed(plan);
  return status;
}

void lat_plan_adopt_request(lat_plan *plan) {
  plan->links->owner = plan;
  plan->links->request.advance = advance;
  plan->links->request.retire = retire;
}

static lat_status resume(lat_plan *plan) {
  LAT_TRY(check_in_flight(plan));
  lat_link_note(plan->links, NULL, LAT_LINK_RESUMED);
  return LAT_OK;
}

lat_status lat_plan_test(lat_plan *plan, bool *done) {
  LAT_TRY(resume(plan));
  for (lat_plan_peer *peer = plan->peers; peer < plan->peers + plan->peer_count; peer++)
    peer->in[plan->direction].payload.may_be_polled_early = true;
  *done = lat_request_test(&plan->links->request);
  return plan->links->request.status;
}

static inline void finish(void *data) {
  lat_plan *plan = data;
  /* Check first, since the peers' messages are probably still on their way. */
  if (plan->must_check_sources) check_sources(plan);
  advance_sends(plan, true);
  if (plan->shares) lat_settle();
  lat_request_finish(&plan->links->request);
}

lat_status lat_plan_complete(lat_plan *plan) {
  LAT_TRY(resume(plan));
  if (plan->options.team && plan->completes_with_threads && !plan->links->request.done)
    lat_lead_threads(&plan->team, finish, plan);
  else
    finish(plan);
  return retire(&plan->links->request);
}

lat_status lat_plan_request(lat_plan *plan, lat_request **request) {
  return lat_request_lend(&plan->links->request, resume(plan), request);
}
