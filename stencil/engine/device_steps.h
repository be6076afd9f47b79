/* The steps that a plan hands to stencil/device if its arrays lie on a device. */
#ifndef LAT_DEVICE_STEPS_H
#define LAT_DEVICE_STEPS_H

#include "stencil/engine/plan.h"

struct lat_device_steps {
  /** Whether MPI may be given the device's addresses. */
  bool (*mpi_takes_device)(const lat_grid *grid, const lat_device *device);
  /** Once the peers are in their order: takes over the copies of each side that is on a device. */
  lat_status (*compile)(const lat_plan_desc *desc, lat_plan *plan);
  /** Before a round: packs all messages, and makes the forward copies within this rank. */
  lat_status (*pack)(lat_plan *plan, lat_direction direction);
  /** For the checking mode: packs the round's messages once more. */
  lat_status (*pack_again)(lat_plan *plan);
  /** Unpacks the messages, once all have arrived. */
  lat_status (*unpack)(lat_plan *plan);
  /** Frees the device's part of the plan. Call it before releasing the plan's links. */
  void (*release)(lat_plan *plan);
};

struct lat_device {
  const lat_device_steps *steps;
  lat_device_desc desc;
  int fields;                                   /* the number of fields that lie on it */
  struct lat_message_buffer *shared_buffers[2]; /* lists, for receiving and for sending */
};

#endif
