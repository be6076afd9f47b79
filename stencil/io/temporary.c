#include "stencil/io/temporary.h"

#include "stencil/io/append.h"
#include "stencil/io/names.h"
#include "stencil/io/permissions.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <unistd.h>

/* The original stays open, so that no later file can take its number. */
static lat_status copy_original(lat_temporary *temporary, const char *path) {
  int64_t *bytes = &temporary->original_bytes;
  LAT_TRY(lat_descriptor_open(temporary->target, path, true, &temporary->original, bytes));
  LAT_TRY(lat_descriptor_lock(temporary->original, LAT_LOCK_AGAINST_CUTS, "update", path));
  LAT_TRY(lat_committed_size(temporary->original, path, bytes));
  LAT_TRY(lat_check_size_limit(path, *bytes));
  LAT_TRY(lat_descriptor_copy(temporary->original, temporary->descriptor, path, *bytes));
  return lat_descriptor_flush(temporary->descriptor, path);
}

lat_status lat_temporary_create(lat_temporary *temporary, const char *path,
                                lat_temporary_kind kind) {
  if (!lat_absolute_path(path, temporary->given) || !lat_follow_links(path, temporary->target))
    return LAT_FAIL_ON_PATH("write", path);
  struct stat old;
  bool exists = stat(path, &old) == 0;
  if (exists && !S_ISREG(old.st_mode))
    return LAT_FAIL(LAT_ERR_IO, "cannot write \"%s\": it is not a regular file", path);
  /* A rename would get past the write protection. */
  if (exists && faccessat(AT_FDCWD, path, W_OK, AT_EACCESS) != 0)
    return LAT_FAIL_ON_PATH("write", path);
  temporary->kind = kind == LAT_TEMPORARY_UPDATES && !exists ? LAT_TEMPORARY_STARTS : kind;
  temporary->original = -1;

  uint64_t unique = 0;
  char last_part[32], name[PATH_MAX];
  if (getentropy(&unique, sizeof unique) != 0) return LAT_FAIL_ON_PATH("write", path);
  snprintf(last_part, sizeof last_part, "latcomm-%016" PRIx64 ".part", unique);
  if (!lat_path_beside(temporary->target, last_part, name)) return LAT_FAIL_ON_PATH("write", path);
  temporary->descriptor = (int)TEMP_FAILURE_RETRY(
      open(name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, exists ? 0600 : 0666));
  if (temporary->descriptor < 0) return LAT_FAIL_ON_PATH("write", path);
  memcpy(temporary->name, name, strlen(name) + 1);
  lat_status status =
      temporary->kind == LAT_TEMPORARY_UPDATES ? copy_original(temporary, path) : LAT_OK;
  if (status != LAT_OK) lat_temporary_discard(temporary);
  return status;
}

/* Or the update would drop what another writer has committed, or is about to. */
static lat_status lock_unchanged_original(const lat_temporary *temporary) {
  const char *target = temporary->target;
  int64_t bytes = 0;
  LAT_TRY(lat_descriptor_lock(temporary->original, LAT_LOCK_TO_WRITE, "update", target));
  LAT_TRY(lat_check_still_named(temporary->original, target, target));
  LAT_TRY(lat_committed_size(temporary->original, target, &bytes));
  if (bytes == temporary->original_bytes) return LAT_OK;
  return LAT_FAIL(LAT_ERR_IO, "cannot update \"%s\": another writer has changed its size meanwhile",
                  target);
}

/* A link fails if the target exists, also on NFS. Some file systems have only the rename. */
static lat_status take_name(const lat_temporary *temporary) {
  const char *target = temporary->target;
  if (temporary->kind == LAT_TEMPORARY_STARTS) {
    if (link(temporary->name, target) == 0) {
      unlink(temporary->name);
      return LAT_OK;
    }
    if (errno == EEXIST || access(target, F_OK) == 0)
      return LAT_FAIL(LAT_ERR_IO, "cannot start \"%s\": another writer has made it meanwhile",
                      target);
  }
  return rename(temporary->name, target) == 0 ? LAT_OK : LAT_FAIL_ON_PATH("replace", target);
}

/* Makes the rename outlast a power cut. Some file systems cannot flush a folder, and need not. */
static lat_status flush_folder(int folder, const char *target) {
  if (folder < 0 || TEMP_FAILURE_RETRY(fsync(folder)) == 0 || errno == EINVAL || errno == ENOTSUP)
    return LAT_OK;
  return LAT_FAIL(
      LAT_ERR_IO,
      "\"%s\" is in place, but may not outlast a power cut: cannot flush its folder: %s", target,
      strerror(errno));
}

static void close_original(lat_temporary *temporary) {
  if (temporary->original >= 0) lat_descriptor_release(temporary->original);
  temporary->original = -1;
}

lat_status lat_temporary_publish(lat_temporary *temporary) {
  const char *target = temporary->target;
  if (temporary->kind == LAT_TEMPORARY_UPDATES) LAT_TRY(lock_unchanged_original(temporary));
  lat_refresh_path(target);
  if (!lat_inherit_permissions(target, temporary->descriptor))
    return LAT_FAIL_ON_PATH("keep the permissions of", target);
  LAT_TRY(lat_descriptor_close(&temporary->descriptor, target));

  char path[PATH_MAX];
  lat_path_beside(target, ".", path);
  int folder = (int)TEMP_FAILURE_RETRY(open(path, O_RDONLY | O_CLOEXEC));
  /* A folder that takes files but may not be read cannot be flushed. */
  if (folder < 0 && errno != EACCES) return LAT_FAIL_ON_PATH("open the folder of", target);
  lat_status status = take_name(temporary);
  if (status == LAT_OK) {
    temporary->name[0] = '\0';
    close_original(temporary);
    status = flush_folder(folder, target);
  }
  if (folder >= 0) close(folder);
  return status;
}

void lat_temporary_discard(lat_temporary *temporary) {
  if (!temporary->name[0]) return;
  if (temporary->descriptor >= 0) close(temporary->descriptor);
  close_original(temporary);
  unlink(temporary->name);
  temporary->name[0] = '\0';
}
