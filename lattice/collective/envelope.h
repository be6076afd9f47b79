/* Non-blocking reductions through MPI. MPI may overrun a buffer if the calls differ, so the values
 * travel in an envelope whose size does not depend on the arguments, and which holds those too. */
#ifndef LAT_ENVELOPE_H
#define LAT_ENVELOPE_H

#include "lattice/collective/signature.h"
#include "lattice/core/types.h"

/** Every call reduces a small envelope. Values that need a large one go in that beside it. */
typedef enum { LAT_SMALL_ENVELOPE, LAT_LARGE_ENVELOPE, LAT_ENVELOPE_KINDS } lat_envelope_kind;

enum { LAT_SMALL_ENVELOPE_BYTES = 64, LAT_LARGE_ENVELOPE_BYTES = 2048 }; /* of the values */

/** Before the values. */
typedef struct {
  _Alignas(max_align_t) uint64_t least, most; /* of the ranks' packed calls */
} lat_envelope;

/** Start it zeroed. */
typedef struct {
  int type_count;
  MPI_Datatype types[LAT_ENVELOPE_KINDS];
  bool has_op;
  MPI_Op op;
} lat_envelope_types;

/** Local. Release them even after a failure. */
lat_status lat_envelope_types_make(lat_envelope_types *made);
void lat_envelope_types_release(lat_envelope_types *made);

static inline size_t lat_envelope_bytes(lat_envelope_kind kind) {
  return sizeof(lat_envelope) +
         (kind == LAT_SMALL_ENVELOPE ? LAT_SMALL_ENVELOPE_BYTES : LAT_LARGE_ENVELOPE_BYTES);
}

/** Begins the reduction of the call's envelope, with its values if they fit. `room` holds two
 *  envelopes, and must stay until the request has ended. */
lat_status lat_envelope_begin(lat_envelope_types *made, lat_envelope_kind kind,
                              lat_numbered_call call, const void *values, void *room, MPI_Comm comm,
                              MPI_Request *request);

/** Once that has ended. Copies the result, if it was in this envelope, or else names the calls that
 *  differ and gives LAT_ERR_MISMATCH. */
lat_status lat_envelope_open(lat_envelope_kind kind, const void *room, void *values);

#endif
