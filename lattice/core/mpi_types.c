/* The MPI side of types.h. */
#include "lattice/core/error.h"
#include "lattice/core/types.h"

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

lat_status lat_mpi_reduction(lat_mpi_ops *ops, lat_type type, lat_op op, MPI_Datatype *mpi_type,
                             MPI_Op *mpi_op) {
  *mpi_type = lat_mpi_type(type);
  /* Networks can do MPI's own sum. Its other operators drop NaN, saturate bytes, or take unsigned
   * values for signed, depending on the MPI. */
  if (op == LAT_SUM && type != LAT_BYTE) {
    if (type == LAT_I32) *mpi_type = MPI_UINT32_T;
    if (type == LAT_I64) *mpi_type = MPI_UINT64_T;
    *mpi_op = MPI_SUM;
    return LAT_OK;
  }
  if (!ops->made[op]) LAT_TRY(LAT_MPI(MPI_Op_create(functions[op], true, &ops->ops[op])));
  ops->made[op] = true;
  *mpi_op = ops->ops[op];
  return LAT_OK;
}

void lat_mpi_ops_release(lat_mpi_ops *ops) {
  for (int op = 0; op < LAT_OP_LIMIT; op++)
    if (ops->made[op]) MPI_Op_free(&ops->ops[op]);
}
