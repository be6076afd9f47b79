/** @file
 * Barriers, reductions, broadcast and all-to-all: shared memory within a node, MPI between nodes.
 *
 * All are collective, and all ranks pass the same counts, types, operators, axes and roots; but in
 * a call along an axis, each line of ranks may have a count or a block size of its own. Buffers are
 * the caller's again on return. Every rank gets the same bits from a reduction, and floating sums
 * repeat from run to run on the same grid, nodes and binding.
 *
 * LAT_ERR_MISMATCH: another rank has made a different call. All later collectives on the
 * grid fail too, but it can be duplicated and destroyed. */
#ifndef LATCOMM_COLLECTIVE_H
#define LATCOMM_COLLECTIVE_H

#include <latcomm/grid.h>
#include <latcomm/request.h>

/** Collective. Returns once every rank of the grid has called it. */
LAT_API LAT_CHECKED lat_status lat_barrier(lat_grid *grid);

/** A barrier among the ranks of this node only. It orders their accesses to shared memory. */
LAT_API LAT_CHECKED lat_status lat_node_barrier(lat_grid *grid);

/** Collective. Combines `count` elements over all ranks, in place. */
LAT_API LAT_CHECKED lat_status lat_allreduce(lat_grid *grid, void *values, size_t count,
                                             lat_type type, lat_op op);

/** Collective. lat_allreduce with LAT_SUM. */
LAT_API LAT_CHECKED lat_status lat_global_sum(lat_grid *grid, void *values, size_t count,
                                              lat_type type);

/** Collective. lat_allreduce with LAT_XOR. */
LAT_API LAT_CHECKED lat_status lat_global_xor(lat_grid *grid, void *values, size_t count,
                                              lat_type type);

/** Collective. lat_allreduce within each line of ranks along `axis`, that is, among the ranks that
 *  differ in that coordinate alone. `axis` may be LAT_ALL_AXES. */
LAT_API LAT_CHECKED lat_status lat_allreduce_along(lat_grid *grid, int axis, void *values,
                                                   size_t count, lat_type type, lat_op op);

/** Sets upper[i] = lower[i] op upper[i], for `count` elements; `lower` stands for lower ranks. The
 *  operation must be associative, but need not commute. It may run on any rank, on any stretch of
 *  the elements, and must call neither MPI nor latcomm. */
typedef void lat_combine_function(const void *lower, void *upper, size_t count, void *context);

/** Collective. lat_allreduce by the program's own operation, in rank order. Elements are below 2^31
 *  bytes, and are copied as bytes to places that suit any standard type. `context` is each rank's
 *  own. */
LAT_API LAT_CHECKED lat_status lat_allreduce_with(lat_grid *grid, void *values, size_t count,
                                                  size_t element_size,
                                                  lat_combine_function *combine, void *context);

/** Collective. lat_allreduce with LAT_MIN or LAT_MAX, which also replaces places[i] with that of
 *  the rank whose values[i] wins. A place is any label, such as a rank or a global index; the
 *  lowest breaks a tie. */
LAT_API LAT_CHECKED lat_status lat_allreduce_located(lat_grid *grid, void *values, int64_t places[],
                                                     size_t count, lat_type type, lat_op op);

/** Collective. Starts lat_allreduce, of at most 2^34 elements. Leave `values` alone until the
 *  request completes. It waits for no rank while at most four are in flight, except in the checking
 *  mode, and for more than 2 KiB between nodes. */
LAT_API LAT_CHECKED lat_status lat_allreduce_begin(lat_grid *grid, void *values, size_t count,
                                                   lat_type type, lat_op op, lat_request **request);

/** Collective. Copies the bytes at `data` from the rank `root` to all others. */
LAT_API LAT_CHECKED lat_status lat_broadcast(lat_grid *grid, void *data, size_t bytes, int root);

/** Collective. Each rank sends a block to each rank of its line along `axis`, or with LAT_ALL_AXES
 *  to each rank of the grid. Block i of `in` goes to coordinate (or rank) i, and block i of `out`
 *  comes from there. `in` and `out` must not overlap. */
LAT_API LAT_CHECKED lat_status lat_all_to_all(lat_grid *grid, int axis, const void *in, void *out,
                                              size_t block_bytes);

// clang-format off
#ifdef __cplusplus
extern "C++" {
#include <complex>
constexpr lat_type lat_type_of(const double *) { return LAT_F64; }
constexpr lat_type lat_type_of(const float *) { return LAT_F32; }
constexpr lat_type lat_type_of(const long double *) { return LAT_LONG_DOUBLE; }
constexpr lat_type lat_type_of(const std::complex<double> *) { return LAT_COMPLEX_F64; }
constexpr lat_type lat_type_of(const std::complex<float> *) { return LAT_COMPLEX_F32; }
constexpr lat_type lat_type_of(const int *) { return LAT_I32; }
constexpr lat_type lat_type_of(const long *) { return sizeof(long) == 8 ? LAT_I64 : LAT_I32; }
constexpr lat_type lat_type_of(const long long *) { return LAT_I64; }
constexpr lat_type lat_type_of(const unsigned *) { return LAT_U32; }
constexpr lat_type lat_type_of(const unsigned long *) {
  return sizeof(long) == 8 ? LAT_U64 : LAT_U32;
}
constexpr lat_type lat_type_of(const unsigned long long *) { return LAT_U64; }
constexpr lat_type lat_type_of(const unsigned char *) { return LAT_BYTE; }
}
#define LAT_TYPE_OF(pointer) lat_type_of(static_cast<decltype(+(pointer))>(nullptr))
#else
/** The lat_type of what `pointer` points to. `pointer` is not evaluated. */
#define LAT_TYPE_OF(pointer)                                                                       \
  _Generic(*(pointer),                                                                             \
    double: LAT_F64, float: LAT_F32, long double: LAT_LONG_DOUBLE,                                 \
    double _Complex: LAT_COMPLEX_F64, float _Complex: LAT_COMPLEX_F32,                             \
    int: LAT_I32, long: sizeof(long) == 8 ? LAT_I64 : LAT_I32, long long: LAT_I64,                 \
    unsigned: LAT_U32, unsigned long: sizeof(long) == 8 ? LAT_U64 : LAT_U32,                       \
    unsigned long long: LAT_U64, unsigned char: LAT_BYTE)
#endif
// clang-format on

/** Collective. lat_allreduce of the one variable that `pointer` points to. */
#define lat_reduce_one(grid, pointer, op) lat_allreduce(grid, pointer, 1, LAT_TYPE_OF(pointer), op)

/** Collective. Sums the one variable that `pointer` points to over all ranks. */
#define lat_sum_one(grid, pointer) lat_reduce_one(grid, pointer, LAT_SUM)

#endif
