/* Non-blocking reductions between nodes. MPI may overrun a buffer if the ranks give different
 * counts. So MPI reduces one element of a fixed size, an "envelope", which holds both the call's
 * arguments and its values. The reduction's operator compares the arguments before it combines the
 * values. */
#ifndef LAT_ENVELOPE_H
#define LAT_ENVELOPE_H

#include "lattice/collective/signature.h"
#include "lattice/core/types.h"

/** Every call reduces a small envelope. If its values fit only in a large one, it reduces both. */
typedef enum { LAT_SMALL_ENVELOPE, LAT_LARGE_ENVELOPE, LAT_ENVELOPE_KINDS } lat_envelope_kind;

enum { LAT_SMALL_ENVELOPE_BYTES = 64, LAT_LARGE_ENVELOPE_BYTES = 2048 }; /* of the values */

/** The head of an envelope, which the values follow. All ranks made the same call if its two
 *  members are equal. */
typedef struct {
  _Alignas(max_align_t) uint64_t least, most; /* over the ranks' arguments, packed in a word */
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

/** Call this once the request has ended. If the ranks' calls differed, it names them and gives
 *  LAT_ERR_MISMATCH. Otherwise it copies the result to `values`, if this envelope carried it. */
lat_status lat_envelope_open(lat_envelope_kind kind, const void *room, void *values);

#endif
