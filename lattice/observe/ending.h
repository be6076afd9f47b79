/* The end of a grid's run: when it is destroyed or, failing that, as MPI_Finalize begins. */
#ifndef LAT_ENDING_H
#define LAT_ENDING_H

#include "lattice/exchange/mailroom.h"

#include <sys/queue.h>

/** Tells a grid from every other, alike on all its ranks. */
typedef struct {
  int64_t serial, world_rank, process; /* the boss's */
} lat_grid_key;

typedef struct {
  LIST_ENTRY(lat_grid) link;
  bool listed;
  lat_grid_key key; /* 0 unless the grid has a report or a trace to write */
  lat_drain drain;
  lat_status status; /* of the drain */
} lat_ending;

/** Local. Has MPI_Finalize end the runs of all grids. Only a process's first success does work. */
lat_status lat_hook_finalize(void);

/** Collective, and fails together. Settles the grid's turn to write its report and trace. */
lat_status lat_ending_choose_turn(lat_grid *grid);

/** Local. From here on, the grid has a run to end. */
void lat_ending_list(lat_grid *grid);

/** Collective. Writes the report and the trace of a drained grid, unless its run has ended. */
void lat_end_run(lat_grid *grid);

#endif
