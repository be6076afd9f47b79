/* Making, freeing and naming communicators. */
#include "comm.h"

#include "handle.h"
#include "timer.h"

#include <latcomm/collective.h>
#include <latcomm/stats.h>
#include <stdlib.h>

/* Programs ask for their node's number before they start QMP, if only to print an error. */
static struct QMP_comm_struct no_comm;
static QMP_comm_t allocated_comm = &no_comm, job_comm = &no_comm, default_comm = &no_comm;

QMP_comm_t QMP_comm_get_allocated(void) { return allocated_comm; }
QMP_comm_t QMP_comm_get_job(void) { return job_comm; }
QMP_comm_t QMP_comm_get_default(void) { return default_comm; }

static QMP_status_t appoint(QMP_comm_t *role, QMP_comm_t comm) {
  *role = lat_qmp_checked(comm);
  return QMP_SUCCESS;
}

QMP_status_t QMP_comm_set_allocated(QMP_comm_t comm) { return appoint(&allocated_comm, comm); }
QMP_status_t QMP_comm_set_job(QMP_comm_t comm) { return appoint(&job_comm, comm); }
QMP_status_t QMP_comm_set_default(QMP_comm_t comm) { return appoint(&default_comm, comm); }

QMP_comm_t lat_qmp_comm_new(MPI_Comm parent, int color, int key) {
  QMP_comm_t comm = lat_qmp_calloc(1, sizeof *comm);
  comm->color = color;
  comm->key = key;
  comm->colors = 1;
  LAT_QMP_REQUIRE(MPI_Comm_split(parent, color, key, &comm->borrowed) == MPI_SUCCESS,
                  "MPI cannot make another communicator");
  LAT_QMP_CHECK(lat_grid_create(comm->borrowed, &(lat_grid_desc){.ndims = 1, .periodic = {true}},
                                &comm->message_grid));
  comm->node = lat_grid_rank(comm->message_grid);
  comm->nodes = lat_grid_size(comm->message_grid);
  comm->collective_grid = comm->message_grid;

  int level = MPI_THREAD_SINGLE;
  MPI_Query_thread(&level);
  comm->threaded = level == MPI_THREAD_MULTIPLE;
  pthread_mutex_init(&comm->mutex, NULL);
  /* Making the second grid is collective, so all nodes make it if any of them has threads. */
  int any_threaded = comm->threaded;
  LAT_QMP_CHECK(lat_reduce_one(comm->message_grid, &any_threaded, LAT_MAX));
  if (any_threaded) LAT_QMP_CHECK(lat_grid_dup(comm->message_grid, &comm->collective_grid));
  lat_qmp_reword_stalls(comm);
  if (lat_grid_has_stats(comm->message_grid)) lat_qmp_switch_timer_on();
  return comm;
}

QMP_status_t QMP_comm_split(QMP_comm_t comm, int color, int key, QMP_comm_t *newcomm) {
  LAT_QMP_TIMED;
  lat_grid *parent = lat_qmp_collective_grid(comm, __func__);
  LAT_QMP_REQUIRE(color >= 0, "QMP_comm_split: color is %d, but must not be negative", color);
  LAT_QMP_REQUIRE(newcomm, "QMP_comm_split: newcomm is NULL");
  LAT_QMP_CHECK(lat_barrier(parent)); /* MPI_Comm_split would wait silently */
  QMP_comm_t part = lat_qmp_comm_new(lat_grid_comm(parent), color, key);
  part->colors = part->node == 0;
  LAT_QMP_CHECK(lat_sum_one(parent, &part->colors));
  *newcomm = part;
  return QMP_SUCCESS;
}

QMP_status_t QMP_comm_free(QMP_comm_t comm) {
  LAT_QMP_TIMED;
  while (!LIST_EMPTY(&lat_qmp_running(comm)->handles))
    lat_qmp_detach(LIST_FIRST(&comm->handles), __func__);
  lat_qmp_barrier(comm, __func__); /* a grid's destroy may wait silently */
  if (comm->collective_grid != comm->message_grid)
    LAT_QMP_CHECK(lat_grid_destroy(&comm->collective_grid));
  LAT_QMP_CHECK(lat_grid_destroy(&comm->message_grid));
  MPI_Comm_free(&comm->borrowed);
  pthread_mutex_destroy(&comm->mutex);
  if (allocated_comm == comm) allocated_comm = &no_comm;
  if (job_comm == comm) job_comm = &no_comm;
  if (default_comm == comm) default_comm = &no_comm;
  free(comm->topology.dims);
  free(comm);
  return QMP_SUCCESS;
}

int QMP_comm_get_number_of_colors(QMP_comm_t comm) { return lat_qmp_checked(comm)->colors; }
int QMP_comm_get_color(QMP_comm_t comm) { return lat_qmp_checked(comm)->color; }
int QMP_comm_get_key(QMP_comm_t comm) { return lat_qmp_checked(comm)->key; }
int QMP_comm_get_number_of_nodes(QMP_comm_t comm) { return lat_qmp_checked(comm)->nodes; }
int QMP_comm_get_node_number(QMP_comm_t comm) { return lat_qmp_checked(comm)->node; }
QMP_bool_t QMP_comm_is_primary_node(QMP_comm_t comm) { return lat_qmp_checked(comm)->node == 0; }

int QMP_get_number_of_nodes(void) { return QMP_comm_get_number_of_nodes(default_comm); }
int QMP_get_node_number(void) { return QMP_comm_get_node_number(default_comm); }
QMP_bool_t QMP_is_primary_node(void) { return QMP_comm_is_primary_node(default_comm); }

QMP_status_t QMP_get_mpi_comm(QMP_comm_t comm, void **mpi_comm) {
  LAT_QMP_REQUIRE(mpi_comm, "the place for the MPI communicator is NULL");
  *mpi_comm = &lat_qmp_running(comm)->borrowed;
  return QMP_SUCCESS;
}

QMP_status_t QMP_get_hidden_comm(QMP_comm_t comm, void **mpi_comm) {
  return QMP_get_mpi_comm(comm, mpi_comm);
}
