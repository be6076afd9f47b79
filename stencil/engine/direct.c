/* Direct copies, where trials show them to pay. Between cores that share a cache they
 * are twice as fast as staging, and between others they can be three times slower. */
#include "stencil/engine/steps.h"

#include "shm/memory/process.h"

#include <math.h>
#include <string.h>

void lat_direct_write_note(lat_plan *plan, lat_message *message) {
  memcpy(lat_link_outbox(plan->links, message->end), plan->note,
         LAT_NOTE_ROWS * (size_t)plan->field_count * sizeof(lat_ref));
  message->take_at = 0;
}

bool lat_direct_offer(lat_plan *plan, lat_message *message) {
  if (!message->may_push || !lat_note_of(plan, LAT_SHARED_FROM)[0]) return false;
  lat_link_offer(plan->links, message->end, message->out[LAT_FORWARD].bytes);
  message->sending = LAT_OFFERED;
  plan->negotiating++;
  return true;
}

/* Points `peer_arrays` at a row of the peer's note, if that is of use. */
static bool find_peer_arrays(lat_plan *plan, const lat_message *message, lat_note_row row) {
  const lat_ref *refs = (const lat_ref *)lat_link_inbox(plan->links, message->end) +
                        (ptrdiff_t)row * plan->field_count;
  if (!refs[0]) return false;
  for (int field = 0; field < plan->field_count; field++)
    if (row != LAT_PRIVATE_FROM)
      plan->peer_arrays[field] = lat_arena_at(&plan->grid->arena, refs[field]);
    else
      plan->peer_arrays[field] =
          (char *)(uintptr_t)refs[field]; // NOLINT(performance-no-int-to-ptr)
  return true;
}

static void list_runs(lat_process_copy *runs, const lat_copy *copy, int level, char *to,
                      const char *from) {
  if (level < 0) {
    lat_process_add_run(runs, to, from, copy->run);
    if (copy->to_twin)
      lat_process_add_run(runs, to + copy->to_twin, from + copy->from_twin, copy->run);
    return;
  }
  lat_loop loop = copy->loops[level];
  for (int64_t i = 0; i < loop.count; i++)
    list_runs(runs, copy, level - 1, to + i * loop.to, from + i * loop.from);
}

/* False if the system could not read the peer's private arrays. */
static bool pull(lat_plan *plan, const lat_message *message) {
  if (find_peer_arrays(plan, message, LAT_SHARED_FROM)) {
    lat_run_copies(&message->pull, plan->to, plan->peer_arrays, plan->options);
    return true;
  }
  find_peer_arrays(plan, message, LAT_PRIVATE_FROM);
  lat_process_copy runs = {.id = message->process};
  for (size_t i = 0; i < message->pull.count; i++) {
    const lat_copy *copy = &message->pull.items[i];
    list_runs(&runs, copy, copy->depth - 1, plan->to[copy->to_base] + copy->to_offset,
              plan->peer_arrays[copy->from_base] + copy->from_offset);
  }
  return lat_process_flush(&runs);
}

lat_status lat_direct_advance(lat_plan *plan, lat_message *message) {
  size_t bytes = message->out[LAT_FORWARD].bytes;
  lat_offer_fate fate = lat_link_follow_offer(plan->links, message->end, bytes);
  if (fate == LAT_OFFER_OPEN) return LAT_OK;
  plan->negotiating--;
  if (fate == LAT_OFFER_OURS) {
    if (!message->may_push || !find_peer_arrays(plan, message, LAT_SHARED_TO))
      return lat_message_send(plan, message);
    lat_link_note(plan->links, message->end, LAT_LINK_WAITED, 0);
    lat_run_copies(&message->push, plan->peer_arrays, plan->from, plan->options);
    lat_link_delivered(plan->links, message->end, bytes);
    lat_link_note(plan->links, message->end, LAT_LINK_COPIED, 0);
  }
  message->sending = LAT_SENT;
  lat_link_note(plan->links, message->end, LAT_LINK_LEFT, bytes);
  return LAT_OK;
}

bool lat_direct_take(lat_plan *plan, lat_message *message) {
  /* The system pins each run, in about the time that copying a page takes. */
  size_t cost = message->in[LAT_FORWARD].bytes;
  if (!find_peer_arrays(plan, message, LAT_SHARED_FROM))
    cost += 4096 * lat_count_runs(&message->pull);
  if (!lat_link_take_offer(plan->links, message->end, cost, &message->take_at)) return false;
  lat_link_note(plan->links, message->end, LAT_LINK_WAITED, 0);
  if (!pull(plan, message)) {
    /* The system cannot pin every kind of memory. The sender can always pack. */
    lat_link_give_back(plan->links, message->end);
    message->take_at = INFINITY;
    return false;
  }
  lat_link_taken(plan->links, message->end);
  lat_link_note(plan->links, message->end, LAT_LINK_UNPACKED, 0);
  return true;
}
