/* What every feature needs of a grid. The features' own state is opaque here; lattice/grid, above
 * them, opens and closes it. */
#ifndef LAT_CONTEXT_H
#define LAT_CONTEXT_H

#include "lattice/context/observer.h"
#include "lattice/core/agree.h"
#include "lattice/core/types.h"
#include "shm/memory/arena.h"
#include "shm/sync/wait.h"

#include <latcomm/grid.h>

/** Traffic that must never match other traffic has a communicator of its own. */
typedef enum {
  LAT_COMM_CONTROL,   /* set-up, and the tags below */
  LAT_COMM_EXCHANGE,  /* the user's tags */
  LAT_COMM_LINKS,     /* also some non-blocking sums */
  LAT_COMM_MESSAGES,  /* the user's tags and wildcards; gathers */
  LAT_COMM_CHECKSUMS, /* only in the checking mode */
  LAT_COMM_COUNT
} lat_comm_use;

/** On LAT_COMM_CONTROL. */
enum {
  LAT_TAG_SETUP = 0,    /* and 1 */
  LAT_TAG_QUESTION = 2, /* from a rank that has long waited for this one in a collective */
  LAT_TAG_GATHER = 3,
  LAT_TAG_FILE = 4
};

typedef struct lat_allocation lat_allocation;
typedef struct lat_buffer_pool lat_buffer_pool;
typedef struct lat_request_cell lat_request_cell;
typedef struct lat_endpoints lat_endpoints;
typedef struct lat_protocols lat_protocols;
typedef struct lat_guards lat_guards;
typedef struct lat_collectives lat_collectives;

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
  LIST_HEAD(lat_buffer_pools, lat_buffer_pool) buffer_pools; /* shared with peers on the node */
  int64_t objects_made;                                      /* numbers them, alike on every rank */
  uint64_t setup_exchanges;
  uint64_t link_tags[(LAT_MAX_TAG + 1) / 64]; /* a bit for each that is in use */

  lat_endpoints *endpoints;
  lat_protocols *protocols;
  lat_guards *guards;
  lat_collectives *collectives;
  /* The collectives', once they are open. */
  lat_status (*before_agreement)(lat_grid *grid);
  void (*questioned)(lat_grid *grid);
  void (*finalizing)(lat_grid *grid); /* or NULL: frees what MPICH would report as leaked */

  int node_count;
  lat_node node;
  lat_arena arena;
};

static inline MPI_Comm lat_control(const lat_grid *grid) { return grid->comms[LAT_COMM_CONTROL]; }

/** lat_agree over the grid, where it counts as a collective call. */
static inline lat_status lat_grid_agree(lat_grid *grid, lat_status status,
                                        lat_arguments *arguments) {
  if (grid->before_agreement) LAT_TRY(grid->before_agreement(grid));
  return lat_agree(lat_control(grid), status, arguments);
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

lat_status lat_check_axis(const lat_grid *grid, int axis);

/** Lets MPI advance whatever it has pending. */
static inline void lat_grid_progress(void *context) {
  lat_grid *grid = context;
  int found = 0;
  MPI_Iprobe(MPI_ANY_SOURCE, LAT_TAG_QUESTION, lat_control(grid), &found, MPI_STATUS_IGNORE);
  if (found) grid->questioned(grid);
}

static inline void lat_grid_relax(lat_waiter *waiter, bool polled_mpi) {
  if (polled_mpi)
    lat_relax_after_progress(waiter);
  else
    lat_relax(waiter);
}

#endif
