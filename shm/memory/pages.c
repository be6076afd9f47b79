#include "shm/memory/pages.h"

#include "shm/memory/align.h"

#include <errno.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#ifndef MADV_POPULATE_WRITE
#define MADV_POPULATE_WRITE 23
#endif
#ifndef MADV_COLLAPSE
#define MADV_COLLAPSE 25
#endif

size_t lat_page_size(void) { return (size_t)sysconf(_SC_PAGESIZE); }

char *lat_pages_reserve(size_t bytes, size_t file_offset) {
  size_t room = bytes + LAT_HUGE_PAGE;
  char *reserved = mmap(NULL, room, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (reserved == MAP_FAILED) return NULL;
  size_t lead = (file_offset - (uintptr_t)reserved) % LAT_HUGE_PAGE;
  if (lead) munmap(reserved, lead);
  munmap(reserved + lead + bytes, LAT_HUGE_PAGE - lead);
  return reserved + lead;
}

char *lat_pages_view_for_huge(void *start, size_t bytes, size_t file_offset) {
  char *view = lat_pages_reserve(bytes, file_offset);
  if (!view) return NULL;
  /* An old size of 0 maps the same pages again. UCX replaces the C library's mremap with one that
   * drops the new address, so this is the system call itself. */
  if (syscall(SYS_mremap, start, 0UL, bytes, (long)(MREMAP_MAYMOVE | MREMAP_FIXED), view) != -1)
    return view;
  munmap(view, bytes);
  return NULL;
}

/* A huge page goes to the NUMA node of the small page that it is made from, and interleaving deals
 * out small pages by their numbers. So huge page h takes a small page whose number is h modulo 480,
 * which the usual counts of nodes divide. */
static char *seed_of_huge_page(char *huge_page) {
  enum { PERIOD = 480 };
  size_t page = lat_page_size(), pages = LAT_HUGE_PAGE / page;
  size_t h = (uintptr_t)huge_page / LAT_HUGE_PAGE;
  return huge_page + (h + PERIOD - h * pages % PERIOD) % PERIOD % pages * page;
}

/* Shared memory gets no huge pages unasked, as malloc's often does, and a sweep across a large
 * field's rows then misses the TLB at nearly every step. Linux 6.1 makes one from a single page. */
static void prefer_huge_pages(char *start, size_t bytes) {
  char *end = lat_align_down(start + bytes, LAT_HUGE_PAGE);
  for (char *at = lat_align_up(start, LAT_HUGE_PAGE); at < end; at += LAT_HUGE_PAGE)
    if (madvise(seed_of_huge_page(at), lat_page_size(), MADV_POPULATE_WRITE) ||
        madvise(at, LAT_HUGE_PAGE, MADV_COLLAPSE))
      return;
}

bool lat_pages_commit(void *start, size_t bytes) {
  prefer_huge_pages(start, bytes);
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

void lat_pages_set_dumped(void *start, size_t bytes, bool dumped) {
  char *first = lat_align_down(start, lat_page_size());
  if (bytes)
    madvise(first, (size_t)((char *)start + bytes - first), dumped ? MADV_DODUMP : MADV_DONTDUMP);
}

void lat_pages_release(void *start, size_t bytes) {
  madvise(start, bytes, MADV_REMOVE);
  /* Each such range splits a mapping, of which a process may have only some tens of thousands. */
  if (bytes >= LAT_HUGE_PAGE) lat_pages_set_dumped(start, bytes, false);
}
