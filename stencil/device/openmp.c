/* The device that OpenMP offers. This is liblatcomm-offload, which uses only the public API. */
#include <latcomm/device.h>
#include <latcomm/formulas.h>
#include <omp.h>
#include <stdio.h>

#pragma omp declare target
#include <latcomm/device_kernel.h>
#pragma omp end declare target

/* clang and its relatives compile this file once more for each device, with that one's macro. */
#if defined(__NVPTX__)
#define OWN_KIND LAT_DEVICE_CUDA
#elif defined(__AMDGCN__)
#define OWN_KIND LAT_DEVICE_ROCM
#elif defined(__SPIR__)
#define OWN_KIND LAT_DEVICE_LEVEL_ZERO
#else
#define OWN_KIND LAT_DEVICE_OTHER
#endif

static int number_of(void *context) { return (int)(intptr_t)context; }

static lat_status fail(lat_status status, const char *format, int number) {
  char text[200];
  snprintf(text, sizeof text, format, number, omp_get_num_devices());
  lat_set_last_error(text);
  return status;
}

static void *allocate(void *context, size_t bytes) {
  return omp_target_alloc(bytes, number_of(context));
}

static void deallocate(void *context, void *memory) { omp_target_free(memory, number_of(context)); }

static lat_status copy_to_device(void *context, void *to, const void *from, size_t bytes) {
  if (!omp_target_memcpy(to, from, bytes, 0, 0, number_of(context), omp_get_initial_device()))
    return LAT_OK;
  return fail(LAT_ERR_DEVICE, "a copy to OpenMP's device %d failed", number_of(context));
}

static lat_status copy_to_host(void *context, void *to, const void *from, size_t bytes) {
  if (!omp_target_memcpy(to, from, bytes, 0, 0, omp_get_initial_device(), number_of(context)))
    return LAT_OK;
  return fail(LAT_ERR_DEVICE, "a copy from OpenMP's device %d failed", number_of(context));
}

/* Scalars go as the kernel's arguments, where a struct would take a copy of its own. */
static lat_status launch(void *context, const lat_launch *work) {
  const struct lat_device_copy *copies = work->copies;
  char *const *arrays = work->arrays;
  int64_t copy_count = work->copy_count, elements = work->elements;
  int op = (int)work->op;
#pragma omp target teams distribute parallel for device(number_of(context))                        \
    is_device_ptr(copies, arrays)
  for (int64_t i = 0; i < elements; i++) {
    const lat_launch own = {copies, arrays, copy_count, elements, (lat_op)op};
    lat_launch_element(&own, i);
  }
  return LAT_OK;
}

lat_status lat_device_openmp(int number, lat_device **device) {
  if (device) *device = NULL;
  bool is_host = number == omp_get_initial_device();
  if (!is_host && (number < 0 || number >= omp_get_num_devices()))
    return fail(LAT_ERR_ARGUMENT, "number is %d, but OpenMP has %d devices", number);
  int kind = LAT_DEVICE_OTHER, ran_on_host = 0;
#pragma omp target device(number) map(from : kind, ran_on_host)
  {
    kind = OWN_KIND;
    ran_on_host = omp_is_initial_device();
  }
  /* OpenMP would run the kernels on the host, with the device's addresses. */
  if (ran_on_host && !is_host)
    return fail(LAT_ERR_DEVICE,
                "liblatcomm-offload has no code for OpenMP's device %d: build it with "
                "LATCOMM_OFFLOAD_FLAGS that name the device's architecture",
                number);
  lat_device_desc desc = {.context = (void *)(intptr_t)number, // NOLINT(performance-no-int-to-ptr)
                          .kind = (lat_device_kind)kind,
                          .allocate = allocate,
                          .deallocate = deallocate,
                          .copy_to_device = copy_to_device,
                          .copy_to_host = copy_to_host,
                          .launch = launch};
  return lat_device_create(&desc, device);
}
