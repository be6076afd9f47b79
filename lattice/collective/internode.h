/* The part of a collective that goes between nodes. Short data travel with the call's signature
 * (signed.h). Long data go to MPI's own collectives, which may overrun a buffer if the calls
 * differ, so the signatures are compared first.
 *
 * The algorithms for one kind of call start with the same pairs of ranks, whatever the arguments.
 * So if two ranks disagree, one of them receives the other's signature instead of waiting for ever.
 * The function then stops the grid's collectives (call_order.h), and gives LAT_ERR_MISMATCH. */
#ifndef LAT_INTERNODE_H
#define LAT_INTERNODE_H

#include "lattice/collective/signed.h"

/** Returns once all of the group are known to be in this call. */
lat_status lat_internode_compare(lat_mpi_group *group);

/** Makes `call` unless `comparison` finds a mismatch, and returns the first failure. If MPI itself
 *  fails during the comparison, the call is still made, since the other ranks will wait in it. */
#define LAT_RETURN_UNLESS_MISMATCHED(comparison, call)                                             \
  do {                                                                                             \
    lat_status compared_ = (comparison);                                                           \
    return compared_ == LAT_ERR_MISMATCH ? compared_ : lat_first_failure(compared_, call);         \
  } while (0)

lat_status lat_internode_reduce(lat_mpi_group *group, char *values, size_t count,
                                const lat_reducer *reducer);

/** The same by MPI, for a group whose calls are known to be the same. */
lat_status lat_reduce_by_mpi(lat_grid *grid, MPI_Comm comm, char *values, size_t count,
                             const lat_reducer *reducer);

/** `holds` is true on the one rank that has the data. `from_first` must be the same on all ranks,
 *  and may be true only if that rank is the group's rank 0. */
lat_status lat_internode_broadcast(lat_mpi_group *group, void *data, size_t bytes, bool holds,
                                   bool from_first);

/** An exclusive scan leaves rank 0's values unspecified. With a count of 0, `reducer` is unused. */
lat_status lat_internode_scan(lat_mpi_group *group, char *values, size_t count,
                              const lat_reducer *reducer, bool inclusive);

/** Each rank's block lies at the same place in `in` and `out`. With `counts` and `offsets`, in
 *  bytes, none is longer than `most_bytes`; without, all are that long. */
lat_status lat_internode_all_to_all(lat_mpi_group *group, const char *in, char *out,
                                    size_t most_bytes, const int counts[], const int offsets[]);

/** The same by MPI, for equal blocks and calls that are known to be the same. */
lat_status lat_all_to_all_by_mpi(MPI_Comm comm, const void *in, void *out, size_t block_bytes);

#endif
