/** @file
 * Scans and gathers: by shared memory if the grid lies on one node, else through MPI. All are
 * collective, and buffers are the caller's again on return.
 *
 * A gather puts all ranks' elements end to end in `out`, in rank order. `in` may lie inside `out`.
 * Only ranks that receive use `out`, `capacity` and `counts`. It fails on all ranks or on none. */
#ifndef LATCOMM_GATHER_H
#define LATCOMM_GATHER_H

#include <latcomm/grid.h>

/** Collective. Combines the values of this rank and of all lower ones, in place. All ranks pass the
 *  same count, type and operator. */
LAT_API LAT_CHECKED lat_status lat_scan(lat_grid *grid, void *values, size_t count, lat_type type,
                                        lat_op op);

/** Collective. lat_scan over the lower ranks alone. Rank 0 gets the operator's identity. */
LAT_API LAT_CHECKED lat_status lat_exscan(lat_grid *grid, void *values, size_t count, lat_type type,
                                          lat_op op);

/** Collective. Puts all ranks' elements end to end in `out` on the rank `root`. All ranks give the
 *  same `count`. */
LAT_API LAT_CHECKED lat_status lat_gather(lat_grid *grid, const void *in, size_t count,
                                          lat_type type, void *out, int root);

/** Collective. lat_gather with every rank as a receiver. */
LAT_API LAT_CHECKED lat_status lat_allgather(lat_grid *grid, const void *in, size_t count,
                                             lat_type type, void *out);

/** Collective. lat_gather for counts that may differ. `out` has room for `capacity` elements, which
 *  must be at least the sum of the counts. `counts`, unless NULL, receives each rank's count. */
LAT_API LAT_CHECKED lat_status lat_gatherv(lat_grid *grid, const void *in, size_t count,
                                           lat_type type, void *out, size_t capacity,
                                           size_t counts[], int root);

/** Collective. lat_gatherv with every rank as a receiver. */
LAT_API LAT_CHECKED lat_status lat_allgatherv(lat_grid *grid, const void *in, size_t count,
                                              lat_type type, void *out, size_t capacity,
                                              size_t counts[]);

#endif
