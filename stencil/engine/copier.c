/* The copies that the transport asks of a plan, whichever protocol it has chosen. */
#include "stencil/engine/plan.h"

static const lat_copies *copies_of(const lat_pack_list *list, size_t piece) {
  return piece == LAT_WHOLE ? &list->copies : &list->pieces.items[piece].copies;
}

static void pack(lat_payload *payload, size_t piece, char *slot) {
  const lat_pack_list *list = (const lat_pack_list *)payload;
  const lat_plan *plan = list->plan;
  lat_link_note(plan->links, list->end, LAT_LINK_WAITED);
  if (plan->scratch) memset(slot, 0, payload->bytes); /* the checksum covers padding too */
  lat_run_copies(copies_of(list, piece), &slot, lat_plan_sources(plan), plan->options);
  if (plan->scratch) lat_link_seal(plan->links, list->end, payload->bytes);
  lat_link_note(plan->links, list->end, LAT_LINK_PACKED);
}

static void unpack(lat_payload *payload, size_t piece, const char *slot) {
  const lat_pack_list *list = (const lat_pack_list *)payload;
  const lat_plan *plan = list->plan;
  lat_link_note(plan->links, list->end, LAT_LINK_WAITED);
  lat_run_copies(copies_of(list, piece), lat_plan_targets(plan), (char *[]){(char *)slot},
                 plan->options);
  lat_link_note(plan->links, list->end, LAT_LINK_UNPACKED);
}

static void copy_directly(lat_payload *payload, const lat_ref arrays[], bool pushes) {
  const lat_pack_list *list = (const lat_pack_list *)payload;
  const lat_plan *plan = list->plan;
  for (int field = 0; field < plan->field_count; field++)
    plan->peer_arrays[field] = lat_duplex_array_at(plan->grid, arrays[field]);
  lat_link_note(plan->links, list->end, LAT_LINK_WAITED);
  lat_run_copies(&list->direct, pushes ? plan->peer_arrays : plan->to,
                 pushes ? plan->from : plan->peer_arrays, plan->options);
  lat_link_note(plan->links, list->end, pushes ? LAT_LINK_PACKED : LAT_LINK_UNPACKED);
}

const lat_copier lat_pack_list_copier = {pack, unpack, copy_directly};
