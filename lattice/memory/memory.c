/* lat_alloc, and the storage behind it. */
#include "lattice/memory/memory.h"

#include "lattice/context/context.h"
#include "lattice/core/large_count.h"
#include "lattice/memory/views.h"
#include "shm/memory/align.h"

#include <latcomm/memory.h>
#include <stdlib.h>

typedef struct {
  lat_ref ref;
  uint64_t bytes;
} part;

struct lat_allocation {
  lat_allocation *next;
  void *storage, *memory;
  lat_viewable viewable;
  int64_t serial;
  part parts[]; /* by node rank */
};

#define LONGEST_PERIOD ((size_t)128 << 10)

/* A power of two, up to the span of a large second-level cache's sets; at most 1/16 of the array.
 */
static size_t stagger_period(size_t bytes) {
  size_t period = LONGEST_PERIOD;
  while (period > LAT_LINE_PAIR && period > bytes / 16) period /= 2;
  return period;
}

size_t lat_stagger_room(size_t bytes) { return stagger_period(bytes) - LAT_LINE_PAIR; }

/* The step is the golden section of the longest period, which keeps any few starts far apart. It is
 * an odd number of line pairs, so they differ within a small page too. */
char *lat_stagger(const lat_grid *grid, void *storage, size_t bytes) {
  size_t step = (LONGEST_PERIOD * 618 / 1000 / LAT_LINE_PAIR | 1) * LAT_LINE_PAIR;
  uintptr_t wanted = (uintptr_t)grid->objects_made * step;
  return (char *)storage + (wanted - (uintptr_t)storage) % stagger_period(bytes);
}

lat_status lat_storage_alloc(lat_grid *grid, size_t bytes, void **memory) {
  *memory = lat_arena_alloc(&grid->arena, bytes, bytes);
  if (!*memory) *memory = lat_private_alloc(bytes);
  lat_status status = lat_grid_agree(
      grid, *memory ? LAT_OK : LAT_FAIL(LAT_ERR_MEMORY, "out of memory for %zu bytes", bytes),
      NULL);
  if (status != LAT_OK) {
    lat_storage_free(grid, *memory);
    *memory = NULL;
  }
  return status;
}

void lat_storage_free(lat_grid *grid, void *memory) {
  if (lat_arena_ref(&grid->arena, memory, 1))
    lat_arena_free(&grid->arena, memory);
  else
    lat_private_free(memory);
}

static lat_status start_allocation(const lat_grid *grid, size_t bytes, void **memory,
                                   lat_allocation **allocation) {
  LAT_REQUIRE_SET(memory);
  *memory = NULL;
  LAT_TRY(lat_multiply_sizes(1, bytes, "bytes", &bytes));
  *allocation = calloc(1, sizeof **allocation + (size_t)grid->node.size * sizeof(part));
  return *allocation ? LAT_OK : LAT_OUT_OF_MEMORY("an allocation's record");
}

static lat_status fill_allocation(lat_grid *grid, size_t bytes, lat_allocation *allocation) {
  LAT_TRY(lat_storage_alloc(grid, bytes + lat_stagger_room(bytes), &allocation->storage));
  allocation->memory = lat_stagger(grid, allocation->storage, bytes);
  part mine = {lat_arena_ref(&grid->arena, allocation->memory, 1), bytes};
  lat_status status =
      lat_grid_agree(grid,
                     LAT_MPI(MPI_Allgather(&mine, 2, MPI_UINT64_T, allocation->parts, 2,
                                           MPI_UINT64_T, grid->node.comm)),
                     NULL);
  if (status != LAT_OK) lat_storage_free(grid, allocation->storage);
  return status;
}

lat_status lat_alloc(lat_grid *grid, size_t bytes, void **memory) {
  LAT_REQUIRE_SET(grid);
  lat_allocation *allocation = NULL;
  lat_status status =
      lat_grid_agree(grid, start_allocation(grid, bytes, memory, &allocation), NULL);
  if (status == LAT_OK) status = fill_allocation(grid, bytes, allocation);
  if (status != LAT_OK) {
    free(allocation);
    return status;
  }
  lat_viewable_list(&allocation->viewable, allocation->memory, bytes);
  allocation->serial = ++grid->objects_made;
  allocation->next = grid->allocations;
  grid->allocations = allocation;
  *memory = allocation->memory;
  return LAT_OK;
}

static lat_status find_allocation(const lat_grid *grid, const void *memory,
                                  lat_allocation **found) {
  for (*found = grid->allocations; *found; *found = (*found)->next)
    if ((*found)->memory == memory) return LAT_OK;
  return LAT_FAIL(LAT_ERR_ARGUMENT,
                  "memory is not from lat_alloc on this grid, or is already freed");
}

static lat_status find_unused(const lat_grid *grid, const void *memory, lat_allocation **found) {
  LAT_TRY(find_allocation(grid, memory, found));
  return lat_viewable_check_unused(&(*found)->viewable, grid, "the memory");
}

lat_status lat_free(lat_grid *grid, void *memory) {
  LAT_REQUIRE_SET(grid);
  lat_allocation *allocation = NULL;
  lat_status status = memory ? find_unused(grid, memory, &allocation) : LAT_OK;
  LAT_TRY(lat_grid_agree(grid, status, LAT_OBJECT("memory", allocation ? allocation->serial : 0)));
  if (!allocation) return LAT_OK;

  lat_allocation **link = &grid->allocations;
  while (*link != allocation) link = &(*link)->next;
  *link = allocation->next;
  lat_viewable_delist(&allocation->viewable);
  lat_storage_free(grid, allocation->storage);
  free(allocation);
  return LAT_OK;
}

/* The start of an empty part counts as inside it. */
static bool is_inside(size_t offset, size_t bytes) { return offset == 0 || offset < bytes; }

lat_status lat_peer_memory(const lat_grid *grid, const void *memory, int rank, void **address) {
  LAT_REQUIRE(grid && address, "grid or address is NULL");
  *address = NULL;
  LAT_TRY(lat_check_rank(grid, "rank", rank));
  const lat_allocation *found = grid->allocations;
  while (found && !is_inside((uintptr_t)memory - (uintptr_t)found->memory, found->viewable.bytes))
    found = found->next;
  LAT_REQUIRE(found, "memory is not from lat_alloc on this grid, or is already freed");

  size_t offset = (size_t)((const char *)memory - (char *)found->memory);
  int peer = lat_find_rank(grid->node.members, grid->node.size, rank);
  if (rank == grid->rank) {
    *address = (char *)found->memory + offset;
  } else if (peer >= 0 && found->parts[peer].ref) {
    LAT_REQUIRE(is_inside(offset, found->parts[peer].bytes),
                "memory is %zu bytes into the allocation, but rank %d has only %zu", offset, rank,
                (size_t)found->parts[peer].bytes);
    *address = lat_arena_at(&grid->arena, found->parts[peer].ref) + offset;
  }
  return LAT_OK;
}
