/* Open MPI names the node's file behind a new window after its communicator's number, which grids
 * on disjoint ranks can have in common. If two make a window at once, they hang or share its locks.
 * So they take turns, by a lock on the folder that the launcher keeps for the job on each node.
 * Threads take turns too, or they would keep taking the window numbers that others wait for. */
#include "lattice/window/window.h"

#include <errno.h>
#include <fcntl.h>
#include <latcomm/world.h>
#include <stdlib.h>
#include <sys/file.h>
#include <unistd.h>

#ifdef OPEN_MPI
#define TAKES_TURNS true
#else
#define TAKES_TURNS false
#endif

enum { MOST_ATTEMPTS = 20000, LONGEST_PAUSE_MICROSECONDS = 10000 };

/* All nodes or none, since two grids that each held some of them would wait for ever. */
static lat_status lock_every_node(const lat_grid *grid, int folder) {
  unsigned seed = (unsigned)lat_world_rank();
  for (int attempt = 0; attempt < MOST_ATTEMPTS; attempt++) {
    int taken = folder >= 0 && flock(folder, LOCK_EX | LOCK_NB) && errno == EWOULDBLOCK;
    LAT_TRY(lat_agree(
        lat_control(grid),
        LAT_MPI(MPI_Allreduce(MPI_IN_PLACE, &taken, 1, MPI_INT, MPI_MAX, lat_control(grid))),
        NULL));
    if (!taken) return LAT_OK;
    if (folder < 0) continue;
    flock(folder, LOCK_UN);
    usleep((unsigned)rand_r(&seed) % LONGEST_PAUSE_MICROSECONDS);
  }
  return LAT_FAIL(LAT_ERR_MPI, "another grid on these nodes is stuck in making a window");
}

lat_status lat_window_lock_creation(lat_grid *grid, int *lock) {
  *lock = -1;
  if (!TAKES_TURNS) return LAT_OK;
  int level = MPI_THREAD_SINGLE;
  MPI_Query_thread(&level);
  bool is_alone = grid->size == lat_world_size() && level != MPI_THREAD_MULTIPLE;
  if (lat_all(lat_control(grid), is_alone)) return LAT_OK;
  lat_node real_node;
  lat_status status =
      lat_grid_agree(grid, LAT_MPI(lat_node_discover(lat_control(grid), 0, &real_node)), NULL);
  const char *folder = getenv("PMIX_SERVER_TMPDIR");
  if (real_node.rank == 0 && folder) *lock = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  lat_node_release(&real_node);
  return status == LAT_OK ? lock_every_node(grid, *lock) : status;
}

void lat_window_unlock_creation(int lock) {
  if (lock >= 0) close(lock);
}
