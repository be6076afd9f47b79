/* Barriers, reductions, broadcast and all-to-all: shared memory within a node, MPI between nodes.
 *
 * All are collective, and all ranks pass the same counts, types, operators, axes and roots; but in
 * a call along an axis, each line of ranks may have a count or a block size of its own. Buffers are
 * the caller's again on return. Every rank gets the same bits from a reduction, and floating sums
 * repeat from run to run on the same grid and nodes.
 *
 * LAT_ERR_MISMATCH: a rank of this node has made a different call. All later collectives on the
 * grid fail too, but it can be duplicated and destroyed. */
#ifndef LATCOMM_COLLECTIVE_H
#define LATCOMM_COLLECTIVE_H

#include <latcomm/grid.h>
#include <latcomm/request.h>

LAT_API LAT_CHECKED lat_status lat_barrier(lat_grid *grid);

/** Among the ranks of this node only. Orders their accesses to shared memory. */
LAT_API LAT_CHECKED lat_status lat_node_barrier(lat_grid *grid);

/** Combines `count` elements over all ranks, in place. */
LAT_API LAT_CHECKED lat_status lat_allreduce(lat_grid *grid, void *values, size_t count,
                                             lat_type type, lat_op op);
LAT_API LAT_CHECKED lat_status lat_global_sum(lat_grid *grid, void *values, size_t count,
                                              lat_type type);
LAT_API LAT_CHECKED lat_status lat_global_xor(lat_grid *grid, void *values, size_t count,
                                              lat_type type);

/** Among the ranks that differ in the coordinate along `axis` alone, or LAT_ALL_AXES. */
LAT_API LAT_CHECKED lat_status lat_allreduce_along(lat_grid *grid, int axis, void *values,
                                                   size_t count, lat_type type, lat_op op);

/** Starts lat_allreduce, of at most 2^34 elements. Leave `values` alone until the request
 * completes. Outside the checking mode, it waits for no rank while at most four are in flight. */
LAT_API LAT_CHECKED lat_status lat_allreduce_begin(lat_grid *grid, void *values, size_t count,
                                                   lat_type type, lat_op op, lat_request **request);

LAT_API LAT_CHECKED lat_status lat_broadcast(lat_grid *grid, void *data, size_t bytes, int root);

/** Among the ranks along one axis, or LAT_ALL_AXES; block i goes to coordinate (or rank) i.
 *  `in` and `out` must not overlap. */
LAT_API LAT_CHECKED lat_status lat_all_to_all(lat_grid *grid, int axis, const void *in, void *out,
                                              size_t block_bytes);

#ifndef __cplusplus
/** The lat_type of what `pointer` points to. */
// clang-format off
#define LAT_TYPE_OF(pointer)                                                                       \
  _Generic(*(pointer),                                                                             \
    double: LAT_F64, float: LAT_F32,                                                               \
    double _Complex: LAT_COMPLEX_F64, float _Complex: LAT_COMPLEX_F32,                             \
    int: LAT_I32, long: sizeof(long) == 8 ? LAT_I64 : LAT_I32, long long: LAT_I64,                 \
    unsigned: LAT_U32, unsigned long: sizeof(long) == 8 ? LAT_U64 : LAT_U32,                       \
    unsigned long long: LAT_U64, unsigned char: LAT_BYTE)
// clang-format on

/** Reduce the one variable that `pointer` points to. */
#define lat_reduce_one(grid, pointer, op) lat_allreduce(grid, pointer, 1, LAT_TYPE_OF(pointer), op)
#define lat_sum_one(grid, pointer) lat_reduce_one(grid, pointer, LAT_SUM)
#endif

#endif
