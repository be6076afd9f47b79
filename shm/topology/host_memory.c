#include "shm/topology/host_memory.h"

#include <dlfcn.h>
#include <errno.h>
#include <linux/futex.h>
#include <pthread.h>
#include <sys/syscall.h>
#include <unistd.h>

lat_signal lat_host_pages[1 << LAT_HOST_SET_BITS][LAT_HOST_WAYS];
static lat_signal may_have_device;

/* A GPU-aware MPI loads its GPU's driver as it starts. Intel's is not looked for, since the host
 * never has the addresses of such a GPU. */
static void look_for_drivers(void) {
  static const char *const drivers[] = {"libcuda.so.1", "libhsa-runtime64.so.1"};
  for (size_t i = 0; i < sizeof drivers / sizeof *drivers; i++) {
    void *driver = dlopen(drivers[i], RTLD_LAZY | RTLD_NOLOAD);
    if (!driver) continue;
    lat_signal_set(&may_have_device, true);
    dlclose(driver);
  }
}

/* To find a shared futex, the kernel pins its page, and reports EFAULT if it cannot. Unlike other
 * calls that pin, this one is in every kernel and is allowed in containers. A thread that waits on
 * that very word may be woken, which every user of futexes has to tolerate. */
static bool can_be_pinned(uintptr_t page_end) {
  uintptr_t word = page_end + 1 - sizeof(uint32_t);
  return syscall(SYS_futex, word, FUTEX_WAKE, 0, NULL, NULL, 0) >= 0 || errno != EFAULT;
}

static void remember(uintptr_t page_end, lat_signal set[]) {
  for (int way = LAT_HOST_WAYS - 1; way > 0; way--)
    lat_signal_set(&set[way], lat_signal_get(&set[way - 1]));
  lat_signal_set(&set[0], page_end);
}

static void forget_all(void) {
  for (int set = 0; set < 1 << LAT_HOST_SET_BITS; set++)
    for (int way = 0; way < LAT_HOST_WAYS; way++) lat_signal_set(&lat_host_pages[set][way], 0);
}

bool lat_ask_if_on_device(uintptr_t page_end, lat_signal set[], size_t bytes) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, look_for_drivers);
  bool on_device = !can_be_pinned(page_end);
  if (on_device && lat_signal_compare_swap(&may_have_device, false, true)) forget_all();
  if (bytes < LAT_LEAST_UNREMEMBERED_BYTES && !lat_signal_get(&may_have_device))
    remember(page_end, set);
  return on_device;
}
