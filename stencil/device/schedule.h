/* A schedule is a list of copies on a device, cut into launches. The copies of one launch do not
 * depend on each other. */
#ifndef LAT_SCHEDULE_H
#define LAT_SCHEDULE_H

#include "stencil/device/device.h"

#include <latcomm/device_kernel.h>

/** Where the bases of some copies start in the launch's list of arrays, and a further offset. */
typedef struct {
  int array;
  size_t offset;
} lat_place;

typedef struct {
  struct lat_device_copy copy;
  const lat_move *move;
  size_t order, stage; /* as the host would run it; and which launch has it */
} lat_draft_copy;

/** The copies of a schedule that is being made. Start it zeroed, and free its items. */
typedef struct {
  lat_draft_copy *items;
  size_t count;
  size_t stage; /* of the copies to come */
} lat_draft;

/** Copies that pack leave a boundary rule to the copies that arrive. */
typedef enum { LAT_DEPARTURES, LAT_ARRIVALS } lat_copy_role;

lat_status lat_draft_add(lat_draft *draft, const lat_copies *copies, lat_copy_role role,
                         lat_place to, lat_place from);

/** Puts each sum of a reverse halo in a later stage than those before it that share a site. */
void lat_stage_sums(lat_draft *draft);

typedef struct {
  struct lat_device_copy *copies; /* on the device */
  lat_launch *items;
  size_t count;
} lat_schedule;

/** Reorders the draft. Release the schedule even after a failure. */
lat_status lat_schedule_make(const lat_device *device, lat_draft *draft, lat_schedule *schedule);
void lat_schedule_release(const lat_device *device, lat_schedule *schedule);

/** `arrays` is a list on the device. */
lat_status lat_schedule_run(const lat_device *device, const lat_schedule *schedule,
                            char *const *arrays, lat_op op);

#endif
