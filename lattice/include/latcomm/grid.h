/* Cartesian grids of ranks. Ranks are numbered as MPI_Cart numbers them: the last axis fastest. */
#ifndef LATCOMM_GRID_H
#define LATCOMM_GRID_H

#include <latcomm/base.h>

typedef struct lat_grid lat_grid;

/** The rank that speaks for a grid. */
#define LAT_BOSS 0

typedef enum { LAT_DEFAULT = 0, LAT_ON = 1, LAT_OFF = 2 } lat_switch;

typedef struct {
  int ndims;
  int ranks[LAT_MAX_DIMS]; /* per axis; 0: choose. The product is the communicator's size */
  bool periodic[LAT_MAX_DIMS];
  int64_t extent[LAT_MAX_DIMS]; /* optional: the global lattice, to guide the choice */
  bool reorder;                 /* give each node a compact block of the grid; rank 0 stays 0 */
  int multiple[LAT_MAX_DIMS];   /* with extent: equal local extents, multiples of this; 0: any */
  /* Each of these, left at zero, is as the environment variable beside it says. */
  lat_switch shm;           /* LATCOMM_SHM; off: everything between ranks goes through MPI */
  int node_size;            /* LATCOMM_NODE_SIZE: treat so many consecutive ranks as a node */
  lat_switch tune;          /* LATCOMM_TUNE; off: plans do not time their protocols */
  lat_switch check;         /* LATCOMM_CHECK; on: look for corrupt data and unmatched calls */
  lat_switch stats;         /* LATCOMM_STATS; on: time plans, links, exchanges and channels */
  lat_switch report;        /* LATCOMM_REPORT; on: that, and lat_grid_report to stderr at the end */
  double stall_seconds;     /* LATCOMM_STALL: report a wait this long; INFINITY: never */
  const char *trace_folder; /* LATCOMM_TRACE: write an OTF2 trace there */
} lat_grid_desc;

/** Makes a grid of all ranks of `comm`, on private duplicates of it. Collective over `comm`.
 *  <latcomm/layout.h> tells how the axes that are left at 0 are chosen. */
LAT_API LAT_CHECKED lat_status lat_grid_create(MPI_Comm comm, const lat_grid_desc *desc,
                                               lat_grid **grid);

/** A grid with the axes and coordinates of a Cartesian communicator, which stays the user's.
 *  Collective over it. `settings` may be NULL; what it says of axes and order is not read. */
LAT_API LAT_CHECKED lat_status lat_grid_adopt(MPI_Comm cartesian, const lat_grid_desc *settings,
                                              lat_grid **grid);

/* The next three are collective. The new grids have the settings and nodes of the old one, and are
 * independent of it: either may be destroyed first, or be used by another thread. */

/** As MPI_Cart_sub. If no axis is kept, each rank gets a grid of one axis and one rank. */
LAT_API LAT_CHECKED lat_status lat_grid_sub(lat_grid *grid, const bool keep[], lat_grid **sub);

/** Cuts the grid into equal blocks of `ranks` along each axis (0: the whole axis), each a grid with
 *  the same periodic axes. `index`, which may be NULL, numbers the blocks as ranks are numbered. */
LAT_API LAT_CHECKED lat_status lat_grid_split(lat_grid *grid, const int ranks[], lat_grid **part,
                                              int *index);

/** The same ranks with one more axis, which has one rank and the number `axis`, from 0 to the
 *  grid's ndims. The axes from there on move up, as from four dimensions to five. */
LAT_API LAT_CHECKED lat_status lat_grid_insert_axis(lat_grid *grid, int axis, bool periodic,
                                                    lat_grid **wider);
LAT_API LAT_CHECKED lat_status lat_grid_dup(lat_grid *grid, lat_grid **copy);

/** Collective. Whatever was made from the grid, lat_alloc's memory included, must go first. */
LAT_API LAT_CHECKED lat_status lat_grid_destroy(lat_grid **grid);

/* The queries below are local. Those that take an axis give -1 for one that the grid lacks. */

/** A real MPI_Cart communicator that the library sends nothing on. It lives as long as the grid. */
LAT_API MPI_Comm lat_grid_comm(const lat_grid *grid);
LAT_API int lat_grid_rank(const lat_grid *grid);
LAT_API int lat_grid_size(const lat_grid *grid);
LAT_API int lat_grid_ndims(const lat_grid *grid);
LAT_API int lat_grid_ranks(const lat_grid *grid, int axis);
LAT_API int lat_grid_coord(const lat_grid *grid, int axis);
LAT_API bool lat_grid_periodic(const lat_grid *grid, int axis);
LAT_API bool lat_grid_is_boss(const lat_grid *grid);

/** As MPI_Cart_shift: MPI_PROC_NULL past an open edge. */
LAT_API LAT_CHECKED lat_status lat_shifted_ranks(const lat_grid *grid, int axis, int shift,
                                                 int *source, int *dest);

/** Coordinates wrap on periodic axes; past an open edge the rank is MPI_PROC_NULL. */
LAT_API LAT_CHECKED lat_status lat_grid_rank_at(const lat_grid *grid, const int coords[],
                                                int *rank);
LAT_API LAT_CHECKED lat_status lat_grid_coords_of(const lat_grid *grid, int rank, int coords[]);

/** The number of nodes, and this rank's place among the ranks of its own. */
LAT_API int lat_grid_node_count(const lat_grid *grid);
LAT_API int lat_grid_node_rank(const lat_grid *grid);
LAT_API int lat_grid_node_size(const lat_grid *grid);

/** The grid ranks on this node, ascending: lat_grid_node_size of them, as long as the grid lives.
 */
LAT_API const int *lat_grid_node_members(const lat_grid *grid);
LAT_API bool lat_grid_on_my_node(const lat_grid *grid, int rank);

/** What this rank has handed to other ranks by exchanges, links, plans, sums, broadcasts and
 *  all-to-alls since the grid was made. */
typedef struct {
  uint64_t shared_bytes; /* through shared memory */
  uint64_t direct_bytes; /* the part of shared_bytes that went from array to array in one copy */
  uint64_t mpi_bytes;
} lat_traffic;
LAT_API lat_traffic lat_grid_traffic(const lat_grid *grid);

#endif
