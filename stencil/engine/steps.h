/* The ways in which a running plan moves one message, beyond packing it whole. */
#ifndef LAT_STEPS_H
#define LAT_STEPS_H

#include "stencil/engine/plan.h"

static inline lat_ref *lat_note_of(const lat_plan *plan, lat_note_row row) {
  return plan->note + (ptrdiff_t)row * plan->field_count;
}

/** Packs the message whole, and posts it. */
lat_status lat_message_send(lat_plan *plan, lat_message *message);

/* direct.c: one copy, from array to array. */

/** Tells the peer where this rank's arrays are. */
void lat_direct_write_note(lat_plan *plan, lat_message *message);

/** False if the message cannot go directly. */
bool lat_direct_offer(lat_plan *plan, lat_message *message);
lat_status lat_direct_advance(lat_plan *plan, lat_message *message);

/** Copies what the peer offers, once it has had its time to do so itself. */
bool lat_direct_take(lat_plan *plan, lat_message *message);

/* stream.c: two copies, in pieces that stay in cache. */

void lat_stream_start(lat_plan *plan, lat_message *message);

/** For a begin that returns to the user. False if the message cannot wait for lat_plan_complete. */
bool lat_stream_defer(lat_plan *plan, lat_message *message);
lat_status lat_stream_advance(lat_plan *plan, lat_message *message);

#endif
