/* A QMP communicator is a grid of one axis, whose ranks are the node numbers. (In this folder, as
 * in QMP, a node is a process.) A logical topology is declared later and has its own order of axes,
 * so it is not a grid, but only arithmetic on those numbers. */
#ifndef LAT_QMP_COMM_H
#define LAT_QMP_COMM_H

#include "errors.h"

#include <latcomm/exchange.h>
#include <pthread.h>
#include <sys/queue.h>

typedef struct {
  int ndim;            /* 0 until it is declared */
  int *dims;           /* one allocation with the next two */
  int *steps, *coords; /* a step is what the node number gains from one coordinate to the next */
} lat_qmp_topology;

struct QMP_comm_struct {
  int node, nodes;
  int color, key, colors;
  MPI_Comm borrowed; /* for the program's own MPI calls */
  /* A grid serves one thread at a time. Where threads may call at once, messages take turns under
   * the mutex, and collectives, which block, have a second grid. Otherwise the two are one. */
  lat_grid *message_grid, *collective_grid;
  const char *message_call, *collective_call; /* the QMP function that a stall report names */
  bool threaded;
  pthread_mutex_t mutex;
  LIST_HEAD(, QMP_msghandle_struct) handles; /* those that hold a channel */
  lat_qmp_topology topology;
};

/** Collective over `parent`. */
QMP_comm_t lat_qmp_comm_new(MPI_Comm parent, int color, int key);

static inline QMP_comm_t lat_qmp_checked(QMP_comm_t comm) {
  LAT_QMP_REQUIRE(comm, "the communicator is NULL");
  return comm;
}

/** The same, for a call that communicates. */
static inline QMP_comm_t lat_qmp_running(QMP_comm_t comm) {
  LAT_QMP_REQUIRE(lat_qmp_checked(comm)->message_grid,
                  "the communicator has been freed, or QMP_init_msg_passing has not been called");
  return comm;
}

/** The grid for a collective, in the QMP function `call`. */
static inline lat_grid *lat_qmp_collective_grid(QMP_comm_t comm, const char *call) {
  lat_qmp_running(comm)->collective_call = call;
  return comm->collective_grid;
}

QMP_status_t lat_qmp_barrier(QMP_comm_t comm, const char *call);

/** Once the communicator has its grids. */
void lat_qmp_reword_stalls(QMP_comm_t comm);

static inline void lat_qmp_lock(QMP_comm_t comm) {
  if (comm->threaded) pthread_mutex_lock(&comm->mutex);
}

static inline void lat_qmp_unlock(QMP_comm_t comm) {
  if (comm->threaded) pthread_mutex_unlock(&comm->mutex);
}

/* On an axis of two nodes, only the tag tells one face's message from the other's. */
enum { LAT_QMP_TAG_DIRECT, LAT_QMP_TAG_UP, LAT_QMP_TAG_DOWN, LAT_QMP_TAG_COPY };

/** memcpy for buffers that may be a GPU's: a message from this node to itself. */
static inline void lat_qmp_copy_by_message(lat_grid *grid, void *to, const void *from,
                                           size_t bytes) {
  int node = lat_grid_rank(grid);
  LAT_QMP_CHECK(lat_send_to_recv_from(grid, from, node, to, node, bytes, LAT_QMP_TAG_COPY));
}

/** The next node along the axis if `dir` is positive, else the one before. */
int lat_qmp_neighbour(QMP_comm_t comm, int axis, int dir);

#endif
