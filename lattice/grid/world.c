/* Starting and ending MPI, and the world before any grid. */
#include "lattice/core/error.h"
#include "lattice/core/large_count.h"

#include <latcomm/world.h>

static int open_inits;
static bool began_mpi;

static bool mpi_has_ended(void) {
  int ended = 0;
  MPI_Finalized(&ended);
  return ended;
}

static bool mpi_is_running(void) {
  int started = 0;
  MPI_Initialized(&started);
  return started && !mpi_has_ended();
}

lat_status lat_check_mpi_running(void) {
  if (mpi_is_running()) return LAT_OK;
  return LAT_FAIL(LAT_ERR_STATE, "MPI is not running: %s",
                  mpi_has_ended() ? "it has been finalized" : "call MPI_Init or lat_init first");
}

static lat_status start(int *argc, char ***argv, int wanted, int needed) {
  if (mpi_has_ended()) return lat_check_mpi_running();
  int provided = MPI_THREAD_SINGLE;
  if (mpi_is_running()) {
    MPI_Query_thread(&provided);
  } else {
    LAT_TRY(LAT_MPI(MPI_Init_thread(argc, argv, wanted, &provided)));
    began_mpi = true;
  }
  if (provided < needed)
    return LAT_FAIL(LAT_ERR_STATE, "MPI runs at thread level %d, below the %d that was asked for",
                    provided, needed);
  open_inits++;
  return LAT_OK;
}

lat_status lat_init(int *argc, char ***argv) {
  return start(argc, argv, MPI_THREAD_FUNNELED, MPI_THREAD_SINGLE);
}

lat_status lat_init_thread(int *argc, char ***argv, int level) {
  LAT_REQUIRE(level >= MPI_THREAD_SINGLE && level <= MPI_THREAD_MULTIPLE,
              "level is %d, which is no MPI_THREAD_ level", level);
  return start(argc, argv, level, level);
}

lat_status lat_finalize(void) {
  if (!open_inits) return LAT_FAIL(LAT_ERR_STATE, "lat_finalize has no lat_init to pair with");
  if (--open_inits || !began_mpi || mpi_has_ended()) return LAT_OK;
  return LAT_MPI(MPI_Finalize());
}

int lat_world_rank(void) {
  int rank = -1;
  if (mpi_is_running()) MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  return rank;
}

int lat_world_size(void) {
  int size = -1;
  if (mpi_is_running()) MPI_Comm_size(MPI_COMM_WORLD, &size);
  return size;
}

lat_status lat_world_broadcast(void *data, size_t bytes, int root) {
  LAT_TRY(lat_check_mpi_running());
  LAT_REQUIRE(root >= 0 && root < lat_world_size(), "root is %d, but the world has ranks 0 to %d",
              root, lat_world_size() - 1);
  LAT_REQUIRE(data || !bytes, "data is NULL");
  return lat_bcast_bytes(data, bytes, root, MPI_COMM_WORLD);
}

lat_status lat_world_barrier(void) {
  LAT_TRY(lat_check_mpi_running());
  return LAT_MPI(MPI_Barrier(MPI_COMM_WORLD));
}
