/* Transfers whose fields lie on only some of their ranks. A rank works out what it needs from whom,
 * so one that has `to` must learn how `from` is cut even if it has no part of that. */
#ifndef LAT_SUBSET_H
#define LAT_SUBSET_H

#include "stencil/objects/objects.h"

#include <latcomm/transfer.h>

/** What a rank needs to know of `from`. */
typedef struct {
  lat_type type;
  lat_sites sites;
  int64_t starts[]; /* of the axes that have them, one after another */
} lat_outline;

typedef struct lat_holding lat_holding;

typedef struct {
  lat_outline *from;
  lat_holding *holdings; /* by the transfer's ranks */
  int *ranks;            /* the transfer's, by those of the grid of `from` */
} lat_subsets;

/** Whether all of one grid's ranks are in another. Local. */
lat_status lat_grid_lies_within(const lat_grid *inner, const lat_grid *outer, bool *within);

/** Local. Release the subsets even after a failure. */
lat_status lat_subsets_prepare(const lat_grid *grid, lat_subsets *subsets);

/** Collective, but need not fail together. `root` is the first rank of the grid of `from`, or -1.
 */
lat_status lat_subsets_gather(lat_grid *grid, const lat_transfer_desc *desc, int root,
                              lat_subsets *subsets);

void lat_subsets_release(lat_subsets *subsets);

#endif
