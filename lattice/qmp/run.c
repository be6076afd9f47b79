/* Starting and ending a run, and the jobs that the command line cuts it into. */
#include "comm.h"
#include "options.h"

#include <latcomm/world.h>
#include <stdlib.h>

static bool initialized;
static QMP_ictype_t network = QMP_SWITCH;

static QMP_thread_level_t start_mpi(int *argc, char ***argv, QMP_thread_level_t required) {
  const int levels[] = {MPI_THREAD_SINGLE, MPI_THREAD_FUNNELED, MPI_THREAD_SERIALIZED,
                        MPI_THREAD_MULTIPLE};
  LAT_QMP_REQUIRE((unsigned)required <= QMP_THREAD_MULTIPLE, "%d is no QMP_THREAD_ level",
                  (int)required);
  /* Not lat_init_thread, which fails where MPI gives less: here that is the caller's to judge. */
  int started = 0, level = MPI_THREAD_SINGLE;
  MPI_Initialized(&started);
  if (!started) MPI_Init_thread(argc, argv, levels[required], &level);
  LAT_QMP_REQUIRE(lat_world_rank() >= 0, "QMP cannot start, since MPI has been finalized");
  MPI_Query_thread(&level);
  QMP_thread_level_t provided = QMP_THREAD_MULTIPLE;
  while (provided != QMP_THREAD_SINGLE && levels[provided] > level) provided--;
  return provided;
}

static void check_jobs(const lat_qmp_list *jobs, const lat_qmp_topology *whole) {
  LAT_QMP_REQUIRE(!jobs->count || jobs->count == whole->ndim,
                  "-qmp-job has %d numbers, but needs %d: one for each axis of -qmp-geom",
                  jobs->count, whole->ndim);
  for (int axis = 0; axis < jobs->count; axis++) {
    int nodes = whole->dims[axis], parts = jobs->values[axis];
    LAT_QMP_REQUIRE(parts > 0 && nodes % parts == 0,
                    "-qmp-job cannot cut %d nodes into %d equal parts", nodes, parts);
  }
}

/* Jobs are equal blocks of the allocated topology, numbered with axis 0 fastest. Without a topology
 * the nodes form one line. */
static QMP_comm_t split_into_jobs(QMP_comm_t all) {
  const lat_qmp_list *jobs = &lat_qmp_given.jobs, *map = &lat_qmp_given.allocated_map;
  lat_qmp_topology whole =
      network == QMP_MESH ? all->topology : (lat_qmp_topology){1, &all->nodes, NULL, &all->node};
  check_jobs(jobs, &whole);
  int *block = lat_qmp_calloc((size_t)jobs->count, sizeof *block), number = 0;
  for (int axis = jobs->count - 1; axis >= 0; axis--) {
    block[axis] = whole.dims[axis] / jobs->values[axis];
    number = number * jobs->values[axis] + whole.coords[axis] / block[axis];
  }
  QMP_comm_t job = NULL;
  QMP_comm_split(all, number, 0, &job);
  if (network == QMP_MESH)
    QMP_comm_declare_logical_topology_map(job, block, jobs->count, map->values, map->count);
  free(block);
  return job;
}

QMP_status_t QMP_init_msg_passing(int *argc, char ***argv, QMP_thread_level_t required,
                                  QMP_thread_level_t *provided) {
  LAT_QMP_REQUIRE(!initialized, "QMP_init_msg_passing has been called already");
  QMP_thread_level_t level = start_mpi(argc, argv, required);
  if (provided) *provided = level;
  lat_qmp_learn_identity();
  if (argc && argv) lat_qmp_take_options(argc, *argv);

  QMP_comm_t all = lat_qmp_comm_new(MPI_COMM_WORLD, 0, lat_world_rank()), copy = NULL;
  QMP_comm_set_allocated(all);
  /* As in QMP on MPI, a geometry of the wrong size is reported, and the run goes on without it. */
  const lat_qmp_list *geometry = &lat_qmp_given.geometry, *map = &lat_qmp_given.allocated_map;
  QMP_comm_declare_logical_topology_map(all, geometry->values, geometry->count, map->values,
                                        map->count);
  network = all->topology.ndim ? QMP_MESH : QMP_SWITCH;
  QMP_comm_set_job(split_into_jobs(all));
  QMP_comm_split(QMP_comm_get_job(), 0, 0, &copy);
  QMP_comm_set_default(copy);
  initialized = true;
  return QMP_SUCCESS;
}

/* The grids are not destroyed, but end with MPI. A destroy would wait for any handle that the
 * program has started and abandoned. */
void QMP_finalize_msg_passing(void) {
  initialized = false;
  if (lat_world_rank() >= 0) MPI_Finalize();
}

QMP_bool_t QMP_is_initialized(void) { return initialized; }
QMP_ictype_t QMP_get_msg_passing_type(void) { return network; }

int QMP_get_allocated_number_of_dimensions(void) {
  return QMP_comm_get_logical_number_of_dimensions(QMP_comm_get_allocated());
}

const int *QMP_get_allocated_dimensions(void) {
  return QMP_comm_get_logical_dimensions(QMP_comm_get_allocated());
}

const int *QMP_get_allocated_coordinates(void) {
  return QMP_comm_get_logical_coordinates(QMP_comm_get_allocated());
}

int QMP_get_number_of_jobs(void) { return QMP_comm_get_number_of_colors(QMP_comm_get_job()); }
int QMP_get_job_number(void) { return QMP_comm_get_color(QMP_comm_get_job()); }

int QMP_get_number_of_job_geometry_dimensions(void) {
  return QMP_comm_get_logical_number_of_dimensions(QMP_comm_get_job());
}

const int *QMP_get_job_geometry(void) {
  return QMP_comm_get_logical_dimensions(QMP_comm_get_job());
}

int QMP_io_node(int node) { return node; }
int QMP_master_io_node(void) { return 0; }
