#include "shm/memory/pages.h"

#include "shm/memory/align.h"

#include <errno.h>
#include <sys/mman.h>
#include <unistd.h>

#ifndef MADV_POPULATE_WRITE
#define MADV_POPULATE_WRITE 23
#endif

size_t lat_page_size(void) { return (size_t)sysconf(_SC_PAGESIZE); }

#ifdef LAT_HAVE_NUMA
#include <limits.h>
#include <numa.h>
#include <numaif.h>
#include <sched.h>

enum { MAX_NUMA_NODES = 1024, WORD_BITS = sizeof(unsigned long) * CHAR_BIT };

/* The one NUMA node that this thread can run on, or -1. */
static int home_node(void) {
  cpu_set_t allowed;
  if (numa_available() < 0 || sched_getaffinity(0, sizeof allowed, &allowed)) return -1;
  int home = -1;
  for (int cpu = 0; cpu < CPU_SETSIZE; cpu++) {
    if (!CPU_ISSET(cpu, &allowed)) continue;
    int node = numa_node_of_cpu(cpu);
    if (node < 0 || (home >= 0 && node != home)) return -1;
    home = node;
  }
  return home;
}

void lat_pages_place(void *start, size_t bytes) {
  int node = home_node();
  if (node < 0 || node >= MAX_NUMA_NODES) return;
  unsigned long mask[MAX_NUMA_NODES / WORD_BITS] = {0};
  mask[node / WORD_BITS] = 1UL << (node % WORD_BITS);
  /* Not libnuma's wrappers: they bind strictly, and print when the call is forbidden. */
  mbind(start, bytes, MPOL_PREFERRED, mask, MAX_NUMA_NODES + 1, 0);
}
#else
void lat_pages_place(void *start, size_t bytes) {
  (void)start;
  (void)bytes;
}
#endif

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
