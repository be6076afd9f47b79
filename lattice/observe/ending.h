/* The end of a grid's run: when it is destroyed or, failing that, as MPI_Finalize begins. */
#ifndef LAT_ENDING_H
#define LAT_ENDING_H

#include <latcomm/grid.h>
#include <sys/queue.h>

/** Tells a grid from every other, alike on all its ranks. */
typedef struct {
  int place, world_rank, process; /* the boss's; the place is in its list of grids */
} lat_grid_key;

typedef struct {
  LIST_ENTRY(lat_grid) link;
  bool listed;
  /* The rest serves MPI_Finalize. */
  lat_grid_key key;
  MPI_Request key_request;
  lat_status status;
} lat_ending;

/** Local. Has MPI_Finalize end the runs of all grids. Only a process's first success does work. */
lat_status lat_hook_finalize(void);

/** Local. From here on, the grid has a run to end. */
void lat_ending_list(lat_grid *grid);

/** Collective. Writes the report and the trace of a grid, unless its run has ended. */
void lat_end_run(lat_grid *grid);

#endif
