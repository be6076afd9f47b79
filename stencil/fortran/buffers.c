/* Exchanges, collectives and file headers on Fortran's scalars and contiguous arrays.
 *
 * A collective goes to the library even if its buffer is refused here, as a null pointer: so the
 * other ranks learn of the failure wherever they would in C. */
#include "glue.h"

typedef struct {
  void *data;
  size_t count, bytes;
  lat_type type; /* of numbers only */
  const char *name, *fault;
} buffer;

static void spoil(buffer *b, const char *fault) {
  b->fault = fault;
  b->data = NULL;
  if (!b->bytes) b->count = b->bytes = 1; /* the library takes NULL for an empty buffer */
}

static inline buffer read_buffer(const CFI_cdesc_t *array, const char *name) {
  buffer b = {array->base_addr, 1, array->elem_len, .name = name};
  const char *fault = NULL;
  bool has_gaps = false;
  for (int i = 0; b.data && i < array->rank; i++) {
    CFI_index_t extent = array->dim[i].extent;
    if (extent == -1 && i == array->rank - 1 && array->attribute == CFI_attribute_other)
      fault = "is an assumed-size array: pass a section with an upper bound";
    has_gaps |= extent > 1 && array->dim[i].sm != (CFI_index_t)b.bytes;
    b.count *= extent > 0 ? (size_t)extent : 0;
    b.bytes = b.count * array->elem_len;
  }
  if (has_gaps && b.count) fault = "is a strided section, but a buffer must be contiguous";
  if (!b.data) fault = "is not allocated";
  if (fault) spoil(&b, fault);
  return b;
}

static inline buffer read_numbers(const CFI_cdesc_t *array) {
  buffer b = read_buffer(array, "values");
  b.type = lat_fortran_type(array);
  if (!b.fault && !b.type) spoil(&b, "must be real, complex or integer, of 32 or 64 bits");
  return b;
}

/* The library's status, unless the buffer has a fault to name instead. */
static lat_status explain(const buffer *b, lat_status status) {
  return b->fault ? lat_fortran_refuse("%s %s", b->name, b->fault) : status;
}

/* A half that is skipped may be anything. Both buffers get the size of the exchange. */
static inline lat_status read_halves(const CFI_cdesc_t *send, int dest, const CFI_cdesc_t *recv,
                                     int source, buffer *out, buffer *in) {
  *out = dest == MPI_PROC_NULL ? (buffer){0} : read_buffer(send, "send");
  *in = source == MPI_PROC_NULL ? (buffer){0} : read_buffer(recv, "recv");
  if (out->fault || in->fault) return explain(out, explain(in, LAT_OK));
  if (dest == MPI_PROC_NULL) out->bytes = in->bytes;
  if (source == MPI_PROC_NULL) in->bytes = out->bytes;
  if (in->bytes == out->bytes) return LAT_OK;
  return lat_fortran_refuse("send has %zu bytes, but recv has %zu", out->bytes, in->bytes);
}

lat_status lat_fortran_send_to_recv_from(lat_grid *grid, const CFI_cdesc_t *send, int dest,
                                         const CFI_cdesc_t *recv, int source, int tag) {
  buffer out, in;
  lat_status status = read_halves(send, dest, recv, source, &out, &in);
  if (status != LAT_OK) return status;
  return lat_send_to_recv_from(grid, out.data, dest, in.data, source, in.bytes, tag);
}

lat_status lat_fortran_send_to_recv_from_begin(lat_grid *grid, const CFI_cdesc_t *send, int dest,
                                               const CFI_cdesc_t *recv, int source, int tag,
                                               lat_request **request) {
  buffer out, in;
  *request = NULL;
  lat_status status = read_halves(send, dest, recv, source, &out, &in);
  if (status != LAT_OK) return status;
  return lat_send_to_recv_from_begin(grid, out.data, dest, in.data, source, in.bytes, tag, request);
}

typedef lat_status reduction(lat_grid *, void *, size_t, lat_type, lat_op);

static lat_status reduce(reduction *call, lat_grid *grid, const CFI_cdesc_t *values, lat_op op) {
  buffer b = read_numbers(values);
  return explain(&b, call(grid, b.data, b.count, b.type, op));
}

