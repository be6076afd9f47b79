/* Exchanges and collectives on Fortran's scalars and contiguous arrays.
 *
 * A collective goes to the library even if its buffer is refused here, as a null pointer: so the
 * other ranks learn of the failure wherever they would in C. */
#include "buffers.h"

static inline buffer read_numbers(const CFI_cdesc_t *array, lat_op op) {
  buffer b = read_buffer(array, "values");
  b.type = lat_fortran_type(array);
  if (!b.fault && !b.type)
    spoil(&b, "must be real, complex or integer, of 32 or 64 bits, or logical");
  if (!b.fault && lat_fortran_is_logical(array) && op != LAT_LOGICAL_AND && op != LAT_LOGICAL_OR &&
      op != LAT_XOR)
    spoil(&b, "is logical, so op must be LAT_LOGICAL_AND, LAT_LOGICAL_OR or LAT_XOR");
  return b;
}

static lat_type part_of(lat_type type) {
  return type == LAT_COMPLEX_F64 ? LAT_F64 : type == LAT_COMPLEX_F32 ? LAT_F32 : type;
}

/* Bytes are not converted, so numbers of another kind would be misread. */
static inline buffer read_copy_of(const CFI_cdesc_t *source, const CFI_cdesc_t *array,
                                  const char *name) {
  buffer b = read_buffer(array, name);
  if (b.fault || source->type == array->type) return b;
  lat_type from = part_of(lat_fortran_type(source)), to = part_of(lat_fortran_type(array));
  if (from && to && from != to) spoil(&b, "holds another type or kind of number than is sent");
  return b;
}

typedef struct {
  buffer out, in;
  int dest, source, tag;
} exchange;

/* A half that is skipped may be anything. Both buffers get the size of the exchange. */
static inline lat_status read_exchange(const CFI_cdesc_t *send, const CFI_cdesc_t *dest,
                                       const CFI_cdesc_t *recv, const CFI_cdesc_t *source,
                                       const CFI_cdesc_t *tag, exchange *e) {
  const char *wrong = NULL;
  e->dest = lat_fortran_int(dest, "dest", &wrong);
  e->source = lat_fortran_int(source, "source", &wrong);
  e->tag = lat_fortran_int(tag, "tag", &wrong);
  bool sends = e->dest != MPI_PROC_NULL, receives = e->source != MPI_PROC_NULL;
  e->out = sends ? read_buffer(send, "send") : (buffer){0};
  e->in = receives ? read_copy_of(sends ? send : recv, recv, "recv") : (buffer){0};
  if (wrong || e->out.fault || e->in.fault)
    return lat_fortran_explain_int(wrong, explain(&e->out, explain(&e->in, LAT_OK)));
  if (!sends) e->out.bytes = e->in.bytes;
  if (!receives) e->in.bytes = e->out.bytes;
  if (e->in.bytes == e->out.bytes) return LAT_OK;
  return lat_fortran_refuse("send has %zu bytes, but recv has %zu", e->out.bytes, e->in.bytes);
}

lat_status lat_fortran_send_to_recv_from(lat_grid *grid, const CFI_cdesc_t *send,
                                         const CFI_cdesc_t *dest, const CFI_cdesc_t *recv,
                                         const CFI_cdesc_t *source, const CFI_cdesc_t *tag) {
  exchange e;
  LAT_FORTRAN_TRY_NAMED(read_exchange(send, dest, recv, source, tag, &e));
  return LAT_FORTRAN_NAMED(
      lat_send_to_recv_from(grid, e.out.data, e.dest, e.in.data, e.source, e.in.bytes, e.tag));
}

lat_status lat_fortran_send_to_recv_from_begin(lat_grid *grid, const CFI_cdesc_t *send,
                                               const CFI_cdesc_t *dest, const CFI_cdesc_t *recv,
                                               const CFI_cdesc_t *source, const CFI_cdesc_t *tag,
                                               lat_request **request) {
  exchange e;
  *request = NULL;
  LAT_FORTRAN_TRY_NAMED(read_exchange(send, dest, recv, source, tag, &e));
  return LAT_FORTRAN_NAMED(lat_send_to_recv_from_begin(grid, e.out.data, e.dest, e.in.data,
                                                       e.source, e.in.bytes, e.tag, request));
}

typedef lat_status reduction(lat_grid *, void *, size_t, lat_type, lat_op);

static lat_status reduce(reduction *call, lat_grid *grid, const CFI_cdesc_t *values, lat_op op) {
  buffer b = read_numbers(values, op);
  return explain(&b, call(grid, b.data, b.count, b.type, op));
}

lat_status lat_fortran_allreduce(lat_grid *grid, const CFI_cdesc_t *values, lat_op op) {
  return LAT_FORTRAN_NAMED(reduce(lat_allreduce, grid, values, op));
}

