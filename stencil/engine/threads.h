/* Sharing copies among the threads of the program's own OpenMP runtime. The calling thread leads:
 * it runs the round, makes all calls to MPI, and hands the others each list of copies in turn. */
#ifndef LAT_THREADS_H
#define LAT_THREADS_H

#include "stencil/engine/copy.h"

/** Fewer bytes are not worth a parallel region. */
#define LAT_LEAST_THREADED_BYTES LAT_ROUGHLY((size_t)128 << 10)

/** Within one, a shorter list is not worth two barriers. */
#define LAT_LEAST_SHARED_BYTES LAT_ROUGHLY((size_t)32 << 10)

struct lat_thread_team {
  int size;     /* always the same, since GCC's runtime ends the threads that a region leaves out */
  bool is_open; /* its region */

  /* Copies that do not depend on each other; none once the region is to end. */
  lat_copies copies;
  char *const *to, *const *from;
  lat_op op;
};

/** 1 in a program without OpenMP. */
int lat_usable_threads(int asked);

/** Runs `lead` on this thread, inside one parallel region. */
void lat_lead_threads(lat_thread_team *team, void (*lead)(void *data), void *data);

#endif
