#include "shm/memory/segment.h"

#include "shm/memory/align.h"
#include "shm/memory/limits.h"
#include "shm/memory/nameless.h"
#include "shm/memory/pages.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

/* MPI's own segments are sparse files in the same place, and fault if we leave them no room. */
#define MPI_RESERVE_PER_RANK (16.0 * 1024 * 1024)

/* More than MPI adds to the file behind a window, for alignment and its own locks. */
#define MPI_HEADER_PER_RANK ((size_t)128 << 10)

#ifdef OPEN_MPI
#define ON_OPEN_MPI true
#else
#define ON_OPEN_MPI false
#endif

#ifdef LAT_SIMULATED
#define RANKS_OWN_PARTS false /* SimGrid's parts do not lie one after another */
#else
#define RANKS_OWN_PARTS true
#endif

static bool has_room(const lat_node *node, const lat_backing *backing, size_t bytes) {
  struct statvfs space;
  if (statvfs(backing->folder, &space) || space.f_blocks == 0) return true;
  return (double)space.f_bavail * (double)space.f_frsize >
         1.06 * (double)bytes + MPI_RESERVE_PER_RANK * node->size;
}

/* The first reason, in the order of their numbers, that any rank gives. */
static lat_segment_result agree(const lat_node *node, lat_segment_result mine) {
  if (lat_node_all(node, mine == LAT_SEGMENT_OK)) return LAT_SEGMENT_OK;
  lat_segment_result reason = LAT_SEGMENT_MPI_FAILED;
  while (reason < LAT_SEGMENT_TOO_MANY && lat_node_all(node, mine != reason)) reason++;
  return reason;
}

