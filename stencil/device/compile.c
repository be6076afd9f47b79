/* Moving a plan's copies to its devices. */
#include "stencil/engine/compile.h"
#include "stencil/device/device_plan.h"

#include <stdlib.h>

typedef struct {
  lat_plan *plan;
  lat_device_half *half;
  bool sends;
} builder;

static lat_pack_list *list_of(const builder *b, lat_plan_peer *peer, lat_direction direction) {
  return &(b->sends ? peer->out : peer->in)[direction];
}

static bool is_staged(const builder *b, const lat_link_end *end) {
  return lat_link_route(end) != LAT_ROUTE_MPI ||
         !lat_mpi_takes_device(b->plan->grid, b->half->device);
}

/* With room for whatever the links can carry, so that it suits any plan that shares them. */
static lat_buffer_size needed_size(const builder *b) {
  lat_buffer_size size = {0};
  const lat_links *links = b->plan->links;
  for (const lat_link_end *end = links->ends; end < links->ends + links->count; end++) {
    size_t bytes = lat_round_up(b->sends ? end->spec.send_bytes : end->spec.recv_bytes, LAT_LINE);
    size.all += bytes;
    size.staged += is_staged(b, end) ? bytes : 0;
  }
  return size;
}

/* Places the staged messages, or the others, from `offset` on. Gives where they end. */
static size_t place_messages(const builder *b, lat_direction direction, bool staged,
                             size_t offset) {
  for (lat_plan_peer *peer = b->plan->peers; peer < b->plan->peers + b->plan->peer_count; peer++) {
    if (is_staged(b, peer->end) != staged) continue;
    lat_pack_list *list = list_of(b, peer, direction);
    list->buffer_offset = offset;
    /* MPI needs no slot, but a checked message has to follow its digest. */
    bool needs_slot = lat_link_route(peer->end) != LAT_ROUTE_MPI || b->plan->scratch;
    list->payload.base.copier = needs_slot ? &lat_staged_copier : NULL;
    offset += lat_round_up(lat_list_bytes(list), LAT_LINE);
  }
  return offset;
}

static lat_status add_messages(const builder *b, lat_direction direction, lat_draft *draft) {
  lat_plan *plan = b->plan;
  lat_place arrays = {b->sends == (direction == LAT_FORWARD) ? lat_first_from_array(plan) : 0, 0};
  for (lat_plan_peer *peer = plan->peers; peer < plan->peers + plan->peer_count; peer++) {
    const lat_pack_list *list = list_of(b, peer, direction);
    lat_place message = {lat_buffer_array(plan), list->buffer_offset};
    LAT_TRY(b->sends ? lat_draft_add(draft, &list->copies, LAT_DEPARTURES, message, arrays)
                     : lat_draft_add(draft, &list->copies, LAT_ARRIVALS, arrays, message));
  }
  return LAT_OK;
}

/* Leaves the draft empty, for the next schedule. */
static lat_status finish(const builder *b, lat_draft *draft, lat_schedule *schedule) {
  lat_status status = lat_schedule_make(b->half->device, draft, schedule);
  free(draft->items);
  *draft = (lat_draft){0};
  return status;
}

static lat_status compile_sends(const builder *b, lat_draft *draft) {
  lat_plan *plan = b->plan;
  lat_place to = {0}, from = {lat_first_from_array(plan), 0}, detour = {lat_detour_array(plan), 0};
  LAT_TRY(add_messages(b, LAT_FORWARD, draft));
  LAT_TRY(lat_draft_add(draft, &plan->local[LAT_FORWARD], LAT_ARRIVALS, to, from));
  LAT_TRY(finish(b, draft, &b->half->schedules[LAT_FORWARD]));
  LAT_TRY(add_messages(b, LAT_REVERSE, draft));
  LAT_TRY(finish(b, draft, &b->half->schedules[LAT_REVERSE]));

  plan->on_device->detour_bytes = lat_copied_bytes(&plan->detour.out);
  if (!plan->on_device->detour_bytes) return LAT_OK;
  LAT_TRY(add_messages(b, LAT_FORWARD, draft));
  LAT_TRY(lat_draft_add(draft, &plan->detour.out, LAT_DEPARTURES, detour, from));
  draft->stage++;
  LAT_TRY(lat_draft_add(draft, &plan->detour.in, LAT_ARRIVALS, to, detour));
  return finish(b, draft, &plan->on_device->in_place);
}

static void include_in_range(const struct lat_device_copy *copy, lat_summed_range *range) {
  int64_t start = copy->to_offset, end = start + (int64_t)lat_element_bytes(copy->type);
  for (int i = 0; i < copy->depth; i++)
    *(copy->loops[i].to < 0 ? &start : &end) += (copy->loops[i].count - 1) * copy->loops[i].to;
  if (range->start == range->end) *range = (lat_summed_range){start, end};
  *range = (lat_summed_range){lat_min(range->start, start), lat_max(range->end, end)};
}

