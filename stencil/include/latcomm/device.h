/** @file
 *  Devices, such as GPUs, whose memory the host does not read or write.
 *
 *  Halos and transfers work on fields that lie on a device: see lat_field_desc::device. The
 *  program's own kernels on those arrays must have finished before a halo or a transfer begins. The
 *  library's kernels have finished once it has completed. Only one thread at a time may use a
 *  device. */
#ifndef LATCOMM_DEVICE_H
#define LATCOMM_DEVICE_H

#include <latcomm/grid.h>

/** A device on which fields may lie. */
typedef struct lat_device lat_device;

/** The kind of a device's memory. The library asks MPI whether it accepts addresses of that
 *  kind. */
typedef enum {
  LAT_DEVICE_OTHER = 0,     /**< MPI is not asked */
  LAT_DEVICE_CUDA = 1,      /**< NVIDIA */
  LAT_DEVICE_ROCM = 2,      /**< AMD */
  LAT_DEVICE_LEVEL_ZERO = 3 /**< Intel */
} lat_device_kind;

/** The work of one kernel. The kernel calls lat_launch_element, of <latcomm/device_kernel.h>, for
 *  each index below `elements`, in any order or all at once. */
typedef struct {
  const struct lat_device_copy *copies; /**< what to copy; a list on the device */
  char *const *arrays;                  /**< the arrays of those copies; a list on the device */
  int64_t copy_count;                   /**< the length of `copies` */
  int64_t elements;                     /**< the number of elements in all the copies; at least 1 */
  lat_op op; /**< the operator, if the launch belongs to a reverse halo */
} lat_launch;

/** The functions through which the library uses a device. Each must return only once its work is
 *  done. One that fails should give the cause to lat_set_last_error, and return LAT_ERR_DEVICE. */
typedef struct {
  void *context;        /**< the first argument of each function */
  lat_device_kind kind; /**< the kind of the device's memory */
  /** Allocates memory on the device, aligned to 16 bytes. Returns NULL if there is not enough. */
  void *(*allocate)(void *context, size_t bytes);
  /** Frees that memory. */
  void (*deallocate)(void *context, void *memory);
  /** Copies from the host to the device. */
  lat_status (*copy_to_device)(void *context, void *to, const void *from, size_t bytes);
  /** Copies from the device to the host. */
  lat_status (*copy_to_host)(void *context, void *to, const void *from, size_t bytes);
  /** Runs one kernel. */
  lat_status (*launch)(void *context, const lat_launch *launch);
  /** Allocates host memory that the device copies quickly, such as pinned memory. It is optional:
   *  set both it and `deallocate_host`, or neither. */
  void *(*allocate_host)(void *context, size_t bytes);
  /** Frees that memory. */
  void (*deallocate_host)(void *context, void *memory);
} lat_device_desc;

/** Local. Creates a handle for the device with this OpenMP number. The call is in
 *  liblatcomm-offload (pkg-config latcomm-offload), which is built when LATCOMM_OFFLOAD_FLAGS is
 *  set. */
LAT_API LAT_CHECKED lat_status lat_device_openmp(int number, lat_device **device);

/** Local. Creates a device from the program's own functions. What `context` points to must outlive
 *  the device. */
LAT_API LAT_CHECKED lat_status lat_device_create(const lat_device_desc *desc, lat_device **device);

/** Local. Destroys the handle. Returns LAT_ERR_STATE if a field still lies on the device. */
LAT_API LAT_CHECKED lat_status lat_device_destroy(lat_device **device);

/** Local. The device's functions, which the program may call too. */
LAT_API lat_device_desc lat_device_describe(const lat_device *device);

/** Local. Whether halos and transfers on this grid give the device's addresses to MPI. If not, they
 *  copy their messages through the host's memory. */
LAT_API bool lat_mpi_takes_device(const lat_grid *grid, const lat_device *device);

#endif
