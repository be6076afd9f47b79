/* The end of a grid's run: when it is destroyed or, failing that, as MPI_Finalize begins. */
#ifndef LAT_ENDING_H
#define LAT_ENDING_H

#include <latcomm/grid.h>

/** Local. Has MPI_Finalize end the runs of all grids. Only a process's first success does work. */
lat_status lat_hook_finalize(void);

/** Local. From here on, the grid has a run to end. */
void lat_ending_list(lat_grid *grid);

/** Collective. Writes the report and the trace of a grid, unless its run has ended. */
void lat_end_run(lat_grid *grid);

#endif
