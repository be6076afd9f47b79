/** @file
 * For programs that would rather not call MPI themselves. None of this is needed to make a grid.
 * Call lat_init and lat_finalize from the main thread. */
#ifndef LATCOMM_WORLD_H
#define LATCOMM_WORLD_H

#include <latcomm/base.h>

/** Starts MPI, with MPI_THREAD_FUNNELED, unless it is running. The arguments may be NULL. Calls
 *  nest: each one that succeeds is paired with a lat_finalize. */
LAT_API LAT_CHECKED lat_status lat_init(int *argc, char ***argv);

/** lat_init with at least the given MPI_THREAD_ level. LAT_ERR_STATE: MPI gives less. */
LAT_API LAT_CHECKED lat_status lat_init_thread(int *argc, char ***argv, int level);

/** Ends one lat_init. The last one ends MPI, if lat_init began it, and is then collective over
 *  MPI_COMM_WORLD. */
LAT_API LAT_CHECKED lat_status lat_finalize(void);

/** This rank's number in MPI_COMM_WORLD; -1 while MPI is not running. */
LAT_API int lat_world_rank(void);

/** The number of ranks in MPI_COMM_WORLD; -1 while MPI is not running. */
LAT_API int lat_world_size(void);

/** Collective over MPI_COMM_WORLD. Copies the bytes at `data` from the rank `root` to all
 *  others. */
LAT_API LAT_CHECKED lat_status lat_world_broadcast(void *data, size_t bytes, int root);

/** Collective over MPI_COMM_WORLD. Returns once every rank has called it. */
LAT_API LAT_CHECKED lat_status lat_world_barrier(void);

#endif
