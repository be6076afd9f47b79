/* Making and releasing a grid, with all that it owns. */
#ifndef LAT_GRID_H
#define LAT_GRID_H

#include "lattice/context/context.h"

/** Checks a description, and fills in the settings that it leaves to the environment. Local. */
lat_status lat_grid_desc_resolve(const lat_grid_desc *given, lat_grid_desc *desc);

/** Collective. LAT_ERR_MISMATCH unless all ranks have the same description. */
lat_status lat_grid_desc_compare(MPI_Comm comm, const lat_grid_desc *desc);

/** That MPI is running, and that a grid can be made of `comm`. */
lat_status lat_check_communicator(MPI_Comm comm);

/* The steps of making a grid, in their order. Whatever fails, release the grid. */

/** Local. A grid without ranks; `desc` is resolved. */
lat_status lat_grid_new(const lat_grid_desc *desc, lat_grid **grid);

/** Collective over `comm`, on which `node` lies, and fails together. Gives the grid the ranks that
 *  name the same `part`, numbered by `rank`: its control communicator and its node. */
lat_status lat_grid_enlist(lat_grid *grid, MPI_Comm comm, const lat_node *node, int part, int rank);

/** The traffic that a placement keeps within the nodes. */
typedef enum { LAT_FOR_HALOS, LAT_FOR_TRANSPOSES } lat_placement;

/** Instead, for a grid that has a control communicator. Collective, and fails together. Finds the
 *  node, fills in the axes of `ranks` that are 0, and renumbers the ranks if `reorder` gains. */
lat_status lat_grid_place(lat_grid *grid, lat_placement placement);

/** Collective, and fails together. The user's communicator takes its error handler from `users`. */
lat_status lat_grid_open(lat_grid *grid, MPI_Comm users);

/* Whole sequences of those steps. Collective, and they fail together, with nothing made. */

/** As lat_grid_create, for a checked `comm`. `so_far` is how this rank has fared. */
lat_status lat_grid_make(MPI_Comm comm, const lat_grid_desc *desc, lat_placement placement,
                         lat_status so_far, lat_grid **grid);

/** A grid of the ranks of `grid` that name the same `part`, numbered by `rank`. */
lat_status lat_grid_divide(lat_grid *grid, const lat_grid_desc *desc, int part, int rank,
                           lat_grid **made);

/** Collective, without checks, and also for a grid that is half made. Clears the handle. */
void lat_grid_release(lat_grid **handle);

#endif
