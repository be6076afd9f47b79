/* Devices, their memory, and whether MPI takes its addresses. */
#include "stencil/device/device_plan.h"

#include <stdlib.h>

/* Extensions of Open MPI and of MPICH and its relatives. Each is NULL in an MPI that lacks it. */
// NOLINTBEGIN(readability-redundant-declaration): some mpi.h have them
__attribute__((weak, visibility("default"))) int MPIX_Query_cuda_support(void);
__attribute__((weak, visibility("default"))) int MPIX_Query_rocm_support(void);
__attribute__((weak, visibility("default"))) int MPIX_Query_hip_support(void);
__attribute__((weak, visibility("default"))) int MPIX_Query_ze_support(void);
// NOLINTEND(readability-redundant-declaration)

static bool says_yes(int (*query)(void)) { return query && query() == 1; }

bool lat_mpi_takes_device(const lat_grid *grid, const lat_device *device) {
  if (grid->observer.checking) return false; /* the host takes the digests */
  if (grid->desc.gpu_aware_mpi != LAT_DEFAULT) return grid->desc.gpu_aware_mpi == LAT_ON;
  switch (device->desc.kind) {
  case LAT_DEVICE_CUDA: return says_yes(MPIX_Query_cuda_support);
  case LAT_DEVICE_ROCM:
    return says_yes(MPIX_Query_rocm_support) || says_yes(MPIX_Query_hip_support);
  case LAT_DEVICE_LEVEL_ZERO: return says_yes(MPIX_Query_ze_support);
  default: return false;
  }
}

static const lat_device_steps steps = {lat_mpi_takes_device,   lat_device_plan_compile,
                                       lat_device_plan_pack,   lat_device_plan_pack_again,
                                       lat_device_plan_unpack, lat_device_plan_release};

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
  **device = (lat_device){.steps = &steps, .desc = *desc};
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

lat_status lat_device_alloc(const lat_device *device, size_t bytes, const char *what,
                            void *memory) {
  void *made = device->desc.allocate(device->desc.context, bytes ? bytes : 1);
  memcpy(memory, &made, sizeof made);
  if (made) return LAT_OK;
  return LAT_FAIL(LAT_ERR_MEMORY, "the device is out of memory for %s, of %zu bytes", what, bytes);
}

lat_status lat_device_alloc_zeroed(const lat_device *device, size_t bytes, const char *what,
                                   void *memory) {
  char *made = NULL;
  LAT_TRY(lat_device_alloc(device, bytes, what, &made));
  memcpy(memory, &made, sizeof made);
  const size_t piece = lat_min_size(bytes, (size_t)4 << 20);
  char *zeros = calloc(piece + 1, 1);
  lat_status status = zeros ? LAT_OK : LAT_OUT_OF_MEMORY(what);
  for (size_t done = 0; status == LAT_OK && done < bytes; done += piece)
    status = lat_copy_to_device(device, made + done, zeros, lat_min_size(piece, bytes - done));
  free(zeros);
  return status;
}

void lat_device_free(const lat_device *device, void *memory) {
  if (memory) device->desc.deallocate(device->desc.context, memory);
}

lat_status lat_device_alloc_host(const lat_device *device, size_t bytes, char **memory) {
  const lat_device_desc *desc = &device->desc;
  *memory = desc->allocate_host ? desc->allocate_host(desc->context, bytes + 1) : malloc(bytes + 1);
  return *memory ? LAT_OK : LAT_OUT_OF_MEMORY("the host's copy of a device's messages");
}

void lat_device_free_host(const lat_device *device, void *memory) {
  if (!device->desc.deallocate_host)
    free(memory);
  else if (memory)
    device->desc.deallocate_host(device->desc.context, memory);
}
