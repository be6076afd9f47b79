/** @file
 * Cartesian grids of ranks. Ranks are numbered as MPI_Cart numbers them: the last axis fastest.
 *
 * A grid that is made from another has its settings and nodes, and is independent of it: either may
 * be destroyed first, or be used by another thread. */
#ifndef LATCOMM_GRID_H
#define LATCOMM_GRID_H

#include <latcomm/base.h>

/** The ranks of a communicator, arranged along 1 to LAT_MAX_DIMS axes. */
typedef struct lat_grid lat_grid;

/** Rank 0, which prints a grid's reports. */
#define LAT_BOSS 0

/** A setting. LAT_DEFAULT leaves it to the environment variable. */
typedef enum { LAT_DEFAULT = 0, LAT_ON = 1, LAT_OFF = 2 } lat_switch;

/** Describes a grid. All ranks give the same description. Each member from `shm` on, if left at
 *  zero, is as the environment variable beside it says. */
typedef struct {
  int ndims;                    /**< the number of axes */
  int ranks[LAT_MAX_DIMS];      /**< per axis; 0: choose. The product is the communicator's size */
  bool periodic[LAT_MAX_DIMS];  /**< whether each axis wraps */
  int64_t extent[LAT_MAX_DIMS]; /**< optional: the global lattice, to guide the choice */
  bool reorder;                 /**< give each node a compact block of the grid; rank 0 stays 0 */
  int multiple[LAT_MAX_DIMS];   /**< with extent: equal blocks, multiples of this; 0: any */
  lat_switch shm;               /**< LATCOMM_SHM; off: everything between ranks goes through MPI */
  int node_size;                /**< LATCOMM_NODE_SIZE: treat so many consecutive ranks as a node */
  lat_switch tune;              /**< LATCOMM_TUNE; off: plans do not time their protocols */
  lat_switch check;             /**< LATCOMM_CHECK; on: look for corrupt data and unmatched calls */
  lat_switch stats;             /**< LATCOMM_STATS; on: time plans, links, exchanges and channels */
  lat_switch report;            /**< LATCOMM_REPORT; on: stats, and lat_grid_report at the end */
  double stall_seconds;         /**< LATCOMM_STALL: report a wait this long; INFINITY: never */
  const char *trace_folder;     /**< LATCOMM_TRACE: write an OTF2 trace there */
  /** LATCOMM_GPU_AWARE_MPI; on: plans give MPI the addresses of a device. Unset: if MPI says so. */
  lat_switch gpu_aware_mpi;
} lat_grid_desc;

/** Makes a grid of all ranks of `comm`, on private duplicates of it. Collective over `comm`.
 *  layout.h tells how the axes that are left at 0 are chosen. */
LAT_API LAT_CHECKED lat_status lat_grid_create(MPI_Comm comm, const lat_grid_desc *desc,
                                               lat_grid **grid);

/** Makes the `desc->ndims` grids between which a code transposes: `pencils[a]` has one rank along
 *  axis `a`. Collective over `comm`. Destroy each of them with lat_grid_destroy.
 *
 *  `desc` describes `pencils[0]`, so `ranks[0]` is 0 or 1. If that grid is 1 x P x Q, the others
 * are P x 1 x Q and P x Q x 1. A process has the same rank in all of them, so a transpose between
 *  `pencils[a - 1]` and `pencils[a]` stays within rows of `ranks[a]` ranks. `reorder` keeps as much
 * of those rows on one node as it can. `multiple` must not be set. */
LAT_API LAT_CHECKED lat_status lat_grid_create_pencils(MPI_Comm comm, const lat_grid_desc *desc,
                                                       lat_grid *pencils[]);

/** A grid with the axes and coordinates of a Cartesian communicator, which stays the user's.
 *  Collective over it. `settings` may be NULL; what it says of axes and order is not read. */
LAT_API LAT_CHECKED lat_status lat_grid_adopt(MPI_Comm cartesian, const lat_grid_desc *settings,
                                              lat_grid **grid);

/** Collective. Makes the lines, planes and so on that keep the axes with keep[axis], as
 *  MPI_Cart_sub does. If no axis is kept, each rank gets a grid of one axis and one rank. */
LAT_API LAT_CHECKED lat_status lat_grid_sub(lat_grid *grid, const bool keep[], lat_grid **sub);

