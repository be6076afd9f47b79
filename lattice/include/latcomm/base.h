/** @file
 * Statuses, element types and operators: what every other header builds on.
 *
 * Conventions of the whole API:
 * - "Collective" means that every rank of the grid makes the call, in the same order as its other
 *   collective calls. "Local" means that no other rank takes part.
 * - Most calls that create or destroy an object are collective, and so are lat_alloc and lat_free.
 *   These fail on all ranks or on none. The others say that they are local, as lat_alloc_local,
 *   lat_free_local and the calls on channels and devices do.
 * - In a `_desc`, zero is the safe default. The library copies what it needs from it.
 * - A destroy accepts a null handle and clears the handle. It refuses, with LAT_ERR_STATE, an
 *   object that is in flight or that others still depend on.
 * - A grid and everything made from it belong to one thread at a time. */
#ifndef LATCOMM_BASE_H
#define LATCOMM_BASE_H

#include <latcomm/version.h>
#include <mpi.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
#define LAT_API extern "C" __attribute__((visibility("default")))
#else
#define LAT_API __attribute__((visibility("default")))
#endif
#define LAT_CHECKED __attribute__((warn_unused_result))

/** The most axes that a grid can have. */
#define LAT_MAX_DIMS 8

/** In place of an axis: all ranks of the grid. */
#define LAT_ALL_AXES (-1)

/** Tags run from 0 to this. */
#define LAT_MAX_TAG 32767

/** What a call that can fail returns. lat_last_error gives the cause in words. */
typedef enum {
  LAT_OK = 0,
  LAT_ERR_ARGUMENT = 1, /**< an argument or a setting makes no sense */
  LAT_ERR_MISMATCH = 2, /**< ranks disagree where they must agree */
  LAT_ERR_STATE = 3,    /**< the call is out of order; nothing was changed */
  LAT_ERR_MEMORY = 4,   /**< there is not enough memory */
  LAT_ERR_MPI = 5,      /**< a call to MPI has failed */
  LAT_ERR_LIMIT = 6,    /**< past a documented limit */
  LAT_ERR_IO = 7,       /**< a file cannot be opened, read or written */
  LAT_ERR_CHECK = 8,    /**< the checking mode found corrupt data; the call has run to its end */
  LAT_ERR_DEVICE = 9    /**< a device failed to copy or to run a kernel */
} lat_status;

/** The type of an element. 0 is no type, so that a forgotten type is an error and not an overrun.
 *  LAT_BYTE is unsigned. */
typedef enum {
  LAT_F64 = 1,
  LAT_F32 = 2,
  LAT_COMPLEX_F64 = 3,
  LAT_COMPLEX_F32 = 4,
  LAT_I32 = 5,
  LAT_I64 = 6,
  LAT_U32 = 7,
  LAT_U64 = 8,
  LAT_BYTE = 9,
  LAT_LONG_DOUBLE = 10 /**< not for fields and files */
} lat_type;

/** The operator of a reduction. Integer sums and products wrap. LAT_MIN and LAT_MAX propagate NaN
 *  and refuse complex types. The bitwise and logical operators take integers only; the logical ones
 *  give 0 or 1. */
typedef enum {
  LAT_SUM = 1,
  LAT_MIN = 2,
  LAT_MAX = 3,
  LAT_XOR = 4,
  LAT_PRODUCT = 5,
  LAT_BIT_AND = 6,
  LAT_BIT_OR = 7,
  LAT_LOGICAL_AND = 8,
  LAT_LOGICAL_OR = 9
} lat_op;

/** This thread's last failure, in words. The text is valid until the thread's next failure. */
LAT_API const char *lat_last_error(void);

/** Replaces this thread's last failure with a copy of `text`. It is for bindings and layers that
 *  refuse calls of their own. */
LAT_API void lat_set_last_error(const char *text);

/** The bytes in one element; 0 for a value that is no type. */
LAT_API size_t lat_type_size(lat_type type);

/** Prints the last failure with the given place ("" or 0: unknown), then calls MPI_Abort. */
LAT_API __attribute__((noreturn)) void lat_abort(const char *file, int line);

/** Ends the job, with the message, file and line, if `call` fails. */
#define LAT_CHECK(call) ((call) == LAT_OK ? (void)0 : lat_abort(__FILE__, __LINE__))

#endif
