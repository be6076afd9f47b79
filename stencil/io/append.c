#include "stencil/io/append.h"

#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

lat_status lat_append_hold(lat_append *append, const char *name, const char *path) {
  lat_status status = lat_descriptor_open(name, path, true, &append->descriptor, &append->old_end);
  append->held = append->descriptor >= 0;
  LAT_TRY(status);
  /* A second appender would overwrite or cut off what the first commits. Lustre may be mounted
   * without locks, so no other failure counts. */
  if (flock(append->descriptor, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK)
    return LAT_FAIL(LAT_ERR_IO, "cannot append to \"%s\": another writer has it locked", path);
  struct stat about; /* the last holder may have added to it since it was opened */
  if (fstat(append->descriptor, &about) != 0) return LAT_FAIL_ON_PATH("write", path);
  append->old_end = about.st_size;
  return LAT_OK;
}

lat_status lat_append_release(lat_append *append, const char *path, bool cut_back) {
  if (!append->held) return LAT_OK;
  lat_status status = LAT_OK;
  if (cut_back && TEMP_FAILURE_RETRY(ftruncate(append->descriptor, append->old_end)) != 0)
    status = LAT_FAIL_ON_PATH("drop the uncommitted end of", path);
  flock(append->descriptor, LOCK_UN); /* a forked child would keep the lock past the close */
  close(append->descriptor);
  append->held = false;
  return status;
}
