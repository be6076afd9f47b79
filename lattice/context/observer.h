/* What a grid keeps for those who watch it. lattice/observe works on it. */
#ifndef LAT_OBSERVER_H
#define LAT_OBSERVER_H

#include <latcomm/debug.h>
#include <sys/queue.h>

typedef struct lat_statistics lat_statistics;
typedef struct lat_trace lat_trace;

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

typedef struct {
  const char *call; /* the public function that is running, if it says */
  bool checking;
  bool watching;           /* checks, traces or keeps statistics */
  bool guards_collectives; /* compares arguments before each, since MPI would wait silently */
  lat_trace *trace;
  lat_statistics *statistics; /* newest first */
  int kept_statistics;        /* of links that are gone */
  lat_statistics *exchanges;  /* and channels; by ascending peer. NULL until the first */
  lat_stall_wording reword;
  void *reword_context;
  char *trace_folder;
  lat_ending ending;
} lat_observer;

#endif
