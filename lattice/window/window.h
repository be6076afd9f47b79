/* The inside of a window. It is "direct" if every rank can address all ranks' elements in shared
 * memory. It then uses no MPI windows, since those can cost a system call for each access, and some
 * MPIs cannot make one on a single rank. */
#ifndef LAT_WINDOW_H
#define LAT_WINDOW_H

#include "lattice/context/context.h"
#include "lattice/memory/views.h"
#include "shm/memory/roughly.h"
#include "shm/sync/lock.h"

#include <latcomm/window.h>

#define LAT_KNOWN_COUNTS 64
#define LAT_POLLS_PER_PROGRESS                                                                     \
  LAT_ROUGHLY(32) /* progress costs as much as several direct accesses */

/** What a rank tells the others of its node. */
typedef struct {
  uint64_t count;
  lat_ref ref, locks;
} lat_window_part;

/** The locks on one rank's elements, in a direct window. */
typedef struct {
  lat_fair_lock access;
  lat_signal update; /* a spin lock that makes accumulates atomic */
} lat_window_locks;

struct lat_window {
  lat_grid *grid;
  int64_t serial;
  lat_window_desc desc; /* with the element size and the data filled in */
  bool owns_data, is_shared, is_direct;
  lat_viewable owned, *viewed; /* `viewed` is the allocation in which the data lie */
  lat_window_locks *locks;     /* NULL unless the grid lies on one node */
  MPI_Win elements;
  /* A second MPI window, from which other ranks read `own.count`. Its exclusive lock also makes an
   * accumulate atomic where we apply the operator ourselves, because MPI's may be wrong. */
  MPI_Win directory;
  _Alignas(16) lat_window_part own; /* MPICH rounds a base down to 16 bytes */
  lat_window_part *node_parts;
  unsigned char *leads; /* for each rank, the bytes from MPI's base to its data; NULL if all 0 */

  uint64_t least_count, greatest_count;
  struct {
    int rank;
    uint64_t count;
  } known_counts[LAT_KNOWN_COUNTS]; /* a cache: a table of all ranks would grow with the job */

  unsigned polls; /* calls that a program may repeat as it waits */
  bool all_locked;
  lat_lock lock_of_all;
  struct {
    int *items;
    size_t count;
  } locked;
};

/* These two are for direct windows. */

static inline char *lat_window_base_of(const lat_window *window, int rank) {
  if (rank == window->grid->rank) return window->desc.data;
  return lat_arena_at(&window->grid->arena, window->node_parts[rank].ref);
}

static inline lat_window_locks *lat_window_locks_of(const lat_window *window, int rank) {
  if (rank == window->grid->rank) return window->locks;
  return (lat_window_locks *)lat_arena_at(&window->grid->arena, window->node_parts[rank].locks);
}

/** The displacement in `elements` of a byte of a rank's data. */
static inline MPI_Aint lat_window_displacement(const lat_window *window, int rank, size_t byte) {
  return (MPI_Aint)byte + (window->leads ? window->leads[rank] : 0);
}

/** Collective, and fails together. Makes `elements` and `directory`. */
lat_status lat_window_expose(lat_window *window);

/** Collective. Waits until no other grid on the same nodes is making a window. Whatever it returns,
 *  unlock. */
lat_status lat_window_lock_creation(lat_grid *grid, int *lock);
void lat_window_unlock_creation(int lock);

/** Call this in each access that a program may repeat until another rank has changed the window.
 *  That rank may be waiting for one of this rank's messages, and an access in shared memory does
 *  not drive MPI's progress. */
static inline void lat_window_polled(lat_window *window) {
  if (++window->polls % LAT_POLLS_PER_PROGRESS == 0) lat_grid_progress(window->grid);
}

static inline bool lat_holds_any_lock(const lat_window *window) {
  return window->all_locked || window->locked.count;
}

/** LAT_ERR_STATE unless this rank holds a lock of `rank`. */
lat_status lat_check_locked(const lat_window *window, int rank);

/** The elements that a rank exposes. May ask it. */
lat_status lat_window_count_of(lat_window *window, int rank, uint64_t *count);

/** Returns holding the lock of a rank's directory entry, with the entry. */
lat_status lat_directory_lock(lat_window *window, int rank, int mpi_lock, uint64_t *count);

#endif
