#include "shm/memory/pages.h"

#include "shm/memory/align.h"

#include <errno.h>
#include <sys/mman.h>
#include <unistd.h>

#ifndef MADV_POPULATE_WRITE
#define MADV_POPULATE_WRITE 23
#endif

size_t lat_page_size(void) { return (size_t)sysconf(_SC_PAGESIZE); }

bool lat_pages_commit(void *start, size_t bytes) {
  size_t page = lat_page_size();
  char *first = lat_align_down(start, page), *end = lat_align_up((char *)start + bytes, page);
  if (madvise(first, (size_t)(end - first), MADV_POPULATE_WRITE) == 0) return true;
  if (errno != EINVAL) return false;

  /* Before Linux 5.14: the kernel's own store to a page that it cannot back fails with EFAULT. */
  int ends[2];
  if (pipe(ends)) return false;
  bool backed = true;
  for (char *at = start; backed && at < end; at = lat_align_down(at, page) + page)
    backed = write(ends[1], at, 1) == 1 && read(ends[0], at, 1) == 1;
  close(ends[0]);
  close(ends[1]);
  return backed;
}

void lat_pages_release(void *start, size_t bytes) {
  size_t page = lat_page_size();
  char *first = lat_align_up(start, page), *end = lat_align_down((char *)start + bytes, page);
  if (first < end) madvise(first, (size_t)(end - first), MADV_REMOVE);
}
