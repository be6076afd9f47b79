/* lat_alloc_local, and references to shared memory that ranks can pass to each other. */
#include "lattice/context/context.h"
#include "lattice/core/sizes.h"
#include "lattice/memory/memory.h"
#include "lattice/memory/views.h"
#include "shm/topology/host_memory.h"

#include <latcomm/memory.h>
#include <pthread.h>
#include <stdlib.h>

typedef struct allocation {
  lat_viewable viewable;
  lat_block *shared;       /* NULL if the memory is private */
  struct allocation *next; /* in its bucket */
} allocation;

/* The live allocations, hashed by address. */
static pthread_mutex_t guard = PTHREAD_MUTEX_INITIALIZER;
static allocation **buckets;
static size_t bucket_count, live_count;

static allocation **bucket_of(const void *memory) {
  return &buckets[((uintptr_t)memory * UINT64_C(0x9e3779b97f4a7c15) >> 32) & (bucket_count - 1)];
}

static void insert(allocation *made) {
  allocation **bucket = bucket_of(made->viewable.start);
  made->next = *bucket;
  *bucket = made;
}

static bool double_buckets(void) {
  size_t old_count = bucket_count, count = old_count ? 2 * old_count : 64;
  allocation **old = buckets, **grown = calloc(count, sizeof(allocation *));
  if (!grown) return false;
  buckets = grown;
  bucket_count = count;
  for (size_t i = 0; i < old_count; i++)
    for (allocation *moved = old[i], *next; moved; moved = next) {
      next = moved->next;
      insert(moved);
    }
  free((void *)old);
  return true;
}

static bool record(allocation *made) {
  pthread_mutex_lock(&guard);
  bool has_room = live_count < bucket_count || double_buckets();
  if (has_room) insert(made);
  live_count += has_room;
  pthread_mutex_unlock(&guard);
  return has_room;
}

static lat_status forget(const void *memory, allocation **found) {
  allocation **link = buckets ? bucket_of(memory) : NULL;
  while (link && *link && (*link)->viewable.start != memory) link = &(*link)->next;
  LAT_REQUIRE(link && *link, "memory is not from lat_alloc_local, or is already freed");
  LAT_TRY(lat_viewable_check_unused(&(*link)->viewable, NULL, "the memory"));
  *found = *link;
  *link = (*found)->next;
  live_count--;
  return LAT_OK;
}

static bool shares;
static void read_setting(void) { shares = lat_shm_is_on_by_default(); }

static void release(allocation *made) {
  lat_viewable_delist(&made->viewable);
  if (made->shared)
    lat_local_free(made->shared);
  else
    lat_private_free((void *)made->viewable.start);
  free(made);
}

static void *take(size_t bytes) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, read_setting);
  allocation *made = malloc(sizeof *made);
  if (!made) return NULL;
  made->shared = shares ? lat_local_alloc(bytes) : NULL;
  void *memory = made->shared ? made->shared->start : lat_private_reserve(bytes);
  lat_viewable_list(&made->viewable, memory, memory ? bytes : 0);
  if (memory && record(made)) return memory;
  release(made);
  return NULL;
}

lat_status lat_alloc_local(size_t bytes, void **memory) {
  LAT_REQUIRE_SET(memory);
  *memory = NULL;
  LAT_TRY(lat_multiply_sizes(1, bytes, "bytes", &bytes));
  *memory = take(bytes);
  return *memory ? LAT_OK : LAT_FAIL(LAT_ERR_MEMORY, "out of memory for %zu bytes", bytes);
}

lat_status lat_free_local(void *memory) {
  if (!memory) return LAT_OK;
  allocation *found = NULL;
  pthread_mutex_lock(&guard);
  lat_status status = forget(memory, &found);
  pthread_mutex_unlock(&guard);
  if (status == LAT_OK) release(found);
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

bool lat_memory_is_on_device(const void *data, size_t bytes) {
  return lat_is_on_device(data, bytes);
}
