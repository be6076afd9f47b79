/* The inside of a grid, for the rest of lattice/. */
#ifndef LAT_GRID_H
#define LAT_GRID_H

#include "lattice/collective/team.h"
#include "lattice/core/error.h"
#include "lattice/core/types.h"
#include "lattice/observe/ending.h"
#include "lattice/observe/trace.h"
#include "lattice/sparse/sparse.h"
#include "shm/memory/arena.h"
#include "shm/sync/wait.h"

#include <latcomm/grid.h>

/** Traffic that must never match other traffic has a communicator of its own. */
typedef enum {
  LAT_COMM_CONTROL,  /* set-up, and the tags below */
  LAT_COMM_EXCHANGE, /* the user's tags */
  LAT_COMM_LINKS,
  LAT_COMM_MESSAGES,  /* the user's tags and wildcards; scans and gathers */
  LAT_COMM_CHECKSUMS, /* only in the checking mode */
  LAT_COMM_COUNT
} lat_comm_use;

/** On LAT_COMM_CONTROL. */
enum {
  LAT_TAG_SETUP = 0, /* and 1 */
  LAT_TAG_NEVER_SENT = 2,
  LAT_TAG_GATHER = 3,
  LAT_TAG_CELL = 4 /* plus the number of a cell */
};

typedef struct lat_allocation lat_allocation;
typedef struct lat_request_cell lat_request_cell;
typedef struct lat_endpoints lat_endpoints;
typedef struct lat_protocols lat_protocols;
typedef struct lat_guards lat_guards;

struct lat_grid {
  lat_grid_desc desc; /* with the ranks and the settings filled in */
  int rank, size;
  int coords[LAT_MAX_DIMS];
  MPI_Comm user_comm, comms[LAT_COMM_COUNT];
  lat_pace pace;
  lat_observer observer;
  lat_traffic traffic;
  lat_mpi_ops mpi_ops;

  int children; /* live objects made from the grid */
  size_t live_requests;
  int64_t unreceived_messages; /* sent from here, less those received here */
  lat_request_cell *made_requests, *spare_requests;
  lat_allocation *allocations;
  int64_t objects_made;                       /* numbers them, alike on every rank */
  uint64_t link_tags[(LAT_MAX_TAG + 1) / 64]; /* a bit for each that is in use */

  lat_sparse_channel setup_channel;
  lat_endpoints *endpoints;
  lat_protocols *protocols;
  lat_guards *guards;
  lat_team everyone, lines[LAT_MAX_DIMS];
  lat_pending_sums pending_sums;
  lat_call_order calls;

  int node_count;
  lat_node node;
  lat_arena arena;
  lat_ending ending;
};

static inline MPI_Comm lat_control(const lat_grid *grid) { return grid->comms[LAT_COMM_CONTROL]; }

/** lat_agree over the grid. */
static inline lat_status lat_grid_agree(lat_grid *grid, lat_status status) {
  LAT_TRY(lat_begin_agreement(grid));
  return lat_agree(lat_control(grid), status);
}

static inline lat_status lat_check_rank(const lat_grid *grid, const char *name, int rank) {
  LAT_REQUIRE(rank >= 0 && rank < grid->size, "%s is %d, but the grid has ranks 0 to %d", name,
              rank, grid->size - 1);
  return LAT_OK;
}

/** A rank, or MPI_PROC_NULL. */
static inline lat_status lat_check_peer(const lat_grid *grid, const char *name, int rank) {
  return rank == MPI_PROC_NULL ? LAT_OK : lat_check_rank(grid, name, rank);
}

static inline lat_status lat_check_tag(int tag) {
  LAT_REQUIRE(tag >= 0 && tag <= LAT_MAX_TAG, "tag is %d, but must be 0 to %d", tag, LAT_MAX_TAG);
  return LAT_OK;
}

/** Collective. LAT_ERR_MISMATCH unless all ranks mean the object with one and the same number. */
lat_status lat_same_object(const lat_grid *grid, const char *name, int64_t serial);

lat_status lat_check_axis(const lat_grid *grid, int axis);

/** Lets MPI advance whatever it has pending. */
void lat_grid_progress(void *grid);

static inline void lat_grid_relax(lat_waiter *waiter, bool polled_mpi) {
  if (polled_mpi)
    lat_relax_after_progress(waiter);
  else
    lat_relax(waiter);
}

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

/** Instead, for a grid that has a control communicator. Collective, and fails together. Finds the
 *  node, fills in the axes of `ranks` that are 0, and renumbers the ranks if `reorder` gains. */
lat_status lat_grid_place(lat_grid *grid);

/** Collective, and fails together. The user's communicator takes its error handler from `users`. */
lat_status lat_grid_open(lat_grid *grid, MPI_Comm users);

/** Collective, without checks, and also for a grid that is half made. Clears the handle. */
void lat_grid_release(lat_grid **handle);

#endif
