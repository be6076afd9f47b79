/* Devices, and their memory. */
#include "stencil/device/device.h"

#include <stdlib.h>

lat_status lat_device_create(const lat_device_desc *desc, lat_device **device) {
  LAT_REQUIRE_SET(device);
  *device = NULL;
  LAT_REQUIRE_SET(desc);
  LAT_REQUIRE((unsigned)desc->kind <= LAT_DEVICE_LEVEL_ZERO,
              "kind is %d, which is no lat_device_kind", (int)desc->kind);
  LAT_REQUIRE_SET(desc->allocate);
  LAT_REQUIRE_SET(desc->deallocate);
  LAT_REQUIRE_SET(desc->copy_to_device);
  LAT_REQUIRE_SET(desc->copy_to_host);
  LAT_REQUIRE_SET(desc->launch);
  LAT_REQUIRE(!desc->allocate_host == !desc->deallocate_host,
              "allocate_host and deallocate_host must both be set, or neither");
  *device = malloc(sizeof **device);
  if (!*device) return LAT_OUT_OF_MEMORY("a device");
  **device = (lat_device){.desc = *desc};
  return LAT_OK;
}

lat_status lat_device_destroy(lat_device **device) {
  if (!device || !*device) return LAT_OK;
  if ((*device)->fields)
    return LAT_FAIL(LAT_ERR_STATE, "%d fields still lie on the device", (*device)->fields);
  free(*device);
  *device = NULL;
  return LAT_OK;
}

lat_device_desc lat_device_describe(const lat_device *device) { return device->desc; }
