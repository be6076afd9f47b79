#include "shm/memory/nameless.h"

#include "shm/memory/limits.h"
#include "shm/memory/pages.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <pthread.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#ifdef LAT_SIMULATED
#define MAKES_FILES false /* thousands of simulated ranks share one table of descriptors */
#else
#define MAKES_FILES true
#endif

/* No descriptor is kept for a peer, since a node may have more ranks than a process has to spare.
 * One is held in reserve, in case the program has used up the rest. */
static pthread_mutex_t guard = PTHREAD_MUTEX_INITIALIZER;
static int reserve = -1;

static int new_descriptor(void) { return MAKES_FILES ? memfd_create("latcomm", MFD_CLOEXEC) : -1; }

lat_nameless_file lat_nameless_make(void) {
  struct stat status = {0};
  int descriptor = new_descriptor();
  if (descriptor >= 0) fstat(descriptor, &status); /* if it fails, no process will know the file */
  return (lat_nameless_file){getpid(), descriptor, status.st_dev, status.st_ino,
                             lat_file_size_limit()};
}

static bool reaches(int descriptor, size_t bytes) {
  struct stat status;
  return fstat(descriptor, &status) == 0 && (size_t)status.st_size >= bytes;
}

bool lat_nameless_extend(const lat_nameless_file *file, size_t bytes) {
  int descriptor = (int)file->descriptor;
  return reaches(descriptor, bytes) ||
         (bytes <= lat_file_size_limit() && ftruncate(descriptor, (off_t)bytes) == 0);
}

static bool is_the_file(const struct stat *status, const lat_nameless_file *file) {
  return status->st_dev == file->device && status->st_ino == file->inode;
}

/* In another PID namespace the path may name any file at all, so look before opening it. */
static int open_through_proc(const lat_nameless_file *file) {
  char path[64];
  snprintf(path, sizeof path, "/proc/%" PRId64 "/fd/%" PRId64, file->process, file->descriptor);
  struct stat status;
  if (stat(path, &status) || !is_the_file(&status, file)) return -1;
  int descriptor = open(path, O_RDWR | O_CLOEXEC);
  if (descriptor >= 0 || errno != EMFILE || reserve < 0) return descriptor;
  close(reserve);
  reserve = -1;
  return open(path, O_RDWR | O_CLOEXEC);
}

typedef struct {
  int descriptor; /* -1 if the file cannot be opened */
  bool is_own;
} visit;

static visit begin_visit(const lat_nameless_file *file) {
  struct stat status;
  if (fstat((int)file->descriptor, &status) == 0 && is_the_file(&status, file))
    return (visit){(int)file->descriptor, true};
  pthread_mutex_lock(&guard);
  return (visit){open_through_proc(file), false};
}

static void end_visit(visit v) {
  if (v.is_own) return;
  if (v.descriptor >= 0) close(v.descriptor);
  if (reserve < 0) reserve = new_descriptor();
  pthread_mutex_unlock(&guard);
}

char *lat_nameless_map(const lat_nameless_file *file, size_t offset, size_t bytes) {
  visit v = begin_visit(file);
  char *base = reaches(v.descriptor, offset + bytes) ? lat_pages_reserve(bytes, offset) : NULL;
  if (base && mmap(base, bytes, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED, v.descriptor,
                   (off_t)offset) == MAP_FAILED) {
    munmap(base, bytes);
    base = NULL;
  }
  end_visit(v);
  if (base) lat_pages_set_dumped(base, bytes, false);
  return base;
}

/* A write at an offset past the writer's own ulimit -f would end it. */
bool lat_nameless_copy(const lat_nameless_file *file, size_t offset, void *to, const void *from,
                       size_t bytes) {
  if (!to && offset + bytes > lat_file_size_limit()) return false;
  visit v = begin_visit(file);
  size_t done = 0;
  while (done < bytes) {
    off_t at = (off_t)(offset + done);
    ssize_t moved = to ? pread(v.descriptor, (char *)to + done, bytes - done, at)
                       : pwrite(v.descriptor, (const char *)from + done, bytes - done, at);
    if (moved == 0 || (moved < 0 && errno != EINTR)) break;
    if (moved > 0) done += (size_t)moved;
  }
  end_visit(v);
  return done == bytes;
}

bool lat_nameless_is_reachable(const lat_nameless_file *file) {
  visit v = begin_visit(file);
  end_visit(v);
  return v.descriptor >= 0 && file->size_limit <= lat_file_size_limit();
}

static bool overcommits;

/* In mode 2 the kernel counts each page as it is touched, and refuses one with SIGBUS. */
static void read_overcommit_mode(void) {
  FILE *setting = fopen("/proc/sys/vm/overcommit_memory", "re");
  if (!setting) return;
  int mode = fgetc(setting);
  overcommits = mode == '0' || mode == '1';
  fclose(setting);
}

bool lat_nameless_backs_on_touch(void) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, read_overcommit_mode);
  return overcommits;
}
