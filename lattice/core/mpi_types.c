/* The MPI side of types.h. */
#include "lattice/core/error.h"
#include "lattice/core/types.h"

#include <pthread.h>

MPI_Datatype lat_mpi_type(lat_type type) {
  switch (type) {
  case LAT_F64: return MPI_DOUBLE;
  case LAT_F32: return MPI_FLOAT;
  case LAT_COMPLEX_F64: return MPI_C_DOUBLE_COMPLEX;
  case LAT_COMPLEX_F32: return MPI_C_FLOAT_COMPLEX;
  case LAT_I32: return MPI_INT32_T;
  case LAT_I64: return MPI_INT64_T;
  case LAT_U32: return MPI_UINT32_T;
  case LAT_U64: return MPI_UINT64_T;
  case LAT_BYTE: return MPI_UINT8_T;
  case LAT_LONG_DOUBLE: return MPI_LONG_DOUBLE;
  }
  return MPI_DATATYPE_NULL;
}

static void apply(lat_op op, const void *in, void *inout, int count, MPI_Datatype mpi_type) {
  const lat_combiner *combiner = NULL;
  for (lat_type type = LAT_F64; type < LAT_TYPE_LIMIT; type++)
    if (lat_mpi_type(type) == mpi_type && lat_find_combiner(type, op, &combiner) == LAT_OK)
      combiner->combine(inout, in, inout, (size_t)count);
}

#define EVERY_OP(X)                                                                                \
  X(SUM) X(MIN) X(MAX) X(XOR) X(PRODUCT) X(BIT_AND) X(BIT_OR) X(LOGICAL_AND) X(LOGICAL_OR)
#define DEFINE(OP)                                                                                 \
  static void apply_##OP(void *in, void *inout, int *count, MPI_Datatype *type) {                  \
    apply(LAT_##OP, in, inout, *count, *type);                                                     \
  }
#define ENTRY(OP) [LAT_##OP] = apply_##OP,
EVERY_OP(DEFINE) // NOLINT(readability-non-const-parameter): MPI_User_function's signature
static MPI_User_function *const functions[LAT_OP_LIMIT] = {EVERY_OP(ENTRY)};

/* MPI gives an operator no context, but it passes on the datatype, which can carry one. */
static int ops_key = MPI_KEYVAL_INVALID;

static lat_status make_key(void) {
  static pthread_mutex_t guard = PTHREAD_MUTEX_INITIALIZER;
  lat_status status = LAT_OK;
  pthread_mutex_lock(&guard);
  if (ops_key == MPI_KEYVAL_INVALID)
    status = LAT_MPI(
        MPI_Type_create_keyval(MPI_TYPE_NULL_COPY_FN, MPI_TYPE_NULL_DELETE_FN, &ops_key, NULL));
  pthread_mutex_unlock(&guard);
  return status;
}

// NOLINTNEXTLINE(readability-non-const-parameter): MPI_User_function's signature
static void apply_function(void *in, void *inout, int *count, MPI_Datatype *type) {
  const lat_mpi_ops *ops = NULL;
  int found = 0;
  MPI_Type_get_attr(*type, ops_key, (void *)&ops, &found);
  if (*count) ops->running->function(in, inout, (size_t)*count, ops->running->context);
}

static void drop_element(lat_mpi_ops *ops) {
  if (ops->element_size) MPI_Type_free(&ops->element);
  ops->element_size = 0;
}

static lat_status make_element(lat_mpi_ops *ops, size_t size) {
  drop_element(ops);
  LAT_TRY(make_key());
  LAT_TRY(LAT_MPI(MPI_Type_contiguous((int)size, MPI_BYTE, &ops->element)));
  ops->element_size = size;
  lat_status status = LAT_MPI(MPI_Type_commit(&ops->element));
  if (status == LAT_OK) status = LAT_MPI(MPI_Type_set_attr(ops->element, ops_key, ops));
  if (status != LAT_OK) drop_element(ops);
  return status;
}

static lat_status find_op(struct lat_mpi_op *op, MPI_User_function *function, bool commutes,
                          MPI_Op *handle) {
  if (!op->made) LAT_TRY(LAT_MPI(MPI_Op_create(function, commutes, &op->handle)));
  op->made = true;
  *handle = op->handle;
  return LAT_OK;
}

lat_status lat_mpi_reduction(lat_mpi_ops *ops, const lat_reducer *reducer, MPI_Datatype *mpi_type,
                             MPI_Op *mpi_op) {
  if (!reducer->combiner) {
    if (ops->element_size != reducer->size) LAT_TRY(make_element(ops, reducer->size));
    ops->running = reducer;
    *mpi_type = ops->element;
    return find_op(&ops->functions[reducer->in_rank_order], apply_function, !reducer->in_rank_order,
                   mpi_op);
  }
  lat_type type = reducer->type;
  *mpi_type = lat_mpi_type(type);
  /* Networks can do MPI's own sum. Its other operators drop NaN, saturate bytes, or take unsigned
   * values for signed, depending on the MPI. */
  if (reducer->op != LAT_SUM || type == LAT_BYTE)
    return find_op(&ops->operators[reducer->op], functions[reducer->op], true, mpi_op);
  if (type == LAT_I32) *mpi_type = MPI_UINT32_T;
  if (type == LAT_I64) *mpi_type = MPI_UINT64_T;
  *mpi_op = MPI_SUM;
  return LAT_OK;
}

static void free_ops(struct lat_mpi_op ops[], int count) {
  for (int i = 0; i < count; i++)
    if (ops[i].made) MPI_Op_free(&ops[i].handle);
}

void lat_mpi_ops_release(lat_mpi_ops *ops) {
  free_ops(ops->operators, LAT_OP_LIMIT);
  free_ops(ops->functions, 2);
  drop_element(ops);
}