/* In the host's order: the terms from this rank, and then each peer's. */
static lat_status compile_sums(const builder *b, lat_draft *draft) {
  lat_plan *plan = b->plan;
  LAT_TRY(lat_draft_add(draft, &plan->local[LAT_REVERSE], LAT_ARRIVALS,
                        (lat_place){lat_first_from_array(plan), 0}, (lat_place){0}));
  LAT_TRY(add_messages(b, LAT_REVERSE, draft));
  for (size_t i = 0; i < draft->count; i++) {
    lat_draft_copy *sum = &draft->items[i];
    include_in_range(&sum->copy, &plan->on_device->summed[sum->move->field]);
    sum->stage = i;
  }
  if (plan->field_count > 1)
    LAT_TRY(lat_schedule_make(b->half->device, draft, &plan->on_device->one_by_one));
  lat_stage_sums(draft);
  return finish(b, draft, &b->half->schedules[LAT_REVERSE]);
}

static lat_status compile_receives(const builder *b, lat_draft *draft) {
  lat_plan *plan = b->plan;
  LAT_TRY(add_messages(b, LAT_FORWARD, draft));
  LAT_TRY(finish(b, draft, &b->half->schedules[LAT_FORWARD]));
  for (lat_plan_peer *peer = plan->peers; peer < plan->peers + plan->peer_count; peer++) {
    LAT_TRY(lat_draft_add(draft, &peer->poison, LAT_ARRIVALS, (lat_place){0}, (lat_place){0}));
    peer->poison.count = 0;
  }
  LAT_TRY(finish(b, draft, &plan->on_device->poison));
  return compile_sums(b, draft);
}

static lat_status compile_half(const builder *b, const lat_plan_desc *desc,
                               const lat_device_half *sibling) {
  lat_device_half *half = b->half;
  lat_device *device = (b->sends ? desc->from : desc->to)->device;
  half->device = device;
  if (!device) return LAT_OK;
  size_t set_bytes = lat_set_length(b->plan) * sizeof(char *);
  half->sets = calloc(LAT_KNOWN_ARRAY_SETS + 1, set_bytes);
  if (!half->sets) return LAT_OUT_OF_MEMORY("a plan");
  LAT_TRY(lat_device_alloc(half->device, LAT_KNOWN_ARRAY_SETS * set_bytes, "a plan",
                           &half->sets_on_device));
  half->buffer_size = needed_size(b);
  if (!desc->is_halo && half->buffer_size.all >= LAT_LEAST_LARGE_BYTES)
    half->shared_buffers = &device->shared_buffers[b->sends];
  if (sibling) (half->buffer = sibling->buffer)->plans++;
  LAT_TRY(lat_find_buffer(device, half->shared_buffers, half->buffer_size, &half->buffer));
  for (lat_direction direction = LAT_FORWARD; direction <= LAT_REVERSE; direction++) {
    half->staged_bytes[direction] = place_messages(b, direction, true, 0);
    place_messages(b, direction, false, half->staged_bytes[direction]);
  }
  lat_draft draft = {0};
  lat_status status = b->sends ? compile_sends(b, &draft) : compile_receives(b, &draft);
  free(draft.items);
  return status;
}

lat_status lat_device_plan_compile(const lat_plan_desc *desc, lat_plan *plan) {
  lat_device_plan *made = plan->on_device =
      calloc(1, sizeof *made + (size_t)plan->field_count * sizeof *made->summed);
  if (!made) return LAT_OUT_OF_MEMORY("a plan");
  const lat_device_plan *sibling =
      desc->sibling && desc->sibling->links == plan->links ? desc->sibling->on_device : NULL;
  LAT_TRY(compile_half(&(builder){plan, &made->out, true}, desc, sibling ? &sibling->out : NULL));
  LAT_TRY(compile_half(&(builder){plan, &made->in, false}, desc, sibling ? &sibling->in : NULL));
  /* Nothing within this rank is left for the host to copy. */
  plan->local[LAT_FORWARD].count = plan->local[LAT_REVERSE].count = 0;
  plan->detour.out.count = plan->detour.in.count = 0;
  return lat_device_plan_bind(plan);
}

static void release_half(lat_device_half *half, const lat_links *links) {
  const lat_device *device = half->device;
  for (lat_direction direction = LAT_FORWARD; direction <= LAT_REVERSE; direction++)
    lat_schedule_release(device, &half->schedules[direction]);
  lat_device_free(device, half->sets_on_device);
  free(half->sets);
  lat_drop_buffer(device, half->buffer, links);
}

void lat_device_plan_release(lat_plan *plan) {
  lat_device_plan *own = plan->on_device;
  release_half(&own->out, plan->links);
  release_half(&own->in, plan->links);
  lat_schedule_release(own->out.device, &own->in_place);
  lat_device_free(own->out.device, own->detour);
  lat_schedule_release(own->in.device, &own->poison);
  lat_schedule_release(own->in.device, &own->one_by_one);
  free(own);
}
