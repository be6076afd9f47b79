#include "stencil/io/temporary.h"

#include "stencil/io/append.h"

#include <fcntl.h>
#include <inttypes.h>
#include <linux/limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/random.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

enum { MOST_LINKS = 40, COPY_BYTES = 1 << 30 };

/* `name` as seen from the folder that holds the absolute path `file`, which may be `result`. */
static bool path_beside(const char *file, const char *name, char result[PATH_MAX]) {
  size_t kept = name[0] == '/' ? 0 : (size_t)(strrchr(file, '/') - file) + 1;
  size_t added = strlen(name) + 1;
  errno = ENAMETOOLONG;
  if (kept + added > PATH_MAX) return false;
  memmove(result, file, kept);
  memcpy(result + kept, name, added);
  return true;
}

/* Unlike realpath, this follows a link to a file that does not exist yet. */
static bool follow_links(const char *path, char target[PATH_MAX]) {
  if (path[0] != '/') {
    if (!getcwd(target, PATH_MAX - 1)) return false;
    memcpy(target + strlen(target), "/", 2);
  }
  if (!path_beside(target, path, target)) return false;
  for (int links = 0; links < MOST_LINKS; links++) {
    char link[PATH_MAX] = "";
    if (readlink(target, link, sizeof link - 1) < 0) return errno == EINVAL || errno == ENOENT;
    if (!path_beside(target, link, target)) return false;
  }
  errno = ELOOP;
  return false;
}

static lat_status copy_contents(const char *path, int to) {
  int64_t left = 0;
  LAT_TRY(lat_committed_size(path, path, &left));
  int from = (int)TEMP_FAILURE_RETRY(open(path, O_RDONLY | O_CLOEXEC));
  if (from < 0) return LAT_FAIL_ON_PATH("read", path);
  ssize_t copied = 0;
  do {
    copied = TEMP_FAILURE_RETRY(sendfile(to, from, NULL, left < COPY_BYTES ? left : COPY_BYTES));
    left -= copied > 0 ? copied : 0;
  } while (copied > 0);
  lat_status status = copied == 0 ? lat_descriptor_flush(to, path) : LAT_FAIL_ON_PATH("copy", path);
  close(from);
  return status;
}

lat_status lat_temporary_create(lat_temporary *temporary, const char *path, bool copy) {
  if (!follow_links(path, temporary->target)) return LAT_FAIL_ON_PATH("write", path);
  struct stat old;
  bool exists = stat(path, &old) == 0;
  if (exists && !S_ISREG(old.st_mode))
    return LAT_FAIL(LAT_ERR_IO, "cannot write \"%s\": it is not a regular file", path);
  /* A rename would get past the write protection. */
  if (exists && faccessat(AT_FDCWD, path, W_OK, AT_EACCESS) != 0)
    return LAT_FAIL_ON_PATH("write", path);
  if (exists && copy) LAT_TRY(lat_check_size_limit(path, old.st_size));

  uint64_t unique = 0;
  char last_part[32], name[PATH_MAX];
  if (getentropy(&unique, sizeof unique) != 0) return LAT_FAIL_ON_PATH("write", path);
  snprintf(last_part, sizeof last_part, "latcomm-%016" PRIx64 ".part", unique);
  if (!path_beside(temporary->target, last_part, name)) return LAT_FAIL_ON_PATH("write", path);
  temporary->descriptor = (int)TEMP_FAILURE_RETRY(
      open(name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, exists ? 0600 : 0666));
  if (temporary->descriptor < 0) return LAT_FAIL_ON_PATH("write", path);
  memcpy(temporary->name, name, strlen(name) + 1);
  return exists && copy ? copy_contents(path, temporary->descriptor) : LAT_OK;
}

static bool inherit_access_list(const char *path, int descriptor) {
  static const char attribute[] = "system.posix_acl_access";
  char *list = malloc(XATTR_SIZE_MAX);
  if (!list) return false;
  ssize_t bytes = getxattr(path, attribute, list, XATTR_SIZE_MAX);
  if (bytes < 0) fremovexattr(descriptor, attribute); /* what the folder handed down */
  bool done = bytes < 0 || fsetxattr(descriptor, attribute, list, (size_t)bytes, 0) == 0;
  free(list);
  return done;
}

static bool inherit_permissions(const char *path, int descriptor) {
  struct stat old;
  if (stat(path, &old) != 0) return errno == ENOENT;
  /* Only root can keep another's ownership, and only a member the group. The old group's rights
   * must not pass to a different one. */
  bool same_group = fchown(descriptor, old.st_uid, old.st_gid) == 0 ||
                    fchown(descriptor, (uid_t)-1, old.st_gid) == 0;
  mode_t mode = old.st_mode & ALLPERMS;
  if (!same_group) mode &= ~(mode_t)S_IRWXG | (mode & S_IRWXO) << 3;
  return inherit_access_list(path, descriptor) && fchmod(descriptor, mode) == 0;
}

/* Makes the rename outlast a power cut. Either name holds a whole file, so this cannot fail. */
static void flush_folder_of(const char *file) {
  char folder[PATH_MAX];
  int descriptor = path_beside(file, ".", folder) ? open(folder, O_RDONLY | O_CLOEXEC) : -1;
  if (descriptor < 0) return;
  TEMP_FAILURE_RETRY(fsync(descriptor));
  close(descriptor);
}

/* A link fails if the target exists, also on NFS. Some file systems have only the rename. */
static lat_status take_name(const lat_temporary *temporary, bool replaces) {
  const char *target = temporary->target;
  if (!replaces && link(temporary->name, target) == 0) {
    unlink(temporary->name);
    return LAT_OK;
  }
  if (!replaces && access(target, F_OK) == 0)
    return LAT_FAIL(LAT_ERR_IO, "cannot start \"%s\": another writer has made it meanwhile",
                    target);
  return rename(temporary->name, target) == 0 ? LAT_OK : LAT_FAIL_ON_PATH("replace", target);
}

lat_status lat_temporary_publish(lat_temporary *temporary, bool replaces) {
  if (!inherit_permissions(temporary->target, temporary->descriptor))
    return LAT_FAIL_ON_PATH("keep the permissions of", temporary->target);
  LAT_TRY(lat_descriptor_close(&temporary->descriptor, temporary->target));
  LAT_TRY(take_name(temporary, replaces));
  temporary->name[0] = '\0';
  flush_folder_of(temporary->target);
  return LAT_OK;
}

void lat_temporary_discard(lat_temporary *temporary) {
  if (!temporary->name[0]) return;
  if (temporary->descriptor >= 0) close(temporary->descriptor);
  unlink(temporary->name);
  temporary->name[0] = '\0';
}
