#include "stencil/io/append.h"
#include "lattice/core/agree.h"

#include <endian.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#define MARK_NAME "user.latcomm.append.1" /* ends in the version of the mark */
enum { DIGESTED_BYTES = 256 };

/* Little-endian. A file keeps its attributes when `cp` overwrites it, so a mark counts only while
 * the last bytes before `end` are the same. */
typedef struct {
  uint64_t end, digest;
} mark;

static lat_status make_mark(int descriptor, const char *path, int64_t end, mark *made) {
  char last[DIGESTED_BYTES];
  size_t bytes = end < DIGESTED_BYTES ? (size_t)end : DIGESTED_BYTES;
  LAT_TRY(lat_descriptor_move(descriptor, path, LAT_FROM_FILE, end - (int64_t)bytes, last, bytes));
  *made = (mark){htole64((uint64_t)end), htole64((uint64_t)lat_digest(0, last, bytes))};
  return LAT_OK;
}

lat_status lat_committed_size(const char *name, const char *path, int64_t *size) {
  mark found, expected;
  *size = INT64_MAX;
  if (getxattr(name, MARK_NAME, &found, sizeof found) != sizeof found) return LAT_OK;
  int descriptor = -1;
  int64_t whole = 0, end = (int64_t)le64toh(found.end);
  lat_status status = lat_descriptor_open(name, path, false, &descriptor, &whole);
  if (status == LAT_OK && end >= 0 && end <= whole) {
    status = make_mark(descriptor, path, end, &expected);
    if (status == LAT_OK && expected.digest == found.digest) *size = end;
  }
  if (descriptor >= 0) close(descriptor);
  return status;
}

static lat_status cut_back(const lat_append *append, const char *path) {
  if (TEMP_FAILURE_RETRY(ftruncate(append->descriptor, append->old_end)) == 0) return LAT_OK;
  return LAT_FAIL_ON_PATH("drop the uncommitted end of", path);
}

static lat_status remove_mark(const lat_append *append, const char *path) {
  if (fremovexattr(append->descriptor, MARK_NAME) == 0 || errno == ENODATA || errno == ENOTSUP)
    return LAT_OK;
  return LAT_FAIL_ON_PATH("write", path);
}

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
  LAT_TRY(lat_committed_size(name, path, &append->old_end));
  if (append->old_end < about.st_size)
    LAT_TRY(cut_back(append, path));
  else
    append->old_end = about.st_size;

  mark made;
  LAT_TRY(make_mark(append->descriptor, path, append->old_end, &made));
  if (fsetxattr(append->descriptor, MARK_NAME, &made, sizeof made, 0) != 0 && errno != ENOTSUP)
    return LAT_FAIL_ON_PATH("write", path);
  append->marked = true;
  return LAT_OK;
}

lat_status lat_append_commit(lat_append *append, const char *path) {
  LAT_TRY(remove_mark(append, path));
  LAT_TRY(lat_descriptor_flush(append->descriptor, path)); /* or a power cut could bring it back */
  append->marked = false;
  return LAT_OK;
}

lat_status lat_append_release(lat_append *append, const char *path) {
  if (!append->held) return LAT_OK;
  lat_status status = append->marked ? cut_back(append, path) : LAT_OK;
  if (append->marked && status == LAT_OK) status = remove_mark(append, path);
  flock(append->descriptor, LOCK_UN); /* a forked child would keep the lock past the close */
  close(append->descriptor);
  append->held = false;
  return status;
}
