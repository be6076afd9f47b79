/* A device that counts what is asked of it, and fails on demand. The work is done by OpenMP's
 * device where liblatcomm-offload is built, and otherwise by a loop.
 *
 * Unless that is a real GPU, its memory is unreadable outside its own copies and kernels, and MPI
 * reaches it only through the stand-in of gpu_mpi.h. */
#ifndef TEST_WATCHED_H
#define TEST_WATCHED_H

#include "tests/support/harness.h"

typedef struct {
  long launches, copies_to_device, copies_to_host, allocations, host_allocations;
  long held;      /* allocations that are not yet freed */
  long countdown; /* the call that brings this to 0 fails */
} device_calls;

/** Of all watched devices. `host_allocations` counts the calls of malloc and its like. */
extern device_calls calls;

/** Then messages are staged, unless LATCOMM_GPU_AWARE_MPI is on. Set by open_device. */
extern bool on_real_gpu;

/** `index` is 0 or 1. The device says that it is of the `kind`. */
lat_device *open_device(int index, lat_device_kind kind);

/** Sets what MPIX_Query_cuda_support says. An MPI that says no refuses device addresses. */
void make_mpi_gpu_aware(bool aware);

#endif
