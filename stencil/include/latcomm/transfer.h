/* Transfers between fields: shifts, pencil transposes, gathers and scatters. */
#ifndef LATCOMM_TRANSFER_H
#define LATCOMM_TRANSFER_H

#include <latcomm/field.h>
#include <latcomm/request.h>
#include <latcomm/stats.h>

typedef struct lat_transfer lat_transfer;

/** The most arrays that one run of a transfer moves. */
#define LAT_MAX_ARRAYS 256

/** to(x) = from(x + shift), for the owned sites of `to`. x + shift wraps where the grid of `from`
 * is periodic; past an open edge, to(x) is left alone. The fields have the same components, and the
 *  same type but for its precision. They may lie on different grids, and may share memory. */
typedef struct {
  lat_field *from, *to; /* NULL on the ranks that are not in the field's grid */
  int64_t shift[LAT_MAX_DIMS];
  int threads;      /* for large copies, if the program uses OpenMP; 0: 1 */
  const char *name; /* optional, for reports */
  /* Site i of one region, shifted, goes to site i of the other. Their counts agree; the fields'
   * extents need not. Other sites are left alone. */
  lat_region from_region, to_region;
  /* The ranks that make and run the transfer, which include those of both fields.
   * NULL: the larger of the fields' grids, or that of `from`. */
  lat_grid *grid;
  /* How many arrays, all laid out alike, each run moves; 0: 1. At most LAT_MAX_ARRAYS. With more
   * than one, the transfer is run by the calls that end in _many. */
  int array_count;
} lat_transfer_desc;

/** Collective. The fields must outlive the transfer. */
LAT_API LAT_CHECKED lat_status lat_transfer_create(const lat_transfer_desc *desc,
                                                   lat_transfer **transfer);
LAT_API LAT_CHECKED lat_status lat_transfer_destroy(lat_transfer **transfer);

/** Starts without waiting for a peer; every rank must. Until lat_transfer_complete, do not write
 *  the owned sites of `from`, or touch those of `to`. */
LAT_API LAT_CHECKED lat_status lat_transfer_begin(lat_transfer *transfer);

/** Advances what was begun, without waiting. Once `*done`, lat_transfer_complete, which must still
 *  be called, returns at once. */
LAT_API LAT_CHECKED lat_status lat_transfer_test(lat_transfer *transfer, bool *done);

/** Waits for this rank's peers. The arrays are then the user's again. */
LAT_API LAT_CHECKED lat_status lat_transfer_complete(lat_transfer *transfer);

/** Instead of lat_transfer_complete: a request that completes the transfer, to wait for beside
 * others. */
LAT_API LAT_CHECKED lat_status lat_transfer_request(lat_transfer *transfer, lat_request **request);

/** Begin and complete. */
LAT_API LAT_CHECKED lat_status lat_transfer_run(lat_transfer *transfer);

/** The same plan on bare arrays, laid out as its fields are: each pointer is what `data` would be.
 *  They may overlap. Nothing is registered, and ranks need not agree on which arrays are new. A
 * rank that has no elements of a field may give NULL for it. */
LAT_API LAT_CHECKED lat_status lat_transfer_run_on(lat_transfer *transfer, const void *from,
                                                   void *to);
LAT_API LAT_CHECKED lat_status lat_transfer_begin_on(lat_transfer *transfer, const void *from,
                                                     void *to);

/** Moves `from[i]` to `to[i]` for each `i` below the transfer's `array_count`, with one message for
 *  each peer. Each entry is what lat_transfer_run_on takes, and the lists are not kept. A target
 * may overlap any source, but no two targets may share an element. A rank that is not in a field's
 *  grid may give NULL for that list. */
LAT_API LAT_CHECKED lat_status lat_transfer_run_many(lat_transfer *transfer,
                                                     const void *const from[], void *const to[]);

/** Starts what lat_transfer_run_many does, as lat_transfer_begin starts a run. */
LAT_API LAT_CHECKED lat_status lat_transfer_begin_many(lat_transfer *transfer,
                                                       const void *const from[], void *const to[]);

/** Local. The fields that the transfer was made for; NULL on a rank that lacks one. */
LAT_API lat_field *lat_transfer_from(const lat_transfer *transfer);
LAT_API lat_field *lat_transfer_to(const lat_transfer *transfer);

/** Local. How many arrays each run moves. */
LAT_API int lat_transfer_array_count(const lat_transfer *transfer);

/** Local. What reports call the transfer: its `name`, or else "transfer" and a number. */
LAT_API const char *lat_transfer_name(const lat_transfer *transfer);

/** Local. An entry for each peer, then one for the copies within this rank, kept up to date for as
 *  long as the transfer lives. */
LAT_API const lat_peer_stats *lat_transfer_stats(const lat_transfer *transfer, int *count);

#endif
