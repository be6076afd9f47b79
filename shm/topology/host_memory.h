/* Tells the host's memory from a device's, by asking the kernel and not a GPU's library.
 *
 * A device's address is one that the kernel cannot read: CUDA reserves such addresses with no
 * access rights, and Level Zero gives addresses outside the process's range. HIP may instead map
 * the GPU's bus window, which is readable. So in a process with a GPU's driver, the test is whether
 * the kernel can pin the page. Read-only anonymous pages then fail it too, and MPI carries them. */
#ifndef LAT_SHM_HOST_MEMORY_H
#define LAT_SHM_HOST_MEMORY_H

#include "shm/sync/signal.h"

#include <stddef.h>

/* Asking costs more than a short message does, so the host's pages are remembered. The process can
 * unmap such a page, and a device can then be given its address. So a process that has a GPU's
 * driver, or has shown a device's buffer, remembers only pages of malloc's heap, which mmap does
 * not hand out. Nothing is remembered for a buffer of 1 MiB or more, beside which asking costs
 * little. */
enum { LAT_HOST_SET_BITS = 10, LAT_HOST_WAYS = 4, LAT_LEAST_UNREMEMBERED_BYTES = 1 << 20 };

/** The last address of each page, so that 0 is an empty entry. All threads share them. */
extern lat_signal lat_host_pages[1 << LAT_HOST_SET_BITS][LAT_HOST_WAYS];

bool lat_ask_if_on_device(const void *data, lat_signal set[], size_t bytes);

/** Judges by the first byte, which it does not read. False for NULL and for no bytes. */
static inline bool lat_is_on_device(const void *data, size_t bytes) {
  if (!data || !bytes) return false;
  uintptr_t page_end = (uintptr_t)data | 4095;
  lat_signal *set =
      lat_host_pages[page_end * UINT64_C(0x9e3779b97f4a7c15) >> (64 - LAT_HOST_SET_BITS)];
  for (int way = 0; way < LAT_HOST_WAYS && bytes < LAT_LEAST_UNREMEMBERED_BYTES; way++)
    if (lat_signal_get(&set[way]) == page_end) return false;
  return lat_ask_if_on_device(data, set, bytes);
}

#endif
