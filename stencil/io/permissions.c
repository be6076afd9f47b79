#include "stencil/io/permissions.h"

#include <errno.h>
#include <linux/limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

/* `lists` has room for two. A list that is already right is not set, as a server may refuse that.
 */
static bool inherit_list(const char *path, int descriptor, const char *attribute, char *lists) {
  char *wanted = lists, *found = lists + XATTR_SIZE_MAX;
  ssize_t bytes = getxattr(path, attribute, wanted, XATTR_SIZE_MAX);
  if (bytes < 0 && errno != ENODATA && errno != ENOTSUP) return false;
  ssize_t found_bytes = fgetxattr(descriptor, attribute, found, XATTR_SIZE_MAX);
  if (bytes < 0) /* the folder may have handed one down */
    return found_bytes < 0 || fremovexattr(descriptor, attribute) == 0;
  if (found_bytes == bytes && memcmp(wanted, found, (size_t)bytes) == 0) return true;
  return fsetxattr(descriptor, attribute, wanted, (size_t)bytes, 0) == 0;
}

static bool inherit_access_lists(const char *path, int descriptor) {
  char *lists = malloc(2 * (size_t)XATTR_SIZE_MAX);
  bool done = lists && inherit_list(path, descriptor, "system.posix_acl_access", lists) &&
              inherit_list(path, descriptor, "system.nfs4_acl", lists);
  free(lists);
  return done;
}

bool lat_inherit_permissions(const char *path, int descriptor) {
  struct stat old;
  if (stat(path, &old) != 0) return errno == ENOENT;
  /* Only root can keep another's ownership, and only a member the group. The old group's rights
   * must not pass to a different one. */
  bool same_group = fchown(descriptor, old.st_uid, old.st_gid) == 0 ||
                    fchown(descriptor, (uid_t)-1, old.st_gid) == 0;
  mode_t mode = old.st_mode & ALLPERMS;
  if (!same_group) mode &= ~(mode_t)S_IRWXG | (mode & S_IRWXO) << 3;
  /* The list comes last where it can, since an NFSv4 server may drop it at a change of mode. */
  return fchmod(descriptor, mode) == 0 && inherit_access_lists(path, descriptor) &&
         (same_group || fchmod(descriptor, mode) == 0);
}
