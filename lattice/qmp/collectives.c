/* Barriers, broadcasts, all-to-alls and reductions. */
#include "comm.h"
#include "timer.h"

#include <latcomm/collective.h>
#include <latcomm/memory.h>
#include <stdlib.h>

/* Collectives work on the host. Gives the buffer itself, or a copy of it if it is a GPU's. */
static void *to_host(lat_grid *grid, void *buffer, size_t bytes) {
  if (!lat_memory_is_on_device(buffer, bytes)) return buffer;
  void *copy = lat_qmp_calloc(bytes, 1);
  lat_qmp_copy_by_message(grid, copy, buffer, bytes);
  return copy;
}

/* Ends the use of what to_host gave, of which the collective has written the first `bytes`. */
static QMP_status_t from_host(lat_grid *grid, void *buffer, void *host, size_t bytes) {
  if (host == buffer) return QMP_SUCCESS;
  if (bytes) lat_qmp_copy_by_message(grid, buffer, host, bytes);
  free(host);
  return QMP_SUCCESS;
}

static size_t size_of_count(int count) {
  LAT_QMP_REQUIRE(count >= 0, "a collective's count is %d, but must not be negative", count);
  return (size_t)count;
}

QMP_status_t lat_qmp_barrier(QMP_comm_t comm, const char *call) {
  LAT_QMP_TIMED;
  LAT_QMP_CHECK(lat_barrier(lat_qmp_collective_grid(comm, call)));
  return QMP_SUCCESS;
}

QMP_status_t QMP_comm_barrier(QMP_comm_t comm) { return lat_qmp_barrier(comm, __func__); }
QMP_status_t QMP_barrier(void) { return lat_qmp_barrier(QMP_comm_get_default(), __func__); }

static QMP_status_t broadcast(QMP_comm_t comm, void *buffer, size_t nbytes, const char *call) {
  LAT_QMP_TIMED;
  lat_grid *grid = lat_qmp_collective_grid(comm, call);
  void *host = to_host(grid, buffer, nbytes);
  LAT_QMP_CHECK(lat_broadcast(grid, host, nbytes, LAT_BOSS));
  return from_host(grid, buffer, host, comm->node == LAT_BOSS ? 0 : nbytes);
}

QMP_status_t QMP_comm_broadcast(QMP_comm_t comm, void *buffer, size_t nbytes) {
  return broadcast(comm, buffer, nbytes, __func__);
}

QMP_status_t QMP_broadcast(void *buffer, size_t nbytes) {
  return broadcast(QMP_comm_get_default(), buffer, nbytes, __func__);
}

QMP_status_t QMP_comm_alltoall(QMP_comm_t comm, char *received, char *sent, int nbytes) {
  LAT_QMP_TIMED;
  size_t block = size_of_count(nbytes), bytes = block * (size_t)lat_qmp_running(comm)->nodes;
  lat_grid *grid = lat_qmp_collective_grid(comm, __func__);
  void *out = to_host(grid, sent, bytes), *in = to_host(grid, received, bytes);
  LAT_QMP_CHECK(lat_all_to_all(grid, LAT_ALL_AXES, out, in, block));
  from_host(grid, sent, out, 0);
  return from_host(grid, received, in, bytes);
}

typedef struct {
  QMP_binary_func combine;
  size_t bytes;
} binary_operation;

static void apply(const void *lower, void *upper, size_t count, void *context) {
  const binary_operation *operation = context;
  for (size_t at = 0; at < count * operation->bytes; at += operation->bytes)
    operation->combine((char *)upper + at, (char *)lower + at);
}

/* The function is not told a length, so the whole buffer is one element. */
static QMP_status_t reduce_with(QMP_comm_t comm, void *buffer, size_t nbytes,
                                QMP_binary_func combine, const char *call) {
  LAT_QMP_TIMED;
  LAT_QMP_REQUIRE(combine, "the reduction's function is NULL");
  if (!nbytes) return QMP_SUCCESS;
  lat_grid *grid = lat_qmp_collective_grid(comm, call);
  void *host = to_host(grid, buffer, nbytes);
  LAT_QMP_CHECK(
      lat_allreduce_with(grid, host, 1, nbytes, apply, &(binary_operation){combine, nbytes}));
  return from_host(grid, buffer, host, nbytes);
}

