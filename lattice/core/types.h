/* Element types, the one implementation of each operator, and their MPI counterparts. */
#ifndef LAT_TYPES_H
#define LAT_TYPES_H

#include <latcomm/base.h>

#define LAT_TYPE_LIMIT (LAT_BYTE + 1)
#define LAT_OP_LIMIT (LAT_LOGICAL_OR + 1)

typedef struct {
  /** result = left op right, element by element. `result` may be either operand. */
  void (*combine)(void *result, const void *left, const void *right, size_t count);
  /** to = to op from, over `rows` runs of `count` elements whose starts are steps of bytes apart.
   */
  void (*accumulate)(char *to, ptrdiff_t to_step, const char *from, ptrdiff_t from_step,
                     size_t rows, size_t count);
} lat_combiner;

lat_status lat_check_type(lat_type type);

static inline bool lat_is_complex(lat_type type) {
  return type == LAT_COMPLEX_F64 || type == LAT_COMPLEX_F32;
}

/** Refuses a pair that has no meaning. */
lat_status lat_find_combiner(lat_type type, lat_op op, const lat_combiner **combiner);

/** For a pair that lat_find_combiner has accepted. */
const lat_combiner *lat_combiner_of(lat_type type, lat_op op);

/** What a reduction does to values that meet no others: the logical operators still give 0 or 1. */
static inline void lat_reduce_alone(void *values, size_t count, lat_op op,
                                    const lat_combiner *combiner) {
  if (op == LAT_LOGICAL_AND || op == LAT_LOGICAL_OR)
    combiner->combine(values, values, values, count);
}

/** Fills with the value that changes nothing under `op`. The pair must have a combiner. */
void lat_fill_identity(void *values, size_t count, lat_type type, lat_op op);

MPI_Datatype lat_mpi_type(lat_type type);

/** Our operators as MPI's user-defined ones, made on first use. Start it zeroed. */
typedef struct {
  bool made[LAT_OP_LIMIT];
  MPI_Op ops[LAT_OP_LIMIT];
} lat_mpi_ops;

/** What to give an MPI reduction so that it does what the combiner does. */
lat_status lat_mpi_reduction(lat_mpi_ops *ops, lat_type type, lat_op op, MPI_Datatype *mpi_type,
                             MPI_Op *mpi_op);
void lat_mpi_ops_release(lat_mpi_ops *ops);

#endif
