/** @file
 * Windows: memory that other ranks read and write with no matching call by its owner.
 *
 * Only creating and destroying are collective. A rank's elements may be accessed while it is
 * locked; any other access is LAT_ERR_STATE, and one out of bounds is LAT_ERR_ARGUMENT. Offsets and
 * counts are in elements. Leave an access's buffers alone until it is flushed or unlocked. */
#ifndef LATCOMM_WINDOW_H
#define LATCOMM_WINDOW_H

#include <latcomm/grid.h>

/** Elements on each rank of a grid, which all ranks may access. */
typedef struct lat_window lat_window;

/** For the `rank` of a lock, an unlock or a flush. No MPI gives this value to a special rank. */
#define LAT_ALL_RANKS INT32_MIN

/** Describes a window. `count` and `data` may differ between ranks. */
typedef struct {
  lat_type type;       /**< of the elements; 0 if they are records */
  size_t element_size; /**< the bytes of a record, which cannot be accumulated */
  bool shared;         /**< allocate it where the ranks of a node can address it */
  size_t count;        /**< the elements on this rank */
  void *data; /**< the user's memory, which must outlive the window; NULL: allocate, zeroed */
} lat_window_desc;

/** Any number of ranks may hold a shared lock at once, but only one an exclusive lock. */
typedef enum { LAT_LOCK_SHARED = 0, LAT_LOCK_EXCLUSIVE = 1 } lat_lock;

/** Collective. Makes a window, on the program's memory or on the library's. */
LAT_API LAT_CHECKED lat_status lat_window_create(lat_grid *grid, const lat_window_desc *desc,
                                                 lat_window **window);

/** Collective. Destroys the window. No rank may still hold a lock, nor have a field or a window on
 *  memory that this one allocated. */
LAT_API LAT_CHECKED lat_status lat_window_destroy(lat_window **window);

/** The number of ranks in the window's grid. */
LAT_API int lat_window_size(const lat_window *window);

/** Whether `shared` was asked for, and this rank can address the memory of all on its node. */
LAT_API bool lat_window_is_shared(const lat_window *window);

/** Gives the address and count of the elements of this rank or of another on its node. `*base` is
 *  NULL for another's unless the window is shared. LAT_ERR_MISMATCH: `element_size` is not the
 *  window's. */
LAT_API LAT_CHECKED lat_status lat_window_view(const lat_window *window, int rank,
                                               size_t element_size, void **base, size_t *count);

/** Locks the elements of `rank`. It returns once the lock is held, so that the lock also covers
 *  loads and stores through a view. An exclusive lock of LAT_ALL_RANKS takes the ranks one by one,
 *  in ascending order. */
LAT_API LAT_CHECKED lat_status lat_window_lock(lat_window *window, int rank, lat_lock lock);

/** Completes the accesses, and releases what one lat_window_lock took. */
LAT_API LAT_CHECKED lat_status lat_window_unlock(lat_window *window, int rank);

/** Completes this rank's accesses at their targets. */
LAT_API LAT_CHECKED lat_status lat_window_flush(lat_window *window, int rank);

/** Completes this rank's accesses here only: their buffers are the caller's again, and gets have
 *  arrived. */
LAT_API LAT_CHECKED lat_status lat_window_flush_local(lat_window *window, int rank);

/** While a lock is held, orders loads and stores through views against other ranks' accesses. */
LAT_API LAT_CHECKED lat_status lat_window_sync(lat_window *window);

/** Writes `count` elements into the window of `rank`, from the element `offset` on. They have
 *  arrived after a flush or an unlock. */
LAT_API LAT_CHECKED lat_status lat_window_put(lat_window *window, const void *data, size_t count,
                                              int rank, size_t offset);

/** Reads `count` elements from the window of `rank`, from the element `offset` on. They are in
 *  `data` after a flush or an unlock. */
LAT_API LAT_CHECKED lat_status lat_window_get(lat_window *window, void *data, size_t count,
                                              int rank, size_t offset);

/** lat_window_put that sets target = target op data. It is atomic for each element among accesses
 *  with the same operator. */
LAT_API LAT_CHECKED lat_status lat_window_accumulate(lat_window *window, const void *data,
                                                     size_t count, lat_op op, int rank,
                                                     size_t offset);

/** lat_window_accumulate for one element, whose earlier value is in `before` on return. */
LAT_API LAT_CHECKED lat_status lat_window_fetch_and_op(lat_window *window, const void *operand,
                                                       void *before, lat_op op, int rank,
                                                       size_t offset);

#endif
