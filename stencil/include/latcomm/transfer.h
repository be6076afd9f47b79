/** @file
 *  Transfers: plans that copy a field into another, whose sites may be spread differently over the
 *  ranks. They serve for shifts, the transposes of an FFT, gathers and scatters.
 *
 *  Create a transfer once with lat_transfer_create, and run it with lat_transfer_run. To compute
 *  while the messages travel, call lat_transfer_begin and later lat_transfer_complete. The transfer
 *  is in flight between those two. */
#ifndef LATCOMM_TRANSFER_H
#define LATCOMM_TRANSFER_H

#include <latcomm/field.h>
#include <latcomm/request.h>
#include <latcomm/stats.h>

/** A plan that copies the sites of one field into another. */
typedef struct lat_transfer lat_transfer;

/** The most arrays that one run of a transfer moves. */
#define LAT_MAX_ARRAYS 256

/** What a transfer copies. A run sets to(x) = from(x + shift) at each site x that `to` owns.
 *
 *  x + shift wraps round along the periodic axes of the grid of `from`. If it lies past the end of
 *  another axis, to(x) is left alone. The fields must have the same number of components, and their
 *  types may differ only in precision. They may lie on different grids, and may share memory. */
typedef struct {
  /** The source and the target. A rank that is not in a field's grid gives NULL for that field. */
  lat_field *from, *to;
  int64_t shift[LAT_MAX_DIMS]; /**< in sites, along each axis */
  /** The number of threads that share large copies, if the program uses OpenMP. 0 means 1. */
  int threads;
  const char *name; /**< what reports call the transfer; may be NULL */
  /** The sites to copy, which by default are all. Site i of `from_region`, plus `shift`, goes to
   *  site i of `to_region`, and other sites are left alone. The regions must have the same counts,
   *  but the fields need not have the same extents. */
  lat_region from_region;
  lat_region to_region; /**< the sites to fill; see `from_region` */
  /** The grid whose ranks create and run the transfer. It must include the ranks of both fields.
   *  NULL means the larger of the fields' grids, or that of `from` if they have the same size. */
  lat_grid *grid;
  /** The number of arrays, all laid out alike, that each run moves. 0 means 1, and the limit is
   *  LAT_MAX_ARRAYS. With more than one, run the transfer with the calls that end in _many. */
  int array_count;
} lat_transfer_desc;

/** Collective. Creates a transfer. Its fields must outlive it. */
LAT_API LAT_CHECKED lat_status lat_transfer_create(const lat_transfer_desc *desc,
                                                   lat_transfer **transfer);

/** Collective. Destroys the transfer, but not its fields. Returns LAT_ERR_STATE if it is in
 *  flight. */
LAT_API LAT_CHECKED lat_status lat_transfer_destroy(lat_transfer **transfer);

/** Starts a run, and returns without waiting for a peer. Every rank of the transfer's grid must
 *  begin it. Until lat_transfer_complete, do not write the owned sites of `from`, and neither read
 *  nor write those of `to`. */
LAT_API LAT_CHECKED lat_status lat_transfer_begin(lat_transfer *transfer);

/** Advances a transfer that is in flight, without waiting, and sets `*done` if it has finished.
 *  lat_transfer_complete must still be called, and then returns at once. */
LAT_API LAT_CHECKED lat_status lat_transfer_test(lat_transfer *transfer, bool *done);

/** Waits until this rank's part of the run has finished, after any of the begin calls. The program
 *  may then use the arrays freely again. */
LAT_API LAT_CHECKED lat_status lat_transfer_complete(lat_transfer *transfer);

/** Gives a request for a transfer that is in flight, so that it can be waited for together with
 *  other requests. Ending the request takes the place of lat_transfer_complete. */
LAT_API LAT_CHECKED lat_status lat_transfer_request(lat_transfer *transfer, lat_request **request);

/** Runs the transfer, and returns when this rank's part has finished. It does what
 *  lat_transfer_begin and lat_transfer_complete do. */
LAT_API LAT_CHECKED lat_status lat_transfer_run(lat_transfer *transfer);

/** Does lat_transfer_run on bare arrays, which are arrays that have no field of their own. They
 *  must be laid out as the transfer's fields are, and may overlap. Each pointer is what the field's
 *  lat_field_desc::data would be, and may be NULL on a rank that has no elements of that field. The
 *  arrays need no registering, and ranks need not change arrays at the same time. */
LAT_API LAT_CHECKED lat_status lat_transfer_run_on(lat_transfer *transfer, const void *from,
                                                   void *to);

/** Does lat_transfer_begin on bare arrays, which are given as for lat_transfer_run_on. */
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

/** Local. The source field that the transfer was created for, or NULL on a rank outside its
 *  grid. */
LAT_API lat_field *lat_transfer_from(const lat_transfer *transfer);

/** Local. The target field that the transfer was created for, or NULL on a rank outside its
 *  grid. */
LAT_API lat_field *lat_transfer_to(const lat_transfer *transfer);

/** Local. How many arrays each run moves. */
LAT_API int lat_transfer_array_count(const lat_transfer *transfer);

/** Local. The name that reports give the transfer: its `name`, or else "transfer" and a number. */
LAT_API const char *lat_transfer_name(const lat_transfer *transfer);

/** Local. The transfer's statistics, as a list of `*count` entries: one for each peer, and then one
 *  for the copies within this rank. The list stays valid and up to date until the transfer is
 *  destroyed. */
LAT_API const lat_peer_stats *lat_transfer_stats(const lat_transfer *transfer, int *count);

#endif
