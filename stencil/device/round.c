/* The device's part of a round. */
#include "lattice/core/large_count.h"
#include "stencil/device/device_plan.h"

/* Kernels find their arrays in a list on the device, since a plan may have any number of them. */
static lat_status bind_half(const lat_plan *plan, lat_device_half *half) {
  if (!half->device) return LAT_OK;
  size_t length = lat_set_length(plan), bytes = length * sizeof(char *);
  char **wanted = half->sets + LAT_KNOWN_ARRAY_SETS * length;
  memcpy(wanted, plan->to, (size_t)plan->field_count * sizeof(char *));
  memcpy(wanted + lat_first_from_array(plan), plan->from,
         (size_t)plan->field_count * sizeof(char *));
  wanted[lat_buffer_array(plan)] = half->buffer->on_device;
  wanted[lat_detour_array(plan)] = plan->on_device->detour;
  size_t set = 0;
  while (memcmp(half->sets + set * length, wanted, bytes) != 0) set++;
  if (set == LAT_KNOWN_ARRAY_SETS) {
    set = half->sets_made++ % LAT_KNOWN_ARRAY_SETS;
    memset(half->sets + set * length, 0, bytes); /* in case the copy fails half way */
    LAT_TRY(lat_copy_to_device(half->device, half->sets_on_device + set * length, wanted, bytes));
    memcpy(half->sets + set * length, wanted, bytes);
  }
  half->arrays = half->sets_on_device + set * length;
  return LAT_OK;
}

lat_status lat_device_plan_bind(lat_plan *plan) {
  LAT_TRY(bind_half(plan, &plan->on_device->out));
  return bind_half(plan, &plan->on_device->in);
}

static lat_status pack(const lat_device_half *out, const lat_schedule *schedule,
                       lat_direction direction) {
  if (!out->device) return LAT_OK;
  LAT_TRY(lat_schedule_run(out->device, schedule, out->arrays, LAT_SUM));
  return lat_copy_to_host(out->device, out->buffer->on_host, out->buffer->on_device,
                          out->staged_bytes[direction]);
}

static lat_status take_buffer(const lat_plan *plan, lat_device_half *half) {
  if (!half->device) return LAT_OK;
  if (half->buffer->user == plan->links) return LAT_OK;
  LAT_TRY(lat_find_buffer(half->device, half->shared_buffers, half->buffer_size, &half->buffer));
  half->buffer->user = plan->links;
  return LAT_OK;
}

/* A message that needs no slot goes through MPI from where it lies. */
static void locate_message(const lat_device_half *half, lat_direction direction,
                           lat_pack_list *list, lat_duplex_half *transport) {
  if (!half->device) return;
  bool is_staged = list->buffer_offset < half->staged_bytes[direction];
  list->packed =
      (is_staged ? half->buffer->on_host : half->buffer->on_device) + list->buffer_offset;
  if (!list->payload.base.copier) transport->borrowed = list->packed;
}

lat_status lat_device_plan_pack(lat_plan *plan, lat_direction direction) {
  lat_device_plan *own = plan->on_device;
  bool takes_detour = plan->in_place && own->detour_bytes;
  lat_link_note(plan->links, NULL, LAT_LINK_RESUMED);
  /* Most transfers never run in place, and a device's memory is scarce. */
  if (takes_detour && !own->detour)
    LAT_TRY(
        lat_device_alloc(own->out.device, own->detour_bytes, "a transfer in place", &own->detour));
  LAT_TRY(take_buffer(plan, &own->out));
  LAT_TRY(take_buffer(plan, &own->in));
  LAT_TRY(lat_device_plan_bind(plan));
  LAT_TRY(
      pack(&own->out, takes_detour ? &own->in_place : &own->out.schedules[direction], direction));
  if (direction == LAT_FORWARD && !plan->in_place)
    LAT_TRY(lat_schedule_run(own->in.device, &own->poison, own->in.arrays, LAT_SUM));
  for (lat_plan_peer *peer = plan->peers; peer < plan->peers + plan->peer_count; peer++) {
    locate_message(&own->out, direction, &peer->out[direction], &peer->end->duplex.out);
    locate_message(&own->in, direction, &peer->in[direction], &peer->end->duplex.in);
  }
  lat_link_note(plan->links, NULL, LAT_LINK_PACKED);
  return LAT_OK;
}

lat_status lat_device_plan_pack_again(lat_plan *plan) {
  const lat_device_half *out = &plan->on_device->out;
  return pack(out, &out->schedules[plan->direction], plan->direction);
}

static bool sums_overlap(const lat_plan *plan) {
  const lat_summed_range *ranges = plan->on_device->summed;
  for (int a = 0; a < plan->field_count; a++)
    for (int b = 0; b < a && ranges[a].end > ranges[a].start; b++)
      if (ranges[b].end > ranges[b].start &&
          lat_ranges_overlap(
              plan->from[a] + ranges[a].start, (size_t)(ranges[a].end - ranges[a].start),
              plan->from[b] + ranges[b].start, (size_t)(ranges[b].end - ranges[b].start)))
        return true;
  return false;
}

lat_status lat_device_plan_unpack(lat_plan *plan) {
  const lat_device_half *in = &plan->on_device->in;
  if (!in->device) return LAT_OK;
  LAT_TRY(lat_copy_to_device(in->device, in->buffer->on_device, in->buffer->on_host,
                             in->staged_bytes[plan->direction]));
  const lat_schedule *schedule = plan->direction == LAT_REVERSE && sums_overlap(plan)
                                     ? &plan->on_device->one_by_one
                                     : &in->schedules[plan->direction];
  return lat_schedule_run(in->device, schedule, in->arrays, plan->options.mode.op);
}

static void fill_slot(lat_payload *payload, size_t piece, char *slot) {
  (void)piece;
  const lat_pack_list *list = (const lat_pack_list *)payload;
  memcpy(slot, list->packed, payload->bytes);
  if (list->plan->scratch) lat_link_seal(list->plan->links, list->end, payload->bytes);
  lat_link_note(list->plan->links, list->end, LAT_LINK_PACKED);
}

static void empty_slot(lat_payload *payload, size_t piece, const char *slot) {
  (void)piece;
  const lat_pack_list *list = (const lat_pack_list *)payload;
  lat_link_note(list->plan->links, list->end, LAT_LINK_WAITED);
  memcpy(list->packed, slot, payload->bytes);
  lat_link_note(list->plan->links, list->end, LAT_LINK_UNPACKED);
}

const lat_copier lat_staged_copier = {.pack = fill_slot, .unpack = empty_slot};