lat_status lat_fortran_global_sum(lat_grid *grid, const CFI_cdesc_t *values) {
  return LAT_FORTRAN_NAMED(reduce(lat_allreduce, grid, values, LAT_SUM));
}

lat_status lat_fortran_scan(lat_grid *grid, const CFI_cdesc_t *values, lat_op op) {
  return LAT_FORTRAN_NAMED(reduce(lat_scan, grid, values, op));
}

lat_status lat_fortran_exscan(lat_grid *grid, const CFI_cdesc_t *values, lat_op op) {
  return LAT_FORTRAN_NAMED(reduce(lat_exscan, grid, values, op));
}

lat_status lat_fortran_allreduce_along(lat_grid *grid, const CFI_cdesc_t *axis,
                                       const CFI_cdesc_t *values, lat_op op) {
  buffer b = read_numbers(values, op);
  const char *wrong = NULL;
  int along = lat_fortran_int(axis, "axis", &wrong);
  lat_status status = lat_allreduce_along(grid, along, b.data, b.count, b.type, op);
  return LAT_FORTRAN_NAMED(lat_fortran_explain_int(wrong, explain(&b, status)));
}

lat_status lat_fortran_allreduce_with(lat_grid *grid, const CFI_cdesc_t *values,
                                      lat_combine_function *combine, void *const *context) {
  buffer b = read_buffer(values, "values");
  return LAT_FORTRAN_NAMED(explain(&b, lat_allreduce_with(grid, b.data, b.count, values->elem_len,
                                                          combine, context ? *context : NULL)));
}

lat_status lat_fortran_allreduce_located(lat_grid *grid, const CFI_cdesc_t *values,
                                         const CFI_cdesc_t *places, lat_op op) {
  buffer b = read_numbers(values, op), labels = read_buffer(places, "places");
  if (!labels.fault && (places->type != CFI_type_int64_t || labels.count != b.count))
    spoil(&labels, "must hold one 64-bit integer for each of the values");
  lat_status status =
      lat_allreduce_located(grid, b.data, labels.data, labels.fault ? 1 : b.count, b.type, op);
  return LAT_FORTRAN_NAMED(explain(&b, explain(&labels, status)));
}

lat_status lat_fortran_allreduce_begin(lat_grid *grid, const CFI_cdesc_t *values, lat_op op,
                                       lat_request **request) {
  buffer b = read_numbers(values, op);
  return LAT_FORTRAN_NAMED(
      explain(&b, lat_allreduce_begin(grid, b.data, b.count, b.type, op, request)));
}

lat_status lat_fortran_broadcast(lat_grid *grid, const CFI_cdesc_t *data, const CFI_cdesc_t *root) {
  buffer b = read_buffer(data, "data");
  const char *wrong = NULL;
  lat_status status = lat_broadcast(grid, b.data, b.bytes, lat_fortran_int(root, "root", &wrong));
  return LAT_FORTRAN_NAMED(lat_fortran_explain_int(wrong, explain(&b, status)));
}

static lat_status all_to_all(lat_grid *grid, int axis, const CFI_cdesc_t *in,
                             const CFI_cdesc_t *out) {
  buffer from = read_buffer(in, "in"), to = read_copy_of(in, out, "out");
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

lat_status lat_fortran_all_to_all(lat_grid *grid, const CFI_cdesc_t *axis, const CFI_cdesc_t *in,
                                  const CFI_cdesc_t *out) {
  const char *wrong = NULL;
  lat_status status = all_to_all(grid, lat_fortran_int(axis, "axis", &wrong), in, out);
  return LAT_FORTRAN_NAMED(lat_fortran_explain_int(wrong, status));
}

lat_status lat_fortran_gather(lat_grid *grid, const CFI_cdesc_t *in, const CFI_cdesc_t *out,
                              const CFI_cdesc_t *root) {
  buffer from = read_buffer(in, "in");
  const char *wrong = NULL;
  int rank = lat_fortran_int(root, "root", &wrong);
  buffer to = lat_grid_rank(grid) == rank ? read_copy_of(in, out, "out") : (buffer){0};
  lat_status status =
      lat_gatherv(grid, from.data, from.bytes, LAT_BYTE, to.data, to.bytes, NULL, rank);
  return LAT_FORTRAN_NAMED(lat_fortran_explain_int(wrong, explain(&from, explain(&to, status))));
}

lat_status lat_fortran_allgather(lat_grid *grid, const CFI_cdesc_t *in, const CFI_cdesc_t *out) {
  buffer from = read_buffer(in, "in"), to = read_copy_of(in, out, "out");
  lat_status status =
      lat_allgatherv(grid, from.data, from.bytes, LAT_BYTE, to.data, to.bytes, NULL);
  return LAT_FORTRAN_NAMED(explain(&from, explain(&to, status)));
}
