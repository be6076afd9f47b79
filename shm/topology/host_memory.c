#include "shm/topology/host_memory.h"

#include "shm/memory/local.h"

#include <dlfcn.h>
#include <errno.h>
#include <linux/futex.h>
#include <pthread.h>
#include <sys/syscall.h>
#include <unistd.h>

lat_signal lat_host_pages[1 << LAT_HOST_SET_BITS][LAT_HOST_WAYS];
static lat_signal has_seen_device;
static bool has_driver;
static uintptr_t heap_start;

__attribute__((constructor)) static void find_heap(void) { heap_start = (uintptr_t)sbrk(0); }

/* A GPU-aware MPI loads its GPU's driver as it starts. Intel's is not looked for, since the host
 * never has the addresses of such a GPU. */
static void look_for_drivers(void) {
  static const char *const drivers[] = {"libcuda.so.1", "libhsa-runtime64.so.1"};
  for (size_t i = 0; i < sizeof drivers / sizeof *drivers; i++) {
    void *driver = dlopen(drivers[i], RTLD_LAZY | RTLD_NOLOAD);
    has_driver |= driver != NULL;
    if (driver) dlclose(driver);
  }
}

/* Futex calls report a fault as an error, are in every kernel and are allowed in containers. To
 * find a shared futex the kernel pins its page, while for a private one it only reads the word. A
 * thread that waits on that very word may be woken, which every user of futexes has to tolerate. */
static bool faults(uintptr_t page_end) {
  uintptr_t word = page_end + 1 - sizeof(uint32_t);
  int operation = has_driver ? FUTEX_WAKE : FUTEX_CMP_REQUEUE_PRIVATE;
  return syscall(SYS_futex, word, operation, 0, NULL, word, 0) < 0 && errno == EFAULT;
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

bool lat_ask_if_on_device(const void *data, lat_signal set[], size_t bytes) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, look_for_drivers);
  uintptr_t address = (uintptr_t)data, page_end = address | 4095;
  bool on_heap = address >= heap_start && address < (uintptr_t)sbrk(0);
  if (!on_heap && !lat_local_offset(data, 1) && faults(page_end)) {
    if (lat_signal_compare_swap(&has_seen_device, false, true)) forget_all();
    return true;
  }
  bool may_be_reused = !on_heap && (has_driver || lat_signal_get(&has_seen_device));
  if (bytes < LAT_LEAST_UNREMEMBERED_BYTES && !may_be_reused) remember(page_end, set);
  return false;
}
