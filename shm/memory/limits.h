/* The process's limits on address space (ulimit -v) and file size (ulimit -f). They are checked
 * before memory is shared, because MPI hangs past the first and SIGXFSZ kills past the second.
 * Local, and safe from any thread. */
#ifndef LAT_SHM_LIMITS_H
#define LAT_SHM_LIMITS_H

#include <stdbool.h>
#include <stddef.h>

/** Counts `bytes` as mapped for sharing, if twice that can be mapped now and the count stays within
 *  a quarter of the limit. The rest is left to the program, which did not plan for peers' memory.
 */
bool lat_address_space_claim(size_t bytes);
void lat_address_space_return(size_t bytes);

/* SIZE_MAX if there is none. */
size_t lat_address_space_limit(void);
size_t lat_file_size_limit(void);

/** A nameless file has no limit of its own, and backing more than there is would end the process.
 */
bool lat_machine_can_hold(size_t bytes);

#endif
