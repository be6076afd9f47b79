/** @file
 *  Devices, such as GPUs, whose memory the host does not read or write.
 *
 *  Halos and transfers work on fields that lie there: see lat_field_desc::device. The program's own
 *  kernels on those arrays must have finished before a halo or a transfer begins. Once it has
 *  completed, so have the library's. A device belongs to one thread at a time. */
#ifndef LATCOMM_DEVICE_H
#define LATCOMM_DEVICE_H

#include <latcomm/grid.h>

/** A device on which fields may lie. */
typedef struct lat_device lat_device;

/** Whose memory a device has. MPI is asked whether it takes addresses of that kind. */
typedef enum {
  LAT_DEVICE_OTHER = 0,     /**< MPI is not asked */
  LAT_DEVICE_CUDA = 1,      /**< NVIDIA */
  LAT_DEVICE_ROCM = 2,      /**< AMD */
  LAT_DEVICE_LEVEL_ZERO = 3 /**< Intel */
} lat_device_kind;

/** The work of one kernel: lat_launch_element, of <latcomm/device_kernel.h>, for each index below
 *  `elements`, in any order or all at once. */
typedef struct {
  const struct lat_device_copy *copies; /**< what to copy; a list on the device */
  char *const *arrays;                  /**< the arrays of those copies; a list on the device */
  int64_t copy_count;                   /**< the length of `copies` */
  int64_t elements;                     /**< of all the copies; at least 1 */
  lat_op op;                            /**< of a reverse halo */
} lat_launch;

/** A device as a table of functions. Each returns once its work is done. One that fails says why
 *  with lat_set_last_error, and returns LAT_ERR_DEVICE. */
typedef struct {
  void *context;        /**< is given to each function */
  lat_device_kind kind; /**< whose memory it has */
  /** Memory on the device, aligned to 16 bytes; NULL if there is none. */
  void *(*allocate)(void *context, size_t bytes);
  /** Frees that memory. */
  void (*deallocate)(void *context, void *memory);
  /** Copies from the host to the device. */
  lat_status (*copy_to_device)(void *context, void *to, const void *from, size_t bytes);
  /** Copies from the device to the host. */
  lat_status (*copy_to_host)(void *context, void *to, const void *from, size_t bytes);
  /** Runs one kernel. */
  lat_status (*launch)(void *context, const lat_launch *launch);
  /** Optional: host memory that the device copies quickly, such as pinned memory. */
  void *(*allocate_host)(void *context, size_t bytes);
  /** Frees that memory. */
  void (*deallocate_host)(void *context, void *memory);
} lat_device_desc;

/** Local. The device with this OpenMP number. The call is in liblatcomm-offload (pkg-config
 *  latcomm-offload), which is built when LATCOMM_OFFLOAD_FLAGS is set. */
LAT_API LAT_CHECKED lat_status lat_device_openmp(int number, lat_device **device);

/** Local. A device of the program's own. What `context` points to must outlive it. */
LAT_API LAT_CHECKED lat_status lat_device_create(const lat_device_desc *desc, lat_device **device);

/** Local. LAT_ERR_STATE: a field still lies on the device. */
LAT_API LAT_CHECKED lat_status lat_device_destroy(lat_device **device);

/** Local. The device's table, whose functions the program may call too. */
LAT_API lat_device_desc lat_device_describe(const lat_device *device);

/** Local. Whether plans on this grid give the device's addresses to MPI. If not, they stage their
 *  messages through the host. */
LAT_API bool lat_mpi_takes_device(const lat_grid *grid, const lat_device *device);

#endif
