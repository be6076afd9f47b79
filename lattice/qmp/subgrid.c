/* QMP_layout_grid. It must choose the topology that QMP on MPI does, and so not by
 * lat_choose_layout: a program's files for each node, and its random numbers, may depend on it. */
#include "comm.h"

#include <stdlib.h>

static int *subgrid;
static int subgrid_sites;

static int greatest_prime_factor(int number) {
  for (int factor = 2; factor <= number / factor;)
    if (number % factor)
      factor++;
    else
      number /= factor;
  return number;
}

/* The longest axis whose extent the factor divides, or -1. Among equally long ones, it is the first
 * that has already been cut, or else the last. */
static int axis_to_cut(const int extents[], const int dims[], int ndim, int factor) {
  int best = -1, longest = 0;
  for (int axis = 0; axis < ndim; axis++) {
    int length = extents[axis] / dims[axis];
    if (length % factor || length < longest || (length == longest && best >= 0 && dims[best] > 1))
      continue;
    best = axis;
    longest = length;
  }
  return best;
}

static QMP_status_t choose_dims(const int extents[], int dims[], int ndim) {
  for (int axis = 0; axis < ndim; axis++) dims[axis] = 1;
  for (int left = QMP_get_number_of_nodes(); left > 1;) {
    int factor = greatest_prime_factor(left), axis = axis_to_cut(extents, dims, ndim, factor);
    if (axis < 0)
      return lat_qmp_refuse(QMP_ERROR, "%d nodes cannot share the lattice: it lacks a factor of %d",
                            QMP_get_number_of_nodes(), factor);
    dims[axis] *= factor;
    left /= factor;
  }
  return QMP_SUCCESS;
}

static QMP_status_t declare_topology(const int extents[], int ndim) {
  if (QMP_get_job_geometry())
    return QMP_declare_logical_topology(QMP_get_job_geometry(),
                                        QMP_get_number_of_job_geometry_dimensions());
  int *dims = lat_qmp_calloc((size_t)ndim, sizeof *dims);
  QMP_status_t status = choose_dims(extents, dims, ndim);
  if (status == QMP_SUCCESS) status = QMP_declare_logical_topology(dims, ndim);
  free(dims);
  return status;
}

static QMP_status_t check_fit(const lat_qmp_topology *topology, const int extents[], int ndim) {
  if (ndim < topology->ndim)
    return lat_qmp_refuse(QMP_ERROR, "the lattice has %d axes, but the topology has %d", ndim,
                          topology->ndim);
  for (int axis = 0; axis < topology->ndim; axis++)
    if (extents[axis] % topology->dims[axis])
      return lat_qmp_refuse(QMP_ERROR, "%d nodes cannot share the %d sites of axis %d",
                            topology->dims[axis], extents[axis], axis);
  return QMP_SUCCESS;
}

QMP_status_t QMP_layout_grid(const int extents[], int ndim) {
  const lat_qmp_topology *topology = &lat_qmp_running(QMP_comm_get_default())->topology;
  LAT_QMP_REQUIRE(extents && ndim > 0, "QMP_layout_grid: the lattice has no axes");
  QMP_status_t status = topology->ndim ? QMP_SUCCESS : declare_topology(extents, ndim);
  if (status == QMP_SUCCESS) status = check_fit(topology, extents, ndim);
  if (status != QMP_SUCCESS) return status;

  free(subgrid);
  subgrid = lat_qmp_calloc((size_t)ndim, sizeof *subgrid);
  subgrid_sites = 1;
  for (int axis = 0; axis < ndim; axis++) {
    subgrid[axis] = extents[axis] / (axis < topology->ndim ? topology->dims[axis] : 1);
    LAT_QMP_REQUIRE(!__builtin_mul_overflow(subgrid_sites, subgrid[axis], &subgrid_sites),
                    "QMP_layout_grid: a node would have more sites than an int can count");
  }
  return QMP_SUCCESS;
}

const int *QMP_get_subgrid_dimensions(void) { return subgrid; }
int QMP_get_number_of_subgrid_sites(void) { return subgrid_sites; }
