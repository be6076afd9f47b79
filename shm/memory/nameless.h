/* Files of memory that have no name, so that no file system limits them and none is left behind.
 * Another process opens one through /proc. Local, and safe from any thread. */
#ifndef LAT_SHM_NAMELESS_H
#define LAT_SHM_NAMELESS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/** How another process finds the file, and knows it for the right one. */
typedef struct {
  int64_t process, descriptor; /* the descriptor is -1 if there is no file */
  uint64_t device, inode;
  uint64_t size_limit; /* the maker's ulimit -f */
} lat_nameless_file;

/** An empty one. Close its descriptor once no more processes need to open it. */
lat_nameless_file lat_nameless_make(void);

/** Makes the file at least so long. */
bool lat_nameless_extend(const lat_nameless_file *file, size_t bytes);

/** Maps part of any process's file, where huge pages can hold it. NULL if it cannot be opened, or
 *  does not reach so far. Core dumps leave it out. Release it with munmap. */
char *lat_nameless_map(const lat_nameless_file *file, size_t offset, size_t bytes);

/** Copies from the offset to `to` or, if that is NULL, from `from` to the offset. Maps nothing. */
bool lat_nameless_copy(const lat_nameless_file *file, size_t offset, void *to, const void *from,
                       size_t bytes);

/** Whether this process may open the file, and write wherever its maker may. */
bool lat_nameless_is_reachable(const lat_nameless_file *file);

/** Whether a store to a page that is not yet backed is as safe as one to malloc's memory. */
bool lat_nameless_backs_on_touch(void);

#endif
