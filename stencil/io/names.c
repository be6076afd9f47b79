#include "stencil/io/names.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

enum { MOST_LINKS = 40 };

/* A folder that is found to have changed forgets the names in it. Any failure is left to the call
 * that uses the path. */
static void refresh(int descriptor, const char *path) {
  struct statx about;
  statx(descriptor, path, AT_EMPTY_PATH | AT_STATX_FORCE_SYNC, STATX_BASIC_STATS, &about);
}

void lat_refresh_path(const char *path) {
  char start[PATH_MAX];
  for (const char *end = path; *end;) {
    end = strchrnul(end + 1, '/');
    *(char *)mempcpy(start, path, (size_t)(end - path)) = '\0';
    refresh(AT_FDCWD, start);
  }
}

void lat_refresh_file(int descriptor) { refresh(descriptor, ""); }

bool lat_path_beside(const char *file, const char *name, char result[PATH_MAX]) {
  size_t kept = name[0] == '/' ? 0 : (size_t)(strrchr(file, '/') - file) + 1;
  size_t added = strlen(name) + 1;
  errno = ENAMETOOLONG;
  if (kept + added > PATH_MAX) return false;
  memmove(result, file, kept);
  memcpy(result + kept, name, added);
  return true;
}

bool lat_absolute_path(const char *path, char result[PATH_MAX]) {
  if (path[0] != '/') {
    if (!getcwd(result, PATH_MAX - 1)) return false;
    memcpy(result + strlen(result), "/", 2);
  }
  return lat_path_beside(result, path, result);
}

bool lat_follow_links(const char *path, char target[PATH_MAX]) {
  if (!lat_absolute_path(path, target)) return false;
  for (int links = 0; links < MOST_LINKS; links++) {
    char link[PATH_MAX] = "";
    lat_refresh_path(target);
    if (readlink(target, link, sizeof link - 1) < 0) return errno == EINVAL || errno == ENOENT;
    if (!lat_path_beside(target, link, target)) return false;
  }
  errno = ELOOP;
  return false;
}

/* NFS, Lustre and GPFS give a file one number on all nodes. A FUSE or SMB client need not. */
static bool may_make_up_inodes(const struct statfs *system) {
  const uint32_t fuse = 0x65735546, cifs = 0xff534d42, smb2 = 0xfe534d42;
  uint32_t type = (uint32_t)system->f_type;
  return type == fuse || type == cifs || type == smb2;
}

lat_status lat_identify(int descriptor, const char *path, lat_identity *identity) {
  struct stat about;
  struct statfs system;
  if (TEMP_FAILURE_RETRY(fstat(descriptor, &about)) != 0 ||
      TEMP_FAILURE_RETRY(fstatfs(descriptor, &system)) != 0)
    return LAT_FAIL_ON_PATH("read", path);
  *identity = (lat_identity){about.st_ino, about.st_mtim.tv_sec, about.st_mtim.tv_nsec,
                             may_make_up_inodes(&system)};
  return LAT_OK;
}

bool lat_is_same_file(lat_identity a, lat_identity b) {
  return a.inode == b.inode || (a.is_inode_local && a.changed_seconds == b.changed_seconds &&
                                a.changed_nanoseconds == b.changed_nanoseconds);
}

lat_status lat_check_still_named(int descriptor, const char *name, const char *path) {
  struct stat held, named;
  lat_refresh_path(name);
  if (fstat(descriptor, &held) == 0 && stat(name, &named) == 0) {
    if (held.st_dev == named.st_dev && held.st_ino == named.st_ino) return LAT_OK;
  } else if (errno != ENOENT && errno != ESTALE) {
    return LAT_FAIL_ON_PATH("write", path);
  }
  return LAT_FAIL(LAT_ERR_IO, "cannot write \"%s\": it has been replaced or moved meanwhile", path);
}