lat_status lat_fortran_allreduce(lat_grid *grid, const CFI_cdesc_t *values, lat_op op) {
  return reduce(lat_allreduce, grid, values, op);
}

lat_status lat_fortran_global_sum(lat_grid *grid, const CFI_cdesc_t *values) {
  return reduce(lat_allreduce, grid, values, LAT_SUM);
}

lat_status lat_fortran_scan(lat_grid *grid, const CFI_cdesc_t *values, lat_op op) {
  return reduce(lat_scan, grid, values, op);
}

lat_status lat_fortran_exscan(lat_grid *grid, const CFI_cdesc_t *values, lat_op op) {
  return reduce(lat_exscan, grid, values, op);
}

lat_status lat_fortran_allreduce_along(lat_grid *grid, int axis, const CFI_cdesc_t *values,
                                       lat_op op) {
  buffer b = read_numbers(values);
  return explain(&b, lat_allreduce_along(grid, axis, b.data, b.count, b.type, op));
}

lat_status lat_fortran_allreduce_begin(lat_grid *grid, const CFI_cdesc_t *values, lat_op op,
                                       lat_request **request) {
  buffer b = read_numbers(values);
  return explain(&b, lat_allreduce_begin(grid, b.data, b.count, b.type, op, request));
}

lat_status lat_fortran_exact_sum(lat_grid *grid, const CFI_cdesc_t *terms, double *sum) {
  buffer b = read_buffer(terms, "terms");
  return explain(&b, lat_exact_sum(grid, b.data, b.count, sum));
}

lat_status lat_fortran_broadcast(lat_grid *grid, const CFI_cdesc_t *data, int root) {
  buffer b = read_buffer(data, "data");
  return explain(&b, lat_broadcast(grid, b.data, b.bytes, root));
}

lat_status lat_fortran_all_to_all(lat_grid *grid, int axis, const CFI_cdesc_t *in,
                                  const CFI_cdesc_t *out) {
  buffer from = read_buffer(in, "in"), to = read_buffer(out, "out");
  int ranks = axis == LAT_ALL_AXES ? lat_grid_size(grid) : lat_grid_ranks(grid, axis);
  size_t blocks = ranks > 0 ? (size_t)ranks : 1; /* the library names a wrong grid or axis */
  size_t block_bytes = from.bytes / blocks;
  if (!from.fault && !to.fault && from.bytes == to.bytes && from.count % blocks == 0)
    return lat_all_to_all(grid, axis, from.data, to.data, block_bytes);

  lat_status status = lat_all_to_all(grid, axis, NULL, NULL, block_bytes ? block_bytes : 1);
  if (from.fault || to.fault) return explain(&from, explain(&to, status));
  if (from.bytes != to.bytes)
    return lat_fortran_refuse("in has %zu bytes, but out has %zu", from.bytes, to.bytes);
  return lat_fortran_refuse("in has %zu elements, which are not %zu equal blocks", from.count,
                            blocks);
}

lat_status lat_fortran_gather(lat_grid *grid, const CFI_cdesc_t *in, const CFI_cdesc_t *out,
                              int root) {
  buffer from = read_buffer(in, "in");
  buffer to = lat_grid_rank(grid) == root ? read_buffer(out, "out") : (buffer){0};
  lat_status status =
      lat_gatherv(grid, from.data, from.bytes, LAT_BYTE, to.data, to.bytes, NULL, root);
  return explain(&from, explain(&to, status));
}

lat_status lat_fortran_allgather(lat_grid *grid, const CFI_cdesc_t *in, const CFI_cdesc_t *out) {
  buffer from = read_buffer(in, "in"), to = read_buffer(out, "out");
  lat_status status =
      lat_allgatherv(grid, from.data, from.bytes, LAT_BYTE, to.data, to.bytes, NULL);
  return explain(&from, explain(&to, status));
}

lat_status lat_fortran_file_read_bytes(lat_file *file, int64_t offset, const CFI_cdesc_t *data) {
  buffer b = read_buffer(data, "data");
  return explain(&b, lat_file_read_bytes(file, offset, b.data, b.bytes));
}

lat_status lat_fortran_file_write_bytes(lat_file *file, int64_t offset, const CFI_cdesc_t *data) {
  buffer b = read_buffer(data, "data");
  return explain(&b, lat_file_write_bytes(file, offset, b.data, b.bytes));
}