lat_segment_result lat_backing_check_room(const lat_node *node, const lat_backing *backing,
                                          size_t bytes) {
  uint64_t total = bytes;
  if (MPI_Allreduce(MPI_IN_PLACE, &total, 1, MPI_UINT64_T, MPI_SUM, node->comm))
    return agree(node, LAT_SEGMENT_MPI_FAILED);
  bool fits = !total || has_room(node, backing, total);
  return agree(node, fits ? LAT_SEGMENT_OK : LAT_SEGMENT_NO_SPACE);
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

/* Open MPI's windows are freed once they are viewed. Others stay mapped beside the view. */
static size_t address_space_for(const lat_segment *segment) {
  return ON_OPEN_MPI || segment->is_nameless ? segment->bytes : 2 * segment->bytes;
}

/* Asked first because Open MPI hangs or dies, rather than fails, on a window that does not fit. */
static lat_segment_result claim_room(const lat_node *node, const lat_backing *backing,
                                     const lat_segment *segment) {
  size_t bytes = segment->bytes;
  if (backing ? !has_room(node, backing, bytes) : !lat_machine_can_hold(bytes))
    return LAT_SEGMENT_NO_SPACE;
  if (bytes + MPI_HEADER_PER_RANK * (size_t)node->size > lat_file_size_limit())
    return LAT_SEGMENT_FILE_LIMIT;
  return lat_address_space_claim(address_space_for(segment)) ? LAT_SEGMENT_OK
                                                             : LAT_SEGMENT_ADDRESS_LIMIT;
}

/* Each rank asks for its own part, since an MPI may register it with the network, which places its
 * pages. The parts are contiguous, and rank 0 adds a page to align them in. */
static lat_segment_result make_window(const lat_node *node, size_t part_bytes,
                                      lat_segment *segment) {
  size_t page = lat_page_size(), first = RANKS_OWN_PARTS ? part_bytes : segment->bytes;
  MPI_Aint bytes = (MPI_Aint)(node->rank == 0 ? first + page : RANKS_OWN_PARTS ? part_bytes : 0);
  MPI_Win window = MPI_WIN_NULL;
  void *base = NULL;
  int unit = 0;
  bool made = !MPI_Win_allocate_shared(bytes, 1, MPI_INFO_NULL, node->comm, &base, &window) &&
              !MPI_Win_set_errhandler(window, MPI_ERRORS_RETURN) &&
              !MPI_Win_shared_query(window, 0, &bytes, &unit, &base);
  if (!lat_node_all(node, made)) {
    if (lat_node_all(node, window != MPI_WIN_NULL)) MPI_Win_free(&window);
    return LAT_SEGMENT_NO_WINDOWS;
  }
  segment->window = window;
  segment->base = lat_align_up(base, page);
  lat_pages_set_dumped(segment->base, segment->bytes, false); /* a view inherits this */
  return LAT_SEGMENT_OK;
}

/* A view can hold huge pages, and outlives the window. Open MPI's MPI_Finalize frees leftover
 * windows collectively, but in each process's own order, so it is left none. Another MPI might hand
 * the memory of a freed window out again. */
static void move_to_own_view(const lat_node *node, lat_segment *segment) {
  if (!ON_OPEN_MPI && segment->bytes < 2 * LAT_HUGE_PAGE) return;
  mapping found = mapping_at(segment->base);
  char *view = found.is_file || ON_OPEN_MPI
                   ? lat_pages_view_for_huge(segment->base, segment->bytes, found.file_offset)
                   : NULL;
  segment->is_own_view = view != NULL;
  if (view) segment->base = view;
  if (ON_OPEN_MPI && lat_node_all(node, view)) MPI_Win_free(&segment->window);
}

static lat_segment_result make_nameless(const lat_node *node, lat_segment *segment) {
  lat_nameless_file file = {.descriptor = -1};
  if (node->rank == 0) file = lat_nameless_make();
  int own = (int)file.descriptor;
  if (own >= 0) lat_nameless_extend(&file, segment->bytes); /* else no rank can map it */
  bool told = !MPI_Bcast(&file, sizeof file, MPI_BYTE, 0, node->comm);
  char *base = told ? lat_nameless_map(&file, 0, segment->bytes) : NULL;
  bool mapped = lat_node_all(node, base);
  if (own >= 0) close(own);
  if (!mapped) {
    if (base) munmap(base, segment->bytes);
    return LAT_SEGMENT_NO_FILE;
  }
  segment->base = base;
  segment->is_own_view = true;
  return LAT_SEGMENT_OK;
}

lat_segment_result lat_segment_open(const lat_node *node, const lat_backing *backing,
                                    size_t part_bytes, lat_segment *segment) {
  uint64_t mine = lat_round_up(part_bytes, lat_page_size()), end = 0, total = 0;
  bool summed = !MPI_Scan(&mine, &end, 1, MPI_UINT64_T, MPI_SUM, node->comm);
  summed &= !MPI_Allreduce(&mine, &total, 1, MPI_UINT64_T, MPI_SUM, node->comm);
  lat_segment made = {MPI_WIN_NULL, .bytes = total, .part_bytes = mine, .is_nameless = !backing};
  lat_segment_result claim = summed ? claim_room(node, backing, &made) : LAT_SEGMENT_MPI_FAILED;

  lat_segment_result result = agree(node, claim);
  if (result == LAT_SEGMENT_OK)
    result = backing ? make_window(node, mine, &made) : make_nameless(node, &made);
  if (result != LAT_SEGMENT_OK) {
    if (claim == LAT_SEGMENT_OK) lat_address_space_return(address_space_for(&made));
    return result;
  }
  if (backing) move_to_own_view(node, &made);
  made.part = made.base + (end - mine);
  *segment = made;
  return LAT_SEGMENT_OK;
}

void lat_segment_close(lat_segment *segment) {
  if (segment->is_own_view) munmap(segment->base, segment->bytes);
  if (segment->window != MPI_WIN_NULL) MPI_Win_free(&segment->window);
  lat_address_space_return(address_space_for(segment));
  *segment = (lat_segment){0};
}

/* Ranks in containers of their own may see different folders, and may have equal process ids. Open
 * MPI takes a rank that has rank 0's id for the window's maker, and does not map it there. */
static lat_segment_result check_isolation(const lat_node *node, const lat_backing *backing) {
  struct stat folder;
  if (stat(backing->folder, &folder)) folder = (struct stat){0};
  uint64_t mine[3] = {(uint64_t)getpid(), folder.st_dev, folder.st_ino}, first[3];
  memcpy(first, mine, sizeof first);
  if (MPI_Bcast(first, 3, MPI_UINT64_T, 0, node->comm)) return LAT_SEGMENT_MPI_FAILED;
  bool has_same_id = ON_OPEN_MPI && node->rank != 0 && mine[0] == first[0];
  return has_same_id || mine[1] != first[1] || mine[2] != first[2] ? LAT_SEGMENT_ISOLATED
                                                                   : LAT_SEGMENT_OK;
}

lat_segment_result lat_backing_find(const lat_node *node, lat_backing *backing) {
  /* A guess for the trial only. MPI_T would say for sure, but takes a fifth of a second. */
  const char *setting = getenv("OMPI_MCA_osc_sm_backing_directory");
  snprintf(backing->folder, sizeof backing->folder, "%s", setting ? setting : "/dev/shm");

  lat_segment trial;
  lat_segment_result result = agree(node, check_isolation(node, backing));
  if (result == LAT_SEGMENT_OK) result = lat_segment_open(node, backing, 1, &trial);
  if (result != LAT_SEGMENT_OK) return result;
  mapping found = mapping_at(trial.base);
  if (found.is_file) memcpy(backing->folder, found.folder, sizeof backing->folder);
  lat_segment_close(&trial);
  return LAT_SEGMENT_OK;
}
