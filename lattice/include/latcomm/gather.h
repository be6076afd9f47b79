/* Scans and gathers: by shared memory if the grid lies on one node, else through MPI. All are
 * collective, and buffers are the caller's again on return. */
#ifndef LATCOMM_GATHER_H
#define LATCOMM_GATHER_H

#include <latcomm/grid.h>

/** In place, over this rank and the lower ones. All pass the same count, type and operator. */
LAT_API LAT_CHECKED lat_status lat_scan(lat_grid *grid, void *values, size_t count, lat_type type,
                                        lat_op op);

/** Over the lower ranks alone; rank 0 gets the operator's identity. */
LAT_API LAT_CHECKED lat_status lat_exscan(lat_grid *grid, void *values, size_t count, lat_type type,
                                          lat_op op);

/* A gather puts all ranks' elements end to end in `out`, in rank order. `in` may lie inside `out`.
 * Only ranks that receive use `out`, `capacity` and `counts`. It fails on all ranks or on none. */

/** All ranks give the same `count`. */
LAT_API LAT_CHECKED lat_status lat_gather(lat_grid *grid, const void *in, size_t count,
                                          lat_type type, void *out, int root);
LAT_API LAT_CHECKED lat_status lat_allgather(lat_grid *grid, const void *in, size_t count,
                                             lat_type type, void *out);

/** Counts may differ. `out` has room for `capacity` elements, which must be at least the sum of the
 *  counts. `counts`, unless NULL, receives each rank's. */
LAT_API LAT_CHECKED lat_status lat_gatherv(lat_grid *grid, const void *in, size_t count,
                                           lat_type type, void *out, size_t capacity,
                                           size_t counts[], int root);
LAT_API LAT_CHECKED lat_status lat_allgatherv(lat_grid *grid, const void *in, size_t count,
                                              lat_type type, void *out, size_t capacity,
                                              size_t counts[]);

#endif
