/* Logical topologies: from node numbers to coordinates and back. */
#include "comm.h"
#include "options.h"

#include <stdlib.h>
#include <string.h>

static QMP_status_t check_dims(QMP_comm_t comm, const int dims[], int ndim) {
  if (ndim < 0) return lat_qmp_refuse(QMP_INVALID_ARG, "a topology cannot have %d axes", ndim);
  LAT_QMP_REQUIRE(dims, "the topology's dims is NULL");
  double nodes = 1;
  for (int axis = 0; axis < ndim; axis++) {
    if (dims[axis] < 1)
      return lat_qmp_refuse(QMP_INVALID_ARG, "a topology cannot have %d nodes along axis %d",
                            dims[axis], axis);
    nodes *= dims[axis];
  }
  if (nodes == comm->nodes) return QMP_SUCCESS;
  return lat_qmp_refuse(QMP_INVALID_ARG, "the topology has %.0f nodes, but the communicator has %d",
                        nodes, comm->nodes);
}

static void check_map(const int map[], int mapdim, int ndim) {
  LAT_QMP_REQUIRE(!mapdim || (map && mapdim == ndim),
                  "the map has %d axes, but the topology has %d", map ? mapdim : 0, ndim);
  for (int axis = 0; axis < mapdim; axis++) {
    int place = 0;
    while (place < mapdim && map[place] != axis) place++;
    LAT_QMP_REQUIRE(place < mapdim, "the map must list every axis, but lacks axis %d", axis);
  }
}

QMP_status_t QMP_comm_declare_logical_topology_map(QMP_comm_t comm, const int dims[], int ndim,
                                                   const int map[], int mapdim) {
  lat_qmp_barrier(comm, "QMP_declare_logical_topology");
  if (!ndim) return QMP_SUCCESS;
  QMP_status_t status = check_dims(comm, dims, ndim);
  if (status != QMP_SUCCESS) return status;
  LAT_QMP_REQUIRE(!comm->topology.ndim, "the communicator already has a topology");
  check_map(map, mapdim, ndim);

  size_t axes = (size_t)ndim;
  int *arrays = lat_qmp_calloc(3 * axes, sizeof *arrays);
  memcpy(arrays, dims, axes * sizeof *arrays);
  comm->topology = (lat_qmp_topology){ndim, arrays, arrays + axes, arrays + 2 * axes};
  for (int place = 0, step = 1; place < ndim; place++) {
    int axis = mapdim ? map[place] : place;
    comm->topology.steps[axis] = step;
    step *= dims[axis];
  }
  QMP_comm_get_logical_coordinates_from2(comm, comm->topology.coords, comm->node);
  return QMP_SUCCESS;
}

QMP_status_t QMP_comm_declare_logical_topology(QMP_comm_t comm, const int dims[], int ndim) {
  return QMP_comm_declare_logical_topology_map(comm, dims, ndim, NULL, 0);
}

QMP_status_t QMP_declare_logical_topology_map(const int dims[], int ndim, const int map[],
                                              int mapdim) {
  return QMP_comm_declare_logical_topology_map(QMP_comm_get_default(), dims, ndim, map, mapdim);
}

QMP_status_t QMP_declare_logical_topology(const int dims[], int ndim) {
  const lat_qmp_list *map = &lat_qmp_given.logical_map;
  return QMP_declare_logical_topology_map(dims, ndim, map->values, map->count);
}

int QMP_comm_get_logical_number_of_dimensions(QMP_comm_t comm) {
  return lat_qmp_checked(comm)->topology.ndim;
}

QMP_bool_t QMP_comm_logical_topology_is_declared(QMP_comm_t comm) {
  return QMP_comm_get_logical_number_of_dimensions(comm) > 0;
}

const int *QMP_comm_get_logical_dimensions(QMP_comm_t comm) {
  return lat_qmp_checked(comm)->topology.dims;
}

static const lat_qmp_topology *topology_of(QMP_comm_t comm) {
  LAT_QMP_REQUIRE(QMP_comm_logical_topology_is_declared(comm),
                  "the communicator has no topology: declare one first");
  return &comm->topology;
}

const int *QMP_comm_get_logical_coordinates(QMP_comm_t comm) { return topology_of(comm)->coords; }

void QMP_comm_get_logical_coordinates_from2(QMP_comm_t comm, int coords[], int node) {
  const lat_qmp_topology *topology = topology_of(comm);
  for (int axis = 0; axis < topology->ndim; axis++)
    coords[axis] = node / topology->steps[axis] % topology->dims[axis];
}

int *QMP_comm_get_logical_coordinates_from(QMP_comm_t comm, int node) {
  int *coords = lat_qmp_calloc((size_t)topology_of(comm)->ndim, sizeof *coords);
  QMP_comm_get_logical_coordinates_from2(comm, coords, node);
  return coords;
}

int QMP_comm_get_node_number_from(QMP_comm_t comm, const int coords[]) {
  const lat_qmp_topology *topology = topology_of(comm);
  int node = 0;
  for (int axis = 0; axis < topology->ndim; axis++) node += coords[axis] * topology->steps[axis];
  return node;
}

int lat_qmp_neighbour(QMP_comm_t comm, int axis, int dir) {
  const lat_qmp_topology *topology = topology_of(comm);
  LAT_QMP_REQUIRE(axis >= 0 && axis < topology->ndim, "axis is %d, but the topology has %d axes",
                  axis, topology->ndim);
  int here = topology->coords[axis], length = topology->dims[axis];
  int there = (here + (dir > 0 ? 1 : length - 1)) % length;
  return comm->node + (there - here) * topology->steps[axis];
}

QMP_bool_t QMP_logical_topology_is_declared(void) {
  return QMP_comm_logical_topology_is_declared(QMP_comm_get_default());
}

int QMP_get_logical_number_of_dimensions(void) {
  return QMP_comm_get_logical_number_of_dimensions(QMP_comm_get_default());
}

const int *QMP_get_logical_dimensions(void) {
  return QMP_comm_get_logical_dimensions(QMP_comm_get_default());
}

const int *QMP_get_logical_coordinates(void) {
  return QMP_comm_get_logical_coordinates(QMP_comm_get_default());
}

int *QMP_get_logical_coordinates_from(int node) {
  return QMP_comm_get_logical_coordinates_from(QMP_comm_get_default(), node);
}

void QMP_get_logical_coordinates_from2(int coords[], int node) {
  QMP_comm_get_logical_coordinates_from2(QMP_comm_get_default(), coords, node);
}

int QMP_get_node_number_from(const int coords[]) {
  return QMP_comm_get_node_number_from(QMP_comm_get_default(), coords);
}
