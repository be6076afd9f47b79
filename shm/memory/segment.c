#include "shm/memory/segment.h"

#include "shm/memory/align.h"
#include "shm/memory/pages.h"
#include "shm/memory/placement.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/statvfs.h>

/* MPI's own segments are sparse files in the same place, and fault if we leave them no room. */
#define MPI_RESERVE_PER_RANK (16.0 * 1024 * 1024)

static bool has_room(const lat_node *node, const lat_backing *backing, size_t bytes) {
  struct statvfs space;
  if (statvfs(backing->folder, &space) || space.f_blocks == 0) return true;
  return (double)space.f_bavail * (double)space.f_frsize >
         1.06 * (double)bytes + MPI_RESERVE_PER_RANK * node->size;
}

static lat_segment_result agree_on_room(const lat_node *node, bool summed, bool fits) {
  if (lat_node_all(node, summed && fits)) return LAT_SEGMENT_OK;
  return lat_node_all(node, summed) ? LAT_SEGMENT_NO_SPACE : LAT_SEGMENT_MPI_FAILED;
}

lat_segment_result lat_backing_check_room(const lat_node *node, const lat_backing *backing,
                                          size_t bytes) {
  uint64_t total = bytes;
  bool summed = !MPI_Allreduce(MPI_IN_PLACE, &total, 1, MPI_UINT64_T, MPI_SUM, node->comm);
  return agree_on_room(node, summed, !total || has_room(node, backing, total));
}

/* What the system says is mapped at an address. */
typedef struct {
  bool is_file;
  size_t file_offset;
  char folder[PATH_MAX];
} mapping;

static mapping mapping_at(const void *address) {
  mapping found = {0};
  FILE *maps = fopen("/proc/self/maps", "re");
  if (!maps) return found;
  char line[PATH_MAX];
  while (fgets(line, sizeof line, maps)) {
    char *rest = NULL, *path = strchr(line, '/'), *name = strrchr(line, '/');
    uintptr_t start = strtoull(line, &rest, 16), end = strtoull(rest + 1, &rest, 16);
    if ((uintptr_t)address < start || (uintptr_t)address >= end) continue;
    found.file_offset = strtoull(rest + strlen(" rw-s"), NULL, 16) + ((uintptr_t)address - start);
    found.is_file = path != name && strncmp(path, "/dev/zero", strlen("/dev/zero")) != 0;
    if (found.is_file)
      snprintf(found.folder, sizeof found.folder, "%.*s", (int)(name - path), path);
    break;
  }
  fclose(maps);
  return found;
}

static char *view_for_huge_pages(char *base, size_t bytes) {
  if (bytes < 2 * LAT_HUGE_PAGE) return NULL;
  mapping found = mapping_at(base);
  return found.is_file ? lat_pages_view_for_huge(base, bytes, found.file_offset) : NULL;
}

lat_segment_result lat_segment_open(const lat_node *node, const lat_backing *backing,
                                    size_t part_bytes, lat_segment *segment) {
  size_t page = lat_page_size();
  uint64_t mine = lat_round_up(part_bytes, page), end = 0, total = 0;
  bool summed = !MPI_Scan(&mine, &end, 1, MPI_UINT64_T, MPI_SUM, node->comm);
  summed &= !MPI_Allreduce(&mine, &total, 1, MPI_UINT64_T, MPI_SUM, node->comm);
  /* Asked first because Open MPI hangs, rather than fails, on a window that does not fit. */
  lat_segment_result room = agree_on_room(node, summed, has_room(node, backing, total));
  if (room != LAT_SEGMENT_OK) return room;

  /* All on rank 0, with a page to align in: the one form that every MPI gets right. */
  MPI_Win window = MPI_WIN_NULL;
  MPI_Aint bytes = node->rank == 0 ? (MPI_Aint)(total + page) : 0;
  void *base = NULL;
  int unit = 0;
  bool made = !MPI_Win_allocate_shared(bytes, 1, MPI_INFO_NULL, node->comm, &base, &window) &&
              !MPI_Win_set_errhandler(window, MPI_ERRORS_RETURN) &&
              !MPI_Win_shared_query(window, 0, &bytes, &unit, &base);
  if (!lat_node_all(node, made)) {
    if (lat_node_all(node, window != MPI_WIN_NULL)) MPI_Win_free(&window);
    return LAT_SEGMENT_NO_WINDOWS;
  }

  char *aligned = lat_align_up(base, page);
  char *view = view_for_huge_pages(aligned, total), *start = view ? view : aligned;
  *segment = (lat_segment){.window = window,
                           .base = start,
                           .bytes = total,
                           .part = start + (end - mine),
                           .heap.bytes = mine,
                           .is_own_view = view != NULL};
  lat_pages_place(segment->part, mine);
  return LAT_SEGMENT_OK;
}

void lat_segment_close(lat_segment *segment) {
  if (segment->is_own_view) munmap(segment->base, segment->bytes);
  if (segment->window != MPI_WIN_NULL) MPI_Win_free(&segment->window);
  lat_heap_release(&segment->heap);
  *segment = (lat_segment){0};
}

lat_segment_result lat_backing_find(const lat_node *node, lat_backing *backing) {
  /* A guess for the trial only. MPI_T would say for sure, but takes a fifth of a second. */
  const char *setting = getenv("OMPI_MCA_osc_sm_backing_directory");
  snprintf(backing->folder, sizeof backing->folder, "%s", setting ? setting : "/dev/shm");

  lat_segment trial;
  lat_segment_result result = lat_segment_open(node, backing, 1, &trial);
  if (result != LAT_SEGMENT_OK) return result;
  mapping found = mapping_at(trial.base);
  if (found.is_file) memcpy(backing->folder, found.folder, sizeof backing->folder);
  lat_segment_close(&trial);
  return LAT_SEGMENT_OK;
}
