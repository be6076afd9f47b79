#include "shm/memory/process.h"

#include "shm/sync/wait.h"

#include <string.h>
#include <unistd.h>

/* One call moves less than 2 GiB. */
#define LONGEST_RUN (((size_t)1 << 30) / LAT_PROCESS_RUNS)

void lat_process_introduce(lat_process *self) {
  *self = (lat_process){getpid(), self, (int64_t)(lat_now() * 1e9)};
}

bool lat_process_is_reachable(const lat_process *other) {
  lat_process seen = {0};
  lat_process_copy copy = {.id = other->id};
  lat_process_add_run(&copy, (char *)&seen, (const char *)other->original, sizeof seen);
  return lat_process_flush(&copy) && memcmp(&seen, other, sizeof seen) == 0;
}

void lat_process_add_run(lat_process_copy *copy, char *to, const char *from, size_t bytes) {
  for (size_t done = 0; done < bytes; done += LONGEST_RUN) {
    if (copy->count == LAT_PROCESS_RUNS) lat_process_flush(copy);
    size_t length = bytes - done < LONGEST_RUN ? bytes - done : LONGEST_RUN;
    copy->to[copy->count] = (struct iovec){to + done, length};
    copy->from[copy->count++] = (struct iovec){(char *)from + done, length};
    copy->bytes += length;
  }
}

bool lat_process_flush(lat_process_copy *copy) {
  unsigned long count = (unsigned long)copy->count;
  copy->failed = copy->failed || process_vm_readv((pid_t)copy->id, copy->to, count, copy->from,
                                                  count, 0) != (ssize_t)copy->bytes;
  copy->count = 0;
  copy->bytes = 0;
  return !copy->failed;
}
