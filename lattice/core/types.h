/* Element types, the one implementation of each operator, and their MPI counterparts. */
#ifndef LAT_TYPES_H
#define LAT_TYPES_H

#include "lattice/core/error.h"

#include <latcomm/collective.h>
#include <string.h>

#define LAT_TYPE_LIMIT (LAT_LONG_DOUBLE + 1)
#define LAT_OP_LIMIT (LAT_LOGICAL_OR + 1)

typedef struct {
  /** result = left op right, element by element. `result` may be either operand. */
  void (*combine)(void *result, const void *left, const void *right, size_t count);
  /** to = to op from, over `rows` runs of `count` elements that start steps of bytes apart. */
  void (*accumulate)(char *to, ptrdiff_t to_step, const char *from, ptrdiff_t from_step,
                     size_t rows, size_t count);
  /** Fills with the value that changes nothing under the operator. */
  void (*fill_identity)(void *values, size_t count);
} lat_combiner;

/** Zeroed for a pair that has no meaning. */
extern const lat_combiner lat_combiners[LAT_TYPE_LIMIT][LAT_OP_LIMIT];

static inline bool lat_is_complex(lat_type type) {
  return type == LAT_COMPLEX_F64 || type == LAT_COMPLEX_F32;
}

/** lat_type_size, without a call. */
static inline size_t lat_element_bytes(lat_type type) {
  static const uint8_t sizes[LAT_TYPE_LIMIT] = {
      [LAT_F64] = 8,          [LAT_F32] = 4,
      [LAT_COMPLEX_F64] = 16, [LAT_COMPLEX_F32] = 8,
      [LAT_I32] = 4,          [LAT_I64] = 8,
      [LAT_U32] = 4,          [LAT_U64] = 8,
      [LAT_BYTE] = 1,         [LAT_LONG_DOUBLE] = sizeof(long double)};
  return (unsigned)type < LAT_TYPE_LIMIT ? sizes[type] : 0;
}

static inline lat_status lat_check_type(lat_type type) {
  LAT_REQUIRE(lat_element_bytes(type), "type is %d, which is no lat_type", (int)type);
  return LAT_OK;
}

/** For a pair that lat_find_combiner has accepted. */
static inline const lat_combiner *lat_combiner_of(lat_type type, lat_op op) {
  return &lat_combiners[type][op];
}

const char *lat_type_name(lat_type type);
const char *lat_op_name(lat_op op);

/** Refuses a pair that has no meaning. */
static inline lat_status lat_find_combiner(lat_type type, lat_op op,
                                           const lat_combiner **combiner) {
  LAT_TRY(lat_check_type(type));
  LAT_REQUIRE(op >= LAT_SUM && op < LAT_OP_LIMIT, "op is %d, which is no lat_op", (int)op);
  *combiner = lat_combiner_of(type, op);
  LAT_REQUIRE((*combiner)->combine, "op %s has no meaning for type %s", lat_op_name(op),
              lat_type_name(type));
  return LAT_OK;
}

/** What a reduction does to values that meet no others: the logical operators still give 0 or 1. */
static inline void lat_reduce_alone(void *values, size_t count, lat_op op,
                                    const lat_combiner *combiner) {
  if (op == LAT_LOGICAL_AND || op == LAT_LOGICAL_OR)
    combiner->combine(values, values, values, count);
}

/** How a reduction combines elements: by a type's operator, or else by a function. */
typedef struct {
  size_t size; /* of an element */
  const lat_combiner *combiner;
  lat_type type;
  lat_op op;
  lat_combine_function *function;
  void *context;
  bool in_rank_order; /* the function may not commute */
} lat_reducer;

/** For a pair that lat_find_combiner has accepted. */
static inline lat_reducer lat_reducer_of(lat_type type, lat_op op) {
  return (lat_reducer){lat_element_bytes(type), lat_combiner_of(type, op), .type = type, .op = op};
}

/** Combines `next` into what has been found so far. A function gets `next` as its lower operand,
 *  which must then lie apart from `result`. */
static inline void lat_reducer_apply(const lat_reducer *reducer, void *result, const void *so_far,
                                     const void *next, size_t count) {
  if (reducer->combiner) {
    reducer->combiner->combine(result, so_far, next, count);
    return;
  }
  if (result != so_far) memcpy(result, so_far, count * reducer->size);
  reducer->function(next, result, count, reducer->context);
}

MPI_Datatype lat_mpi_type(lat_type type);

/** Our operators and functions as MPI's user-defined operators, made on first use. Start it zeroed,
 *  and do not move it. */
typedef struct {
  struct lat_mpi_op {
    bool made;
    MPI_Op handle;
  } operators[LAT_OP_LIMIT], functions[2]; /* the latter by `in_rank_order` */
  const lat_reducer *running;              /* whose function MPI is to call */
  size_t element_size;                     /* of `element`; 0 while there is none */
  MPI_Datatype element;                    /* has this struct as an attribute */
} lat_mpi_ops;

/** What to give an MPI reduction so that it does what the reducer does. For a function, it holds
 *  until the next call, and only while `reducer` lives. */
lat_status lat_mpi_reduction(lat_mpi_ops *ops, const lat_reducer *reducer, MPI_Datatype *mpi_type,
                             MPI_Op *mpi_op);
void lat_mpi_ops_release(lat_mpi_ops *ops);

#endif
