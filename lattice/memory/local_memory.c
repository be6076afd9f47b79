/* lat_alloc_local, and references to shared memory that ranks can pass to each other. */
#include "lattice/context/context.h"
#include "lattice/core/sizes.h"
#include "lattice/memory/memory.h"
#include "lattice/memory/views.h"
#include "shm/memory/align.h"

#include <latcomm/memory.h>
#include <pthread.h>
#include <search.h>
#include <stdlib.h>

static pthread_mutex_t guard = PTHREAD_MUTEX_INITIALIZER;
static void *blocks; /* a search tree of lat_viewable, by address */

static int compare_starts(const void *a, const void *b) {
  uintptr_t first = (uintptr_t)((const lat_viewable *)a)->start;
  uintptr_t second = (uintptr_t)((const lat_viewable *)b)->start;
  return (first > second) - (first < second);
}

static bool shares;
static void read_setting(void) { shares = lat_shm_is_on_by_default(); }

static void *take(size_t bytes) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, read_setting);
  void *memory = shares ? lat_local_alloc(bytes) : NULL;
  return memory || posix_memalign(&memory, LAT_LINE_PAIR, bytes ? bytes : 1) == 0 ? memory : NULL;
}

static void give_back(void *memory) {
  if (lat_local_offset(memory, 1))
    lat_local_free(memory);
  else
    free(memory);
}

static bool record(void *memory, size_t bytes) {
  lat_viewable *block = malloc(sizeof *block);
  if (!block) return false;
  lat_viewable_list(block, memory, bytes);
  pthread_mutex_lock(&guard);
  bool recorded = tsearch(block, &blocks, compare_starts);
  pthread_mutex_unlock(&guard);
  if (recorded) return true;
  lat_viewable_delist(block);
  free(block);
  return false;
}

lat_status lat_alloc_local(size_t bytes, void **memory) {
  LAT_REQUIRE_SET(memory);
  *memory = NULL;
  LAT_TRY(lat_multiply_sizes(1, bytes, "bytes", &bytes));
  void *taken = take(bytes);
  if (!taken || !record(taken, bytes)) {
    give_back(taken);
    return LAT_FAIL(LAT_ERR_MEMORY, "out of memory for %zu bytes", bytes);
  }
  *memory = taken;
  return LAT_OK;
}

static lat_status forget(const void *memory) {
  lat_viewable *const *found = tfind(&(lat_viewable){.start = memory}, &blocks, compare_starts);
  LAT_REQUIRE(found, "memory is not from lat_alloc_local, or is already freed");
  lat_viewable *block = *found;
  LAT_TRY(lat_viewable_check_unused(block, NULL, "the memory"));
  tdelete(block, &blocks, compare_starts);
  lat_viewable_delist(block);
  free(block);
  return LAT_OK;
}

lat_status lat_free_local(void *memory) {
  if (!memory) return LAT_OK;
  pthread_mutex_lock(&guard);
  lat_status status = forget(memory);
  pthread_mutex_unlock(&guard);
  if (status == LAT_OK) give_back(memory);
  return status;
}

lat_status lat_memory_ref(const lat_grid *grid, const void *address, uint64_t *ref) {
  LAT_REQUIRE(grid && ref, "grid or ref is NULL");
  *ref = lat_arena_ref(&grid->arena, address, 1);
  return LAT_OK;
}

lat_status lat_peer_address(const lat_grid *grid, int rank, uint64_t ref, void **address) {
  LAT_REQUIRE(grid && address, "grid or address is NULL");
  *address = NULL;
  LAT_TRY(lat_check_rank(grid, "rank", rank));
  if (!ref || !lat_grid_on_my_node(grid, rank)) return LAT_OK;
  LAT_REQUIRE(lat_arena_knows(&grid->arena, ref), "ref is not from lat_memory_ref on this grid");
  *address = lat_arena_at(&grid->arena, ref);
  return LAT_OK;
}