/** Collective. Cuts the grid into equal blocks of `ranks` along each axis (0: the whole axis), each
 *  a grid with the same periodic axes. `index`, which may be NULL, gets the number of this rank's
 *  block; blocks are numbered as ranks are. */
LAT_API LAT_CHECKED lat_status lat_grid_split(lat_grid *grid, const int ranks[], lat_grid **part,
                                              int *index);

/** Collective. Makes a grid of the same ranks with one more axis, which has one rank and the number
 *  `axis`, from 0 to the grid's ndims. The axes from there on move up, as from four dimensions to
 *  five. */
LAT_API LAT_CHECKED lat_status lat_grid_insert_axis(lat_grid *grid, int axis, bool periodic,
                                                    lat_grid **wider);

/** Collective. Makes a grid of the same shape and ranks, whose messages and collectives never meet
 *  those of the original. */
LAT_API LAT_CHECKED lat_status lat_grid_dup(lat_grid *grid, lat_grid **copy);

/** Collective. Destroys the grid. Whatever was made from it, lat_alloc's memory included, must go
 *  first. */
LAT_API LAT_CHECKED lat_status lat_grid_destroy(lat_grid **grid);

/** Local. A Cartesian communicator for the program's own MPI calls: the library sends nothing on
 *  it. It lives as long as the grid. */
LAT_API MPI_Comm lat_grid_comm(const lat_grid *grid);

/** Local. This rank's number in the grid. */
LAT_API int lat_grid_rank(const lat_grid *grid);

/** Local. The number of ranks in the grid. */
LAT_API int lat_grid_size(const lat_grid *grid);

/** Local. The number of axes. */
LAT_API int lat_grid_ndims(const lat_grid *grid);

/** Local. The number of ranks along an axis; -1 for an axis that the grid lacks. */
LAT_API int lat_grid_ranks(const lat_grid *grid, int axis);

/** Local. This rank's coordinate along an axis; -1 for an axis that the grid lacks. */
LAT_API int lat_grid_coord(const lat_grid *grid, int axis);

/** Local. Whether the axis wraps; false for an axis that the grid lacks. */
LAT_API bool lat_grid_periodic(const lat_grid *grid, int axis);

/** Local. Whether this is rank 0 of the grid. */
LAT_API bool lat_grid_is_boss(const lat_grid *grid);

/** Local. `dest` is the rank `shift` steps up the axis, and `source` the rank as many steps down,
 *  as in MPI_Cart_shift. Past an open edge, each is MPI_PROC_NULL. */
LAT_API LAT_CHECKED lat_status lat_shifted_ranks(const lat_grid *grid, int axis, int shift,
                                                 int *source, int *dest);

/** Local. The rank at the given coordinates, which wrap on periodic axes. Past an open edge it is
 *  MPI_PROC_NULL. */
LAT_API LAT_CHECKED lat_status lat_grid_rank_at(const lat_grid *grid, const int coords[],
                                                int *rank);

/** Local. The coordinates of a rank, one for each axis. */
LAT_API LAT_CHECKED lat_status lat_grid_coords_of(const lat_grid *grid, int rank, int coords[]);

/** Local. The number of nodes that the grid's ranks lie on. */
LAT_API int lat_grid_node_count(const lat_grid *grid);

/** Local. This rank's place among the grid's ranks on its node, from 0. */
LAT_API int lat_grid_node_rank(const lat_grid *grid);

/** Local. The number of the grid's ranks on this node. */
LAT_API int lat_grid_node_size(const lat_grid *grid);

/** Local. The grid's ranks on this node, ascending. There are lat_grid_node_size of them, and the
 *  list lives as long as the grid. */
LAT_API const int *lat_grid_node_members(const lat_grid *grid);

/** Local. Whether `rank` lies on this node. */
LAT_API bool lat_grid_on_my_node(const lat_grid *grid, int rank);

/** What this rank has handed to other ranks by exchanges, links, plans, sums, broadcasts and
 *  all-to-alls since the grid was made. */
typedef struct {
  uint64_t shared_bytes; /**< through shared memory */
  uint64_t direct_bytes; /**< the part of shared_bytes that went from array to array in one copy */
  uint64_t mpi_bytes;    /**< through MPI */
} lat_traffic;

/** Local. The bytes that this rank has sent so far, through shared memory and through MPI. */
LAT_API lat_traffic lat_grid_traffic(const lat_grid *grid);

#endif