QMP_status_t QMP_comm_binary_reduction(QMP_comm_t comm, void *buffer, size_t nbytes,
                                       QMP_binary_func combine) {
  return reduce_with(comm, buffer, nbytes, combine, __func__);
}

QMP_status_t QMP_binary_reduction(void *buffer, size_t nbytes, QMP_binary_func combine) {
  return reduce_with(QMP_comm_get_default(), buffer, nbytes, combine, __func__);
}

static QMP_status_t sum_array(QMP_comm_t comm, void *values, int count, lat_type type,
                              const char *call) {
  LAT_QMP_TIMED;
  size_t elements = size_of_count(count), bytes = elements * lat_type_size(type);
  lat_grid *grid = lat_qmp_collective_grid(comm, call);
  void *host = to_host(grid, values, bytes);
  LAT_QMP_CHECK(lat_global_sum(grid, host, elements, type));
  return from_host(grid, values, host, bytes);
}

QMP_status_t QMP_comm_sum_float_array(QMP_comm_t comm, float values[], int count) {
  return sum_array(comm, values, count, LAT_F32, __func__);
}

QMP_status_t QMP_comm_sum_double_array(QMP_comm_t comm, double values[], int count) {
  return sum_array(comm, values, count, LAT_F64, __func__);
}

QMP_status_t QMP_comm_sum_long_double_array(QMP_comm_t comm, long double values[], int count) {
  return sum_array(comm, values, count, LAT_LONG_DOUBLE, __func__);
}

QMP_status_t QMP_sum_float_array(float values[], int count) {
  return sum_array(QMP_comm_get_default(), values, count, LAT_F32, __func__);
}

QMP_status_t QMP_sum_double_array(double values[], int count) {
  return sum_array(QMP_comm_get_default(), values, count, LAT_F64, __func__);
}

QMP_status_t QMP_sum_long_double_array(long double values[], int count) {
  return sum_array(QMP_comm_get_default(), values, count, LAT_LONG_DOUBLE, __func__);
}

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types

/* QMP_name and QMP_comm_name, which reduce one variable as a `wide_type`. */
#define DEFINE_REDUCTION(name, type, wide_type, op)                                                \
  static QMP_status_t name(QMP_comm_t comm, type *value, const char *call) {                       \
    LAT_QMP_TIMED;                                                                                 \
    wide_type wide = *value;                                                                       \
    LAT_QMP_CHECK(lat_reduce_one(lat_qmp_collective_grid(comm, call), &wide, op));                 \
    *value = (type)wide;                                                                           \
    return QMP_SUCCESS;                                                                            \
  }                                                                                                \
  QMP_status_t QMP_comm_##name(QMP_comm_t comm, type *value) {                                     \
    return name(comm, value, __func__);                                                            \
  }                                                                                                \
  QMP_status_t QMP_##name(type *value) { return name(QMP_comm_get_default(), value, __func__); }

// NOLINTEND(bugprone-macro-parentheses)

DEFINE_REDUCTION(sum_int, int, int, LAT_SUM)
DEFINE_REDUCTION(sum_uint64_t, uint64_t, uint64_t, LAT_SUM)
DEFINE_REDUCTION(sum_float, float, double, LAT_SUM)
DEFINE_REDUCTION(sum_double, double, double, LAT_SUM)
DEFINE_REDUCTION(sum_double_extended, double, long double, LAT_SUM)
DEFINE_REDUCTION(sum_long_double, long double, long double, LAT_SUM)
DEFINE_REDUCTION(max_float, float, float, LAT_MAX)
DEFINE_REDUCTION(max_double, double, double, LAT_MAX)
DEFINE_REDUCTION(min_float, float, float, LAT_MIN)
DEFINE_REDUCTION(min_double, double, double, LAT_MIN)
DEFINE_REDUCTION(xor_ulong, unsigned long, unsigned long, LAT_XOR)
