/* Barriers, broadcasts, all-to-alls and reductions. */
#include "comm.h"
#include "memory.h"

#include <latcomm/collective.h>
#include <latcomm/gather.h>
#include <stdlib.h>
#include <string.h>

static lat_grid *grid_of(QMP_comm_t comm) { return lat_qmp_running(comm)->collective_grid; }

static QMP_status_t checked(lat_status status) {
  LAT_QMP_CHECK(status);
  return QMP_SUCCESS;
}

/* The other nodes may be inside the call already, so a refusal has to end the job. */
static void *on_host(void *buffer, size_t bytes) {
  LAT_QMP_REQUIRE(lat_qmp_is_readable(buffer, bytes), "a collective cannot use that buffer");
  return buffer;
}

static size_t size_of_count(int count) {
  LAT_QMP_REQUIRE(count >= 0, "a collective's count is %d, but must not be negative", count);
  return (size_t)count;
}

QMP_status_t QMP_comm_barrier(QMP_comm_t comm) { return checked(lat_barrier(grid_of(comm))); }
QMP_status_t QMP_barrier(void) { return QMP_comm_barrier(QMP_comm_get_default()); }

QMP_status_t QMP_comm_broadcast(QMP_comm_t comm, void *buffer, size_t nbytes) {
  return checked(lat_broadcast(grid_of(comm), on_host(buffer, nbytes), nbytes, LAT_BOSS));
}

QMP_status_t QMP_broadcast(void *buffer, size_t nbytes) {
  return QMP_comm_broadcast(QMP_comm_get_default(), buffer, nbytes);
}

QMP_status_t QMP_comm_alltoall(QMP_comm_t comm, char *received, char *sent, int nbytes) {
  size_t block = size_of_count(nbytes), bytes = block * (size_t)lat_qmp_running(comm)->nodes;
  return checked(lat_all_to_all(grid_of(comm), LAT_ALL_AXES, on_host(sent, bytes),
                                on_host(received, bytes), block));
}

/* Every node's buffer, in their order. The caller frees it. */
static void *gather(QMP_comm_t comm, void *buffer, size_t bytes) {
  void *all = lat_qmp_calloc((size_t)lat_qmp_running(comm)->nodes, bytes);
  LAT_QMP_CHECK(lat_allgather(grid_of(comm), on_host(buffer, bytes), bytes, LAT_BYTE, all));
  return all;
}

QMP_status_t QMP_comm_binary_reduction(QMP_comm_t comm, void *buffer, size_t nbytes,
                                       QMP_binary_func combine) {
  LAT_QMP_REQUIRE(combine, "the reduction's function is NULL");
  if (!nbytes) return QMP_SUCCESS;
  char *all = gather(comm, buffer, nbytes);
  memcpy(buffer, all, nbytes);
  for (size_t node = 1; node < (size_t)comm->nodes; node++) combine(buffer, all + node * nbytes);
  free(all);
  return QMP_SUCCESS;
}

QMP_status_t QMP_binary_reduction(void *buffer, size_t nbytes, QMP_binary_func combine) {
  return QMP_comm_binary_reduction(QMP_comm_get_default(), buffer, nbytes, combine);
}

static QMP_status_t sum_array(QMP_comm_t comm, void *values, int count, lat_type type) {
  size_t elements = size_of_count(count);
  return checked(lat_global_sum(grid_of(comm), on_host(values, elements * lat_type_size(type)),
                                elements, type));
}

QMP_status_t QMP_comm_sum_float_array(QMP_comm_t comm, float values[], int count) {
  return sum_array(comm, values, count, LAT_F32);
}

QMP_status_t QMP_comm_sum_double_array(QMP_comm_t comm, double values[], int count) {
  return sum_array(comm, values, count, LAT_F64);
}

QMP_status_t QMP_comm_sum_long_double_array(QMP_comm_t comm, long double values[], int count) {
  size_t elements = size_of_count(count);
  long double *all = gather(comm, values, elements * sizeof *values);
  for (size_t i = 0; i < elements; i++) {
    values[i] = all[i];
    for (size_t node = 1; node < (size_t)comm->nodes; node++) values[i] += all[node * elements + i];
  }
  free(all);
  return QMP_SUCCESS;
}

QMP_status_t QMP_sum_float_array(float values[], int count) {
  return QMP_comm_sum_float_array(QMP_comm_get_default(), values, count);
}

QMP_status_t QMP_sum_double_array(double values[], int count) {
  return QMP_comm_sum_double_array(QMP_comm_get_default(), values, count);
}

QMP_status_t QMP_sum_long_double_array(long double values[], int count) {
  return QMP_comm_sum_long_double_array(QMP_comm_get_default(), values, count);
}

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types

/* QMP_name and QMP_comm_name, for one variable. `reduce` combines `wide`, its copy, on `comm`. */
#define DEFINE_REDUCTION(name, type, wide_type, reduce)                                            \
  QMP_status_t QMP_comm_##name(QMP_comm_t comm, type *value) {                                     \
    wide_type wide = *value;                                                                       \
    QMP_status_t status = reduce;                                                                  \
    *value = (type)wide;                                                                           \
    return status;                                                                                 \
  }                                                                                                \
  QMP_status_t QMP_##name(type *value) { return QMP_comm_##name(QMP_comm_get_default(), value); }

// NOLINTEND(bugprone-macro-parentheses)

#define BY(op) checked(lat_reduce_one(grid_of(comm), &wide, op))

DEFINE_REDUCTION(sum_int, int, int, BY(LAT_SUM))
DEFINE_REDUCTION(sum_uint64_t, uint64_t, uint64_t, BY(LAT_SUM))
DEFINE_REDUCTION(sum_float, float, double, BY(LAT_SUM))
DEFINE_REDUCTION(sum_double, double, double, BY(LAT_SUM))
DEFINE_REDUCTION(sum_double_extended, double, long double, QMP_comm_sum_long_double(comm, &wide))
DEFINE_REDUCTION(sum_long_double, long double, long double,
                 QMP_comm_sum_long_double_array(comm, &wide, 1))
DEFINE_REDUCTION(max_float, float, double, BY(LAT_MAX))
DEFINE_REDUCTION(max_double, double, double, BY(LAT_MAX))
DEFINE_REDUCTION(min_float, float, double, BY(LAT_MIN))
DEFINE_REDUCTION(min_double, double, double, BY(LAT_MIN))
DEFINE_REDUCTION(xor_ulong, unsigned long, unsigned long, BY(LAT_XOR))
