/* A device's memory. */
#ifndef LAT_DEVICE_H
#define LAT_DEVICE_H

#include "stencil/engine/device_steps.h"

/** `what` names the memory in the message of a failure. */
lat_status lat_device_alloc(const lat_device *device, size_t bytes, const char *what, void *memory);
lat_status lat_device_alloc_zeroed(const lat_device *device, size_t bytes, const char *what,
                                   void *memory);

/** Accepts NULL. */
void lat_device_free(const lat_device *device, void *memory);

/** Host memory for copies to and from the device. */
lat_status lat_device_alloc_host(const lat_device *device, size_t bytes, char **memory);
void lat_device_free_host(const lat_device *device, void *memory);

static inline lat_status lat_copy_to_device(const lat_device *device, void *to, const void *from,
                                            size_t bytes) {
  return bytes ? device->desc.copy_to_device(device->desc.context, to, from, bytes) : LAT_OK;
}

static inline lat_status lat_copy_to_host(const lat_device *device, void *to, const void *from,
                                          size_t bytes) {
  return bytes ? device->desc.copy_to_host(device->desc.context, to, from, bytes) : LAT_OK;
}

#endif
