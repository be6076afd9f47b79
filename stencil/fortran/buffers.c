/* Exchanges and collectives on Fortran's scalars and contiguous arrays. */
#include "glue.h"

typedef struct {
  void *data;
  size_t count, bytes;
  lat_type type;
} buffer;

/* Each of the next three sets the message if it gives false. */

static bool read_buffer(const CFI_cdesc_t *array, const char *name, buffer *b) {
  *b = (buffer){array->base_addr, 1, array->elem_len, lat_fortran_type(array)};
  const char *fault = NULL;
  bool has_gaps = false;
  for (int i = 0; b->data && i < array->rank; i++) {
    CFI_index_t extent = array->dim[i].extent;
    if (extent == -1 && i == array->rank - 1 && array->attribute == CFI_attribute_other)
      fault = "is an assumed-size array: pass a section with an upper bound";
    has_gaps |= extent > 1 && array->dim[i].sm != (CFI_index_t)b->bytes;
    b->count *= extent > 0 ? (size_t)extent : 0;
    b->bytes = b->count * array->elem_len;
  }
  if (has_gaps && b->count) fault = "is a strided section, but a buffer must be contiguous";
  if (!b->data) fault = "is not allocated";
  if (fault) lat_fortran_refuse("%s %s", name, fault);
  return !fault;
}

static bool read_numbers(const CFI_cdesc_t *array, const char *name, buffer *b) {
  if (!read_buffer(array, name, b)) return false;
  if (!b->type) lat_fortran_refuse("%s must be real, complex or integer, of 32 or 64 bits", name);
  return b->type;
}

/* A half that is skipped may be anything. Both buffers get the size of the exchange. */
static bool read_halves(const CFI_cdesc_t *send, int dest, const CFI_cdesc_t *recv, int source,
                        buffer *out, buffer *in) {
  *out = *in = (buffer){0};
  if (dest != MPI_PROC_NULL && !read_buffer(send, "send", out)) return false;
  if (source != MPI_PROC_NULL && !read_buffer(recv, "recv", in)) return false;
  if (dest == MPI_PROC_NULL) out->bytes = in->bytes;
  if (source == MPI_PROC_NULL) in->bytes = out->bytes;
  if (in->bytes != out->bytes)
    lat_fortran_refuse("send has %zu bytes, but recv has %zu", out->bytes, in->bytes);
  return in->bytes == out->bytes;
}

lat_status lat_fortran_send_to_recv_from(lat_grid *grid, const CFI_cdesc_t *send, int dest,
                                         const CFI_cdesc_t *recv, int source, int tag) {
  buffer out, in;
  if (!read_halves(send, dest, recv, source, &out, &in)) return LAT_ERR_ARGUMENT;
  return lat_send_to_recv_from(grid, out.data, dest, in.data, source, in.bytes, tag);
}

lat_status lat_fortran_send_to_recv_from_begin(lat_grid *grid, const CFI_cdesc_t *send, int dest,
                                               const CFI_cdesc_t *recv, int source, int tag,
                                               lat_request **request) {
  buffer out, in;
  *request = NULL;
  if (!read_halves(send, dest, recv, source, &out, &in)) return LAT_ERR_ARGUMENT;
  return lat_send_to_recv_from_begin(grid, out.data, dest, in.data, source, in.bytes, tag, request);
}

typedef lat_status reduction(lat_grid *, void *, size_t, lat_type, lat_op);

static lat_status reduce(reduction *call, lat_grid *grid, const CFI_cdesc_t *values, lat_op op) {
  buffer b;
  if (!read_numbers(values, "values", &b)) return LAT_ERR_ARGUMENT;
  return call(grid, b.data, b.count, b.type, op);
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
  buffer b;
  if (!read_numbers(values, "values", &b)) return LAT_ERR_ARGUMENT;
  return lat_allreduce_along(grid, axis, b.data, b.count, b.type, op);
}

lat_status lat_fortran_allreduce_begin(lat_grid *grid, const CFI_cdesc_t *values, lat_op op,
                                       lat_request **request) {
  buffer b;
  *request = NULL;
  if (!read_numbers(values, "values", &b)) return LAT_ERR_ARGUMENT;
  return lat_allreduce_begin(grid, b.data, b.count, b.type, op, request);
}

lat_status lat_fortran_exact_sum(lat_grid *grid, const CFI_cdesc_t *terms, double *sum) {
  buffer b;
  if (!read_buffer(terms, "terms", &b)) return LAT_ERR_ARGUMENT;
  return lat_exact_sum(grid, b.data, b.count, sum);
}

lat_status lat_fortran_broadcast(lat_grid *grid, const CFI_cdesc_t *data, int root) {
  buffer b;
  if (!read_buffer(data, "data", &b)) return LAT_ERR_ARGUMENT;
  return lat_broadcast(grid, b.data, b.bytes, root);
}

lat_status lat_fortran_all_to_all(lat_grid *grid, int axis, const CFI_cdesc_t *in,
                                  const CFI_cdesc_t *out) {
  buffer from, to;
  if (!read_buffer(in, "in", &from) || !read_buffer(out, "out", &to)) return LAT_ERR_ARGUMENT;
  int ranks = axis == LAT_ALL_AXES ? lat_grid_size(grid) : lat_grid_ranks(grid, axis);
  size_t blocks = ranks > 0 ? (size_t)ranks : 1; /* the library names a wrong grid or axis */
  if (from.bytes != to.bytes)
    return lat_fortran_refuse("in has %zu bytes, but out has %zu", from.bytes, to.bytes);
  if (from.count % blocks)
    return lat_fortran_refuse("in has %zu elements, which are not %zu equal blocks", from.count,
                              blocks);
  return lat_all_to_all(grid, axis, from.data, to.data, from.bytes / blocks);
}

lat_status lat_fortran_allgather(lat_grid *grid, const CFI_cdesc_t *in, const CFI_cdesc_t *out) {
  buffer from, to;
  if (!read_buffer(in, "in", &from) || !read_buffer(out, "out", &to)) return LAT_ERR_ARGUMENT;
  return lat_allgatherv(grid, from.data, from.bytes, LAT_BYTE, to.data, to.bytes, NULL);
}
