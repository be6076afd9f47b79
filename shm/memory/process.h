/* Another rank's private memory, which Linux lets us read where it permits. */
#ifndef LAT_SHM_PROCESS_H
#define LAT_SHM_PROCESS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/uio.h>

/** How a process makes itself known. */
typedef struct lat_process {
  int64_t id;
  const struct lat_process *original;
  int64_t nonce; /* in another namespace, the id may be a stranger's */
} lat_process;

/** `*self` must stay in place until the others have tried their copies of it. */
void lat_process_introduce(lat_process *self);
bool lat_process_is_reachable(const lat_process *other);

#define LAT_PROCESS_RUNS 256

/** Runs to be read in few system calls. Start it with `id` set. */
typedef struct {
  int64_t id;
  bool failed;
  int count;
  size_t bytes;
  struct iovec to[LAT_PROCESS_RUNS], from[LAT_PROCESS_RUNS];
} lat_process_copy;

void lat_process_add_run(lat_process_copy *copy, char *to, const char *from, size_t bytes);

/** Copies what is left. False if any run may be missing. */
bool lat_process_flush(lat_process_copy *copy);

#endif
