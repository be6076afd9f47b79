#include "lattice/memory/buffer_pool.h"

#include "lattice/core/list.h"
#include "lattice/core/sizes.h"
#include "shm/memory/limits.h"
#include "shm/memory/private.h"

#include <pthread.h>
#include <string.h>

struct lat_buffer_pool {
  LIST_ENTRY(lat_buffer_pool) siblings;
  const lat_arena *arena; /* NULL for private buffers */
  int peer;
  size_t bytes, members;
  lat_ref newest;
  struct {
    void **items; /* what this rank has to free, wherever trading has taken the buffers */
    size_t count;
  } allocations;
  lat_pooled_buffer *idle; /* a stack */
  size_t idle_count;
};

static pthread_mutex_t guard = PTHREAD_MUTEX_INITIALIZER;
static struct lat_buffer_pools private_pools;

static char *data_of(const lat_buffer_pool *pool, void *allocation) {
  return pool->arena ? ((lat_block *)allocation)->start : allocation;
}

static void free_allocation(const lat_buffer_pool *pool, void *allocation) {
  if (pool->arena) {
    lat_local_free(allocation);
    lat_local_trim();
  } else {
    lat_private_free(allocation);
  }
}

/* It goes to the bottom of the stack, so that it stays untouched until it is needed. */
static bool add_buffer(lat_buffer_pool *pool) {
  lat_pooled_buffer *idle = realloc(pool->idle, (pool->allocations.count + 1) * sizeof *idle);
  if (!idle) return false;
  pool->idle = idle;
  void *allocation = pool->arena ? lat_local_alloc(pool->bytes) : lat_private_reserve(pool->bytes);
  if (!allocation) return false;
  if (LAT_APPEND(&pool->allocations, &allocation) != LAT_OK) {
    free_allocation(pool, allocation);
    return false;
  }
  char *data = data_of(pool, allocation);
  if (pool->arena) pool->newest = lat_arena_ref(pool->arena, data, pool->bytes);
  memmove(idle + 1, idle, pool->idle_count++ * sizeof *idle);
  idle[0] = (lat_pooled_buffer){data, pool->newest};
  return true;
}

/* Frees the idle buffer that was used longest ago, of those that this rank allocated. */
static bool remove_buffer(lat_buffer_pool *pool) {
  void **allocations = pool->allocations.items;
  for (size_t i = 0; i < pool->idle_count; i++)
    for (size_t own = 0; own < pool->allocations.count; own++) {
      if (data_of(pool, allocations[own]) != pool->idle[i].data) continue;
      if (pool->idle[i].ref == pool->newest) pool->newest = 0;
      memmove(&pool->idle[i], &pool->idle[i + 1], (--pool->idle_count - i) * sizeof *pool->idle);
      free_allocation(pool, allocations[own]);
      allocations[own] = allocations[--pool->allocations.count];
      return true;
    }
  return false;
}

static void leave(lat_buffer_pool *pool) {
  if (--pool->members) {
    while (pool->allocations.count > pool->members && remove_buffer(pool)) continue;
    return;
  }
  LIST_REMOVE(pool, siblings);
  for (size_t i = 0; i < pool->allocations.count; i++)
    free_allocation(pool, pool->allocations.items[i]);
  free((void *)pool->allocations.items);
  free(pool->idle);
  free(pool);
}

static lat_buffer_pool *find_or_make(struct lat_buffer_pools *pools, lat_buffer_pool wanted) {
  for (lat_buffer_pool *pool = LIST_FIRST(pools); pool; pool = LIST_NEXT(pool, siblings))
    if (pool->peer == wanted.peer && pool->bytes == wanted.bytes) return pool;
  lat_buffer_pool *pool = malloc(sizeof *pool);
  if (!pool) return NULL;
  *pool = wanted;
  LIST_INSERT_HEAD(pools, pool, siblings);
  return pool;
}

/* Sizes are rounded up to powers of two, so that plans of about the same size share. */
static lat_buffer_pool *join(struct lat_buffer_pools *pools, const lat_arena *arena, int peer,
                             size_t bytes) {
  pthread_mutex_lock(&guard);
  lat_buffer_pool *pool = find_or_make(
      pools, (lat_buffer_pool){
                 .arena = arena, .peer = peer, .bytes = (size_t)2 << lat_size_class(bytes - 1)});
  if (pool && ++pool->members > pool->allocations.count && !add_buffer(pool)) {
    leave(pool);
    pool = NULL;
  }
  pthread_mutex_unlock(&guard);
  return pool;
}

lat_buffer_pool *lat_join_private_pool(size_t bytes) {
  return join(&private_pools, NULL, MPI_PROC_NULL, bytes);
}

/* Under ulimit -v the peer might be unable to map a buffer. */
lat_buffer_pool *lat_join_shared_pool(lat_grid *grid, int peer, size_t bytes) {
  bool serves = grid->arena.peers.files && lat_nameless_backs_on_touch() &&
                lat_address_space_limit() == SIZE_MAX;
  return serves ? join(&grid->buffer_pools, &grid->arena, peer, bytes) : NULL;
}

void lat_leave_pool(lat_buffer_pool *pool) {
  if (!pool) return;
  pthread_mutex_lock(&guard);
  leave(pool);
  pthread_mutex_unlock(&guard);
}

lat_ref lat_newest_in_pool(const lat_buffer_pool *pool) { return pool->newest; }

lat_pooled_buffer lat_borrow_buffer(lat_buffer_pool *pool) {
  pthread_mutex_lock(&guard);
  lat_pooled_buffer buffer = pool->idle[--pool->idle_count];
  pthread_mutex_unlock(&guard);
  return buffer;
}

void lat_give_back_buffer(lat_buffer_pool *pool, lat_pooled_buffer buffer) {
  pthread_mutex_lock(&guard);
  pool->idle[pool->idle_count++] = buffer;
  pthread_mutex_unlock(&guard);
}
