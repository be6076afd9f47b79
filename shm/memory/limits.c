#include "shm/memory/limits.h"

#include <stdatomic.h>
#include <stdint.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

/* For what MPI allocates as it makes a window. */
#define SLACK_BYTES ((size_t)16 << 20)

static _Atomic size_t claimed_bytes;

static size_t limit_on(int resource) {
  struct rlimit limit;
  return getrlimit(resource, &limit) || limit.rlim_cur == RLIM_INFINITY ? SIZE_MAX : limit.rlim_cur;
}

static bool can_map(size_t bytes) {
  void *trial = mmap(NULL, bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  return trial != MAP_FAILED && munmap(trial, bytes) == 0;
}

bool lat_address_space_claim(size_t bytes) {
  size_t total = atomic_fetch_add(&claimed_bytes, bytes) + bytes;
  size_t limit = lat_address_space_limit();
  if (limit == SIZE_MAX || (total <= limit / 4 && can_map(2 * bytes + SLACK_BYTES))) return true;
  lat_address_space_return(bytes);
  return false;
}

void lat_address_space_return(size_t bytes) { atomic_fetch_sub(&claimed_bytes, bytes); }

size_t lat_address_space_limit(void) { return limit_on(RLIMIT_AS); }
size_t lat_file_size_limit(void) { return limit_on(RLIMIT_FSIZE); }

bool lat_machine_can_hold(size_t bytes) {
  return bytes / (size_t)sysconf(_SC_PAGESIZE) < (size_t)sysconf(_SC_PHYS_PAGES);
}
