/* Sharing copies among the threads of the program's own OpenMP runtime. The calling thread leads:
 * it runs the round, makes all calls to MPI, and hands the others each list of copies in turn. */
#ifndef LAT_THREADS_H
#define LAT_THREADS_H

#include "stencil/engine/copy.h"

/** Fewer bytes are not worth a parallel region. */
#define LAT_LEAST_THREADED_BYTES LAT_ROUGHLY((size_t)128 << 10)

/** Inside a parallel region, a list of fewer bytes is not worth the two barriers of sharing it. */
#define LAT_LEAST_SHARED_BYTES LAT_ROUGHLY((size_t)32 << 10)

struct lat_thread_team {
  int size;     /* constant, since GCC's runtime ends the threads that a smaller region omits */
  bool is_open; /* its parallel region is running */

  /* Copies that do not depend on each other; none once the region is to end. */
  lat_copies copies;
  char *const *to, *const *from;
  lat_copy_mode mode;
};

/** Gives `asked`, but at least 1; in a program without OpenMP, always 1. */
int lat_usable_threads(int asked);

/** Runs `lead` on this thread, inside one parallel region. */
void lat_lead_threads(lat_thread_team *team, void (*lead)(void *data), void *data);

#endif
