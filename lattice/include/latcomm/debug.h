/** @file
 * Aids to debugging a parallel program. */
#ifndef LATCOMM_DEBUG_H
#define LATCOMM_DEBUG_H

#include <latcomm/grid.h>
#include <stdio.h>

/** Collective. Gives each rank an empty, line-buffered file of its own, for it to fclose:
 *  `folder`/RANK.txt, or past 1000 ranks `folder`/THOUSANDS/RANK.txt. Makes the folders. */
LAT_API LAT_CHECKED lat_status lat_debug_open(lat_grid *grid, const char *folder, FILE **file);

/** Local. Seconds on this node's steady clock. It needs no MPI. */
LAT_API double lat_time(void);

/** Local; call it once MPI is running. A fatal signal then prints the world rank and a backtrace to
 *  stderr, and goes on to the handler that was there before. A stack overflow is caught in the
 *  calling thread only. Link with -rdynamic to see the program's function names. */
LAT_API LAT_CHECKED lat_status lat_install_crash_handler(void);

/** The words of a stall report. */
typedef struct {
  const char *call;    /**< the call that waits */
  char awaited[512];   /**< what it waits for */
  const void *subject; /**< equal to a channel's handle if the wait is for that channel */
} lat_stall;

/** Changes the words of a stall report before it is printed. */
typedef void (*lat_stall_wording)(lat_stall *stall, void *context);

/** Local; for a library on top of latcomm. The waiting thread calls `reword` before each of the
 *  grid's stall reports. It may change the words, but not call latcomm. NULL removes it. */
LAT_API void lat_grid_reword_stalls(lat_grid *grid, lat_stall_wording reword, void *context);

#endif
