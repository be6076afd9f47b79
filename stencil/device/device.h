/* The inside of a device. */
#ifndef LAT_DEVICE_H
#define LAT_DEVICE_H

#include "stencil/engine/plan.h"

#include <latcomm/device.h>

struct lat_device {
  lat_device_desc desc;
  int fields; /* that lie on it */
};

#endif
