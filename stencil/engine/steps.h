/* The ways in which a running plan moves one message, beyond packing it whole. */
#ifndef LAT_STEPS_H
#define LAT_STEPS_H

#include "stencil/engine/plan.h"

/** Packs the message whole, and posts it. */
lat_status lat_message_send(lat_plan *plan, lat_message *message);

/* direct.c: one copy, from array to array. */

/** Tells the peer where this rank's arrays are. */
void lat_direct_write_note(lat_plan *plan, lat_message *message);

/** False if the message cannot go directly. A stream beats the system's copy of private arrays. */
bool lat_direct_offer(lat_plan *plan, lat_message *message, bool even_if_private);
lat_status lat_direct_advance(lat_plan *plan, lat_message *message);

/** Copies what the peer offers, once it has had its time to do so itself. */
bool lat_direct_take(lat_plan *plan, lat_message *message);

/* stream.c: two copies, in pieces that stay in cache. */

void lat_stream_start(lat_plan *plan, lat_message *message);
lat_status lat_stream_advance(lat_plan *plan, lat_message *message);

#endif
