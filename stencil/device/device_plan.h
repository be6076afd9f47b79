/* The part of a plan that runs on devices. One launch packs all messages into a buffer, and another
 * unpacks all from a second buffer. The transport sees only stretches of those buffers, or, for
 * messages that are staged through the host, stretches of the host's copies of them. */
#ifndef LAT_DEVICE_PLAN_H
#define LAT_DEVICE_PLAN_H

#include "stencil/device/buffers.h"
#include "stencil/device/schedule.h"

/** Programs swap among a few arrays. The device keeps the addresses of so many sets of them. */
enum { LAT_KNOWN_ARRAY_SETS = 32 };

/** The sending or the receiving half. They are on two devices only in a transfer. */
typedef struct {
  const lat_device *device;            /* NULL: the host, which runs this half as in any plan */
  lat_message_buffer *buffer;          /* plans that share their links share this too */
  lat_message_buffer **shared_buffers; /* the list that it comes from; NULL if it is not shared */
  lat_buffer_size buffer_size;
  size_t staged_bytes[2];    /* by direction */
  lat_schedule schedules[2]; /* by direction */

  /* Lists of the `to` arrays, the `from` arrays, the buffer and the detour. */
  char **sets, **sets_on_device;
  size_t sets_made;    /* so far; each new one replaces the oldest */
  char *const *arrays; /* this round's, on the device */
} lat_device_half;

/** The bytes of an array that a reverse halo may add to, from its origin. */
typedef struct {
  int64_t start, end;
} lat_summed_range;

struct lat_device_plan {
  lat_device_half out, in;
  lat_schedule in_place; /* for `out`, if a transfer's arrays overlap */
  char *detour;          /* of the copies within this rank, from the first such round on */
  size_t detour_bytes;
  lat_schedule poison;     /* for `in`, in the checking mode */
  lat_schedule one_by_one; /* for `in`, if the arrays of a reverse halo overlap */
  lat_summed_range summed[];
};

/* Where those lists have each array. The `to` arrays come first. */
static inline int lat_first_from_array(const lat_plan *plan) { return plan->field_count; }
static inline int lat_buffer_array(const lat_plan *plan) { return 2 * plan->field_count; }
static inline int lat_detour_array(const lat_plan *plan) { return 2 * plan->field_count + 1; }
static inline size_t lat_set_length(const lat_plan *plan) {
  return (size_t)lat_detour_array(plan) + 1;
}

/** Has both halves use the plan's arrays as they are now bound. */
lat_status lat_device_plan_bind(lat_plan *plan);

/* The steps of lat_device_steps. */
lat_status lat_device_plan_compile(const lat_plan_desc *desc, lat_plan *plan);
lat_status lat_device_plan_pack(lat_plan *plan, lat_direction direction);
lat_status lat_device_plan_pack_again(lat_plan *plan);
lat_status lat_device_plan_unpack(lat_plan *plan);
void lat_device_plan_release(lat_plan *plan);

/** Moves a staged message between the host's copy of a buffer and a slot of the transport. */
extern const lat_copier lat_staged_copier;

#endif
