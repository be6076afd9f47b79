/* Allocating buffers. */
#include "errors.h"

#include <latcomm/memory.h>
#include <stdlib.h>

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
