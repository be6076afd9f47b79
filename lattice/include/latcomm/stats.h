/** @file
 * Where the bytes and the time of plans, links, exchanges and channels go. */
#ifndef LATCOMM_STATS_H
#define LATCOMM_STATS_H

#include <latcomm/grid.h>
#include <stdio.h>

/** The way that a message travels. */
typedef enum {
  LAT_ROUTE_NONE = 0,   /**< to MPI_PROC_NULL */
  LAT_ROUTE_SELF = 1,   /**< within this rank */
  LAT_ROUTE_SHARED = 2, /**< through shared memory */
  LAT_ROUTE_MPI = 3     /**< through MPI */
} lat_route;

/** This rank's totals for one link, or for a plan's message to one peer. The seconds are 0 unless
 *  the grid has `stats` on. */
typedef struct {
  int peer;        /**< its rank */
  lat_route route; /**< how the messages travel */
  /** Where the peer lies, a character for each axis: `-` below, `+` above, `*` as far one way as
   *  the other, `0` level. */
  char direction[LAT_MAX_DIMS + 1];
  bool on_node;          /**< whether the peer is on this node */
  uint64_t rounds;       /**< the times that the plan or the links have begun */
  uint64_t sent_bytes;   /**< in all rounds */
  uint64_t direct_bytes; /**< the part of sent_bytes that went from array to array in one copy */
  double pack_seconds;   /**< spent packing the messages to the peer */
  double wait_seconds;   /**< spent waiting for it */
  double unpack_seconds; /**< spent unpacking its messages */
} lat_peer_stats;

/** Collective. Rank 0 writes a table to `stream`, which the others ignore: for each plan and
 *  direction, the least, mean and most over ranks. It covers live plans and links and, if the grid
 *  has `stats` on, the first 256 destroyed ones, and exchanges and channels. LAT_ERR_IO: the stream
 *  has failed. */
LAT_API LAT_CHECKED lat_status lat_grid_report(lat_grid *grid, FILE *stream);

/** Local. Whether `stats` is on, by the description or by the environment. */
LAT_API bool lat_grid_has_stats(const lat_grid *grid);

#endif
