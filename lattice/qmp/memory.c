/* Allocating buffers, and telling those that the library can copy from a GPU's. */
#include "memory.h"

#include <errno.h>
#include <latcomm/memory.h>
#include <linux/futex.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

struct QMP_mem_struct {
  void *block, *aligned;
};

QMP_mem_t *QMP_allocate_aligned_memory(size_t nbytes, size_t alignment, int flags) {
  (void)flags;
  /* lat_alloc_local's own alignment is the default one. */
  size_t slack = alignment && QMP_ALIGN_DEFAULT % alignment ? alignment - 1 : 0;
  QMP_mem_t *mem = nbytes <= SIZE_MAX - slack ? malloc(sizeof *mem) : NULL;
  if (!mem || lat_alloc_local(nbytes + slack, &mem->block) != LAT_OK) {
    free(mem);
    return lat_qmp_fail(QMP_NOMEM_ERR);
  }
  size_t past = slack ? (uintptr_t)mem->block % alignment : 0;
  mem->aligned = (char *)mem->block + (past ? alignment - past : 0);
  return mem;
}

QMP_mem_t *QMP_allocate_memory(size_t nbytes) {
  return QMP_allocate_aligned_memory(nbytes, QMP_ALIGN_DEFAULT, QMP_MEM_DEFAULT);
}

void *QMP_get_memory_pointer(QMP_mem_t *mem) { return mem ? mem->aligned : NULL; }

void QMP_free_memory(QMP_mem_t *mem) {
  if (!mem) return;
  LAT_QMP_CHECK(lat_free_local(mem->block));
  free(mem);
}

/* This futex call wakes nobody: it only compares the word, and reports a fault as an error. */
static bool kernel_can_read(uintptr_t address) {
  uintptr_t word = address - address % sizeof(uint32_t);
  return syscall(SYS_futex, word, FUTEX_CMP_REQUEUE_PRIVATE, 0, 0, word, 0) >= 0 || errno != EFAULT;
}

/* A system call costs as much as a small message, so each thread remembers the pages of small
 * buffers. Not those of large ones: malloc unmaps them, and a GPU may get their addresses next. */
enum { PAGE_BYTES = 4096, REMEMBERED_PAGES = 61, MOST_REMEMBERED_BYTES = 64 << 10 };

bool lat_qmp_is_readable(const void *buffer, size_t bytes) {
  static _Thread_local uintptr_t readable_pages[REMEMBERED_PAGES];
  if (!buffer || !bytes) return true;
  uintptr_t page = (uintptr_t)buffer / PAGE_BYTES + 1; /* 0 is an empty entry */
  uintptr_t *entry = &readable_pages[page % REMEMBERED_PAGES];
  if (*entry == page) return true;
  if (kernel_can_read((uintptr_t)buffer)) {
    if (bytes <= MOST_REMEMBERED_BYTES) *entry = page;
    return true;
  }
  QMP_error("the processor cannot read the buffer at %p. latcomm's QMP takes host memory only: "
            "copy a GPU's data to the host first, or link QMP on MPI",
            buffer);
  return false;
}
