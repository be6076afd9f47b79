#include "stencil/io/descriptor.h"

#include <fcntl.h>
#include <linux/magic.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

/* Lustre and its like keep the nodes' caches coherent. NFS does not: a node may write back a whole
 * page of which another node owns a part, or read its own stale copy. Direct access bypasses the
 * cache, and on NFS needs no alignment. A file that is only read is revalidated as it is opened. */
static bool set_caching(int descriptor, bool writable) {
  struct statfs system = {0};
  if (writable && TEMP_FAILURE_RETRY(fstatfs(descriptor, &system)) != 0) return false;
  return fcntl(descriptor, F_SETFL, system.f_type == NFS_SUPER_MAGIC ? O_DIRECT : 0) == 0;
}

lat_status lat_descriptor_open(const char *name, const char *path, bool writable, int *descriptor,
                               int64_t *size) {
  const char *verb = writable ? "write" : "read";
  /* Without O_NONBLOCK, opening a pipe would wait for its writer. set_caching clears it. */
  int flags = (writable ? O_RDWR : O_RDONLY) | O_CLOEXEC | O_NONBLOCK;
  struct stat about = {.st_mode = S_IFDIR}; /* if the open says so */
  *descriptor = (int)TEMP_FAILURE_RETRY(open(name, flags));
  if (*descriptor < 0 ? errno != EISDIR : TEMP_FAILURE_RETRY(fstat(*descriptor, &about)) != 0)
    return LAT_FAIL_ON_PATH(verb, path);
  if (!S_ISREG(about.st_mode))
    return LAT_FAIL(LAT_ERR_IO, "cannot %s \"%s\": it is not a regular file", verb, path);
  *size = about.st_size;
  return set_caching(*descriptor, writable) ? LAT_OK : LAT_FAIL_ON_PATH(verb, path);
}

/* The locked bytes lie past all data, because on CIFS a lock blocks other descriptors' access. */
#define CUT_BYTE (INT64_MAX - 2)
#define WRITE_BYTE (INT64_MAX - 1)

/* Not flock, which on GPFS holds only within a node. The lock is the descriptor's, and not the
 * process's. */
static int set_lock(int descriptor, short type, off_t byte) {
  struct flock lock = {.l_type = type, .l_whence = SEEK_SET, .l_start = byte, .l_len = 1};
  return fcntl(descriptor, F_OFD_SETLK, &lock);
}

lat_status lat_descriptor_lock(int descriptor, lat_lock_purpose purpose, const char *verb,
                               const char *path) {
  short type = purpose == LAT_LOCK_AGAINST_CUTS ? F_RDLCK : F_WRLCK;
  off_t byte = purpose == LAT_LOCK_TO_WRITE ? WRITE_BYTE : CUT_BYTE;
  if (TEMP_FAILURE_RETRY(set_lock(descriptor, type, byte)) == 0 ||
      (errno != EAGAIN && errno != EACCES))
    return LAT_OK;
  return LAT_FAIL(LAT_ERR_IO, "cannot %s \"%s\": another writer has it locked", verb, path);
}

void lat_descriptor_release(int descriptor) {
  set_lock(descriptor, F_UNLCK, WRITE_BYTE);
  set_lock(descriptor, F_UNLCK, CUT_BYTE);
  close(descriptor);
}

/* Plain reads and writes, since GPFS and Lustre may refuse the calls that copy in the kernel. */
lat_status lat_descriptor_copy(int from, int to, const char *path, int64_t bytes) {
  enum { PIECE_BYTES = 1 << 20 };
  char *piece = malloc(PIECE_BYTES);
  lat_status status = piece ? LAT_OK : LAT_OUT_OF_MEMORY("copying a file");
  for (int64_t done = 0; done < bytes && status == LAT_OK; done += PIECE_BYTES) {
    size_t size = bytes - done < PIECE_BYTES ? (size_t)(bytes - done) : PIECE_BYTES;
    status = lat_descriptor_move(from, path, LAT_FROM_FILE, done, piece, size);
    if (status == LAT_OK) status = lat_descriptor_move(to, path, LAT_TO_FILE, done, piece, size);
  }
  free(piece);
  return status;
}

lat_status lat_check_size_limit(const char *path, int64_t size) {
  struct rlimit limit;
  if (getrlimit(RLIMIT_FSIZE, &limit) != 0 || (rlim_t)size <= limit.rlim_cur) return LAT_OK;
  return LAT_FAIL(LAT_ERR_IO, "cannot write \"%s\": %s: ulimit -f allows %llu bytes", path,
                  strerror(EFBIG), (unsigned long long)limit.rlim_cur);
}

lat_status lat_descriptor_move(int descriptor, const char *path, lat_file_direction direction,
                               int64_t offset, char *data, size_t bytes) {
  bool writes = direction == LAT_TO_FILE;
  if (writes && bytes) LAT_TRY(lat_check_size_limit(path, offset + (int64_t)bytes));
  /* A short count is no error. If there is one, the next call tells it. */
  while (bytes) {
    ssize_t moved = TEMP_FAILURE_RETRY(writes ? pwrite(descriptor, data, bytes, offset)
                                              : pread(descriptor, data, bytes, offset));
    if (moved < 0) return LAT_FAIL_ON_PATH(writes ? "write" : "read", path);
    if (moved == 0 && writes)
      return LAT_FAIL(LAT_ERR_IO, "cannot write \"%s\": it takes no more bytes", path);
    if (moved == 0)
      return LAT_FAIL(LAT_ERR_IO, "\"%s\" is too short: it has shrunk since it was opened", path);
    data += moved;
    offset += moved;
    bytes -= (size_t)moved;
  }
  return LAT_OK;
}

lat_status lat_descriptor_resize(int descriptor, const char *path, int64_t size) {
  if (TEMP_FAILURE_RETRY(ftruncate(descriptor, size)) == 0) return LAT_OK;
  return LAT_FAIL_ON_PATH("write", path);
}

void lat_descriptor_start_flush(int descriptor, int64_t offset, size_t bytes) {
  sync_file_range(descriptor, offset, (off_t)bytes, SYNC_FILE_RANGE_WRITE);
}

lat_status lat_descriptor_flush(int descriptor, const char *path) {
  return TEMP_FAILURE_RETRY(fsync(descriptor)) == 0 ? LAT_OK : LAT_FAIL_ON_PATH("write", path);
}

/* A network file system may report a full disk or quota only now. */
lat_status lat_descriptor_close(int *descriptor, const char *path) {
  bool closed = close(*descriptor) == 0 || errno == EINTR; /* Linux has closed it even then */
  *descriptor = -1;
  return closed ? LAT_OK : LAT_FAIL_ON_PATH("write", path);
}
