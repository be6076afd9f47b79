/* Locks and flushes. */
#include "lattice/core/list.h"
#include "lattice/observe/call.h"
#include "lattice/window/window.h"

static int *find_lock(const lat_window *window, int rank) {
  for (size_t i = window->locked.count; i--;)
    if (window->locked.items[i] == rank) return &window->locked.items[i];
  return NULL;
}

/* For LAT_ALL_RANKS, whether any is. */
static bool is_locked(const lat_window *window, int rank) {
  if (rank == LAT_ALL_RANKS) return lat_holds_any_lock(window);
  return window->all_locked || find_lock(window, rank);
}

static lat_status check_target(const lat_window *window, int rank) {
  LAT_REQUIRE_SET(window);
  return rank == LAT_ALL_RANKS ? LAT_OK : lat_check_rank(window->grid, "rank", rank);
}

lat_status lat_check_locked(const lat_window *window, int rank) {
  if (is_locked(window, rank)) return LAT_OK;
  if (rank == LAT_ALL_RANKS) return LAT_FAIL(LAT_ERR_STATE, "no rank is locked");
  return LAT_FAIL(LAT_ERR_STATE, "rank %d is not locked", rank);
}

/* Returns once the lock is held. MPI may put off taking it until the first access, so this reads a
 * byte. A rank that has no elements needs no such read. */
static lat_status await_lock(lat_window *window, int rank) {
  uint64_t count = window->least_count;
  if (!count) LAT_TRY(lat_window_count_of(window, rank, &count));
  char first = 0;
  if (count)
    LAT_TRY(LAT_MPI(MPI_Get(&first, 1, MPI_BYTE, rank, lat_window_displacement(window, rank, 0), 1,
                            MPI_BYTE, window->elements)));
  return LAT_MPI(MPI_Win_flush(rank, window->elements));
}

/* Open MPI asks for the lock of one rank at once, and has it by the end of a flush. */
static lat_status await_single_lock(lat_window *window, int rank) {
#ifdef OPEN_MPI
  return LAT_MPI(MPI_Win_flush(rank, window->elements));
#else
  return await_lock(window, rank);
#endif
}

static bool can_view(const lat_window *window, int rank) {
  return window->is_shared ? lat_grid_on_my_node(window->grid, rank) : rank == window->grid->rank;
}

static lat_status lock_one(lat_window *window, int rank, lat_lock lock) {
  if (window->is_direct) {
    lat_fair_lock_take(&lat_window_locks_of(window, rank)->access, lock == LAT_LOCK_EXCLUSIVE,
                       &(lat_waiter){.pace = &window->grid->pace});
    return LAT_OK;
  }
  int mpi_lock = lock == LAT_LOCK_EXCLUSIVE ? MPI_LOCK_EXCLUSIVE : MPI_LOCK_SHARED;
  LAT_TRY(LAT_MPI(MPI_Win_lock(mpi_lock, rank, 0, window->elements)));
  lat_status status = await_single_lock(window, rank);
  if (status != LAT_OK) MPI_Win_unlock(rank, window->elements);
  return status;
}

static lat_status unlock_one(lat_window *window, int rank) {
  if (!window->is_direct) return LAT_MPI(MPI_Win_unlock(rank, window->elements));
  lat_fair_lock_release(&lat_window_locks_of(window, rank)->access);
  return LAT_OK;
}

static lat_status unlock_below(lat_window *window, int end) {
  lat_status status = LAT_OK;
  for (int rank = 0; rank < end; rank++) lat_keep_failure(&status, unlock_one(window, rank));
  return status;
}

static bool goes_one_by_one(const lat_window *window, lat_lock lock) {
  return window->is_direct || lock == LAT_LOCK_EXCLUSIVE;
}

static lat_status lock_one_by_one(lat_window *window, lat_lock lock) {
  for (int rank = 0; rank < window->grid->size; rank++) {
    lat_status status = lock_one(window, rank, lock);
    if (status == LAT_OK) continue;
    unlock_below(window, rank);
    return status;
  }
  return LAT_OK;
}

