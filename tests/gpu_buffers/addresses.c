/* Telling a GPU's addresses from the host's. */
#include "tests/support/gpu_mpi.h"
#include "tests/support/harness.h"

#include <dlfcn.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

static void check_host_memory(void) {
  static const char constant[] = "read-only";
  static char variable[8];
  char on_stack[8] = {0}, *allocated = malloc(8);
  void *shared = NULL;
  OK(lat_alloc_local(8, &shared));
  const void *addresses[] = {constant, variable, on_stack, allocated, shared, NULL};
  for (int i = 0; i < 6; i++) cr_assert_not(lat_memory_is_on_device(addresses[i], 8), "%d", i);
  OK(lat_free_local(shared));
  free(allocated);
}

/* Host memory of this size is used and unmapped, and a device gets its address. */
static void check_reuse(size_t bytes) {
  char *memory = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  cr_assert_not(lat_memory_is_on_device(memory, bytes));
  cr_assert_eq(mmap(memory, bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0),
               memory);
  cr_assert(lat_memory_is_on_device(memory, 8));
  munmap(memory, bytes);
}

/* The kernel's clock page is mapped as an AMD GPU's memory can be: readable, but with no ordinary
 * page behind it. An emulator may have none. */
static void check_bus_window(void) {
  FILE *maps = fopen("/proc/self/maps", "r");
  char line[4096];
  void *window = NULL;
  while (fgets(line, sizeof line, maps))
    if (strstr(line, "[vvar]")) cr_assert_eq(sscanf(line, "%p", &window), 1);
  fclose(maps);
  if (window) cr_assert(lat_memory_is_on_device(window, 8));
}

static void check_that_the_stand_in_faults(const volatile char *device) {
  pid_t child = fork();
  if (!child) {
    signal(SIGSEGV, SIG_DFL);
    _exit(*device);
  }
  int status = 0;
  waitpid(child, &status, 0);
  cr_assert(WIFSIGNALED(status) && WTERMSIG(status) == SIGSEGV);
}

Test(gpu_buffers, with_a_driver_even_the_first_device_buffer_may_reuse_an_address) {
  cr_assert(dlopen(DRIVER, RTLD_NOW | RTLD_LOCAL), "%s", dlerror());
  check_reuse(8);
  check_host_memory();
  check_bus_window();
}

Test(gpu_buffers, without_a_driver_read_only_memory_is_the_hosts) {
  char *page = mmap(NULL, 8, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  *page = 1;
  cr_assert_eq(mprotect(page, 8, PROT_READ), 0);
  cr_assert_not(lat_memory_is_on_device(page, 8));
  munmap(page, 8);
}

Test(gpu_buffers, addresses_are_told_apart_even_after_reuse) {
  check_host_memory();
  check_reuse(1 << 20); /* is never remembered */
  check_reuse(8);       /* nor is this, now that a device has been seen */
  check_host_memory();
  for (gpu_addresses kind = GPU_RESERVED; kind <= GPU_HIGH; kind++) {
    char *device = gpu_alloc(4096, kind);
    cr_assert(lat_memory_is_on_device(device + 4095, 1));
    cr_assert_not(lat_memory_is_on_device(device, 0));
    if (kind == GPU_RESERVED) check_that_the_stand_in_faults(device);
    gpu_free(device);
  }
}