static lat_status lock_all_shared(lat_window *window) {
  const lat_node *node = &window->grid->node;
  LAT_TRY(LAT_MPI(MPI_Win_lock_all(0, window->elements)));
  lat_status status = LAT_OK;
  for (int i = 0; i < node->size && status == LAT_OK; i++)
    if (can_view(window, node->members[i])) status = await_lock(window, node->members[i]);
  if (status != LAT_OK) MPI_Win_unlock_all(window->elements);
  return status;
}

/* Orders loads and stores through views of shared memory with MPI's own accesses. Only a shared
 * window that is not direct needs that; in the others, the locks and MPI's calls do it. */
static lat_status order_views(const lat_window *window) {
  return window->is_shared && !window->is_direct ? LAT_MPI(MPI_Win_sync(window->elements)) : LAT_OK;
}

static lat_status take_lock(lat_window *window, int rank, lat_lock lock) {
  if (rank != LAT_ALL_RANKS)
    LAT_TRY(lock_one(window, rank, lock));
  else
    LAT_TRY(goes_one_by_one(window, lock) ? lock_one_by_one(window, lock)
                                          : lock_all_shared(window));
  return order_views(window);
}

lat_status lat_window_lock(lat_window *window, int rank, lat_lock lock) {
  LAT_CALL_ON(window, window->grid);
  LAT_TRY(check_target(window, rank));
  LAT_REQUIRE((unsigned)lock <= LAT_LOCK_EXCLUSIVE, "lock is %d, which is no lat_lock", (int)lock);
  if (is_locked(window, rank))
    return LAT_FAIL(LAT_ERR_STATE, "a rank to be locked is already locked");
  lat_window_polled(window);
  if (rank == LAT_ALL_RANKS) {
    LAT_TRY(take_lock(window, rank, lock));
    window->all_locked = true;
    window->lock_of_all = lock;
    return LAT_OK;
  }
  LAT_TRY(LAT_APPEND(&window->locked, &rank));
  lat_status status = take_lock(window, rank, lock);
  if (status != LAT_OK) window->locked.count--;
  return status;
}

lat_status lat_window_unlock(lat_window *window, int rank) {
  LAT_TRY(check_target(window, rank));
  int *entry = find_lock(window, rank);
  if (entry)
    *entry = window->locked.items[--window->locked.count];
  else if (rank == LAT_ALL_RANKS && window->all_locked)
    window->all_locked = false;
  else
    return LAT_FAIL(LAT_ERR_STATE, "no lat_window_lock with this `rank` is in force");

  LAT_TRY(order_views(window));
  if (entry) return unlock_one(window, rank);
  if (goes_one_by_one(window, window->lock_of_all)) return unlock_below(window, window->grid->size);
  return LAT_MPI(MPI_Win_unlock_all(window->elements));
}

static lat_status fence(void) {
  lat_fence();
  return LAT_OK;
}

static lat_status flush(lat_window *window, int rank, int (*one)(int, MPI_Win),
                        int (*all)(MPI_Win)) {
  LAT_TRY(check_target(window, rank));
  LAT_TRY(lat_check_locked(window, rank));
  lat_window_polled(window);
  if (window->is_direct) return fence();
  return lat_mpi_status(rank == LAT_ALL_RANKS ? all(window->elements) : one(rank, window->elements),
                        "MPI_Win_flush");
}

lat_status lat_window_flush(lat_window *window, int rank) {
  return flush(window, rank, MPI_Win_flush, MPI_Win_flush_all);
}

lat_status lat_window_flush_local(lat_window *window, int rank) {
  return flush(window, rank, MPI_Win_flush_local, MPI_Win_flush_local_all);
}

lat_status lat_window_sync(lat_window *window) {
  LAT_REQUIRE_SET(window);
  LAT_TRY(lat_check_locked(window, LAT_ALL_RANKS));
  /* A program may call this in a loop until a put arrives, and the put may need MPI's progress. */
  lat_grid_progress(window->grid);
  return window->is_direct ? fence() : LAT_MPI(MPI_Win_sync(window->elements));
}
