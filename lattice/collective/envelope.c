#include "lattice/collective/envelope.h"

/* The lowest bits of the call's number are enough to tell that a rank has left one out. */
enum { TYPE_SHIFT = 35, OP_SHIFT = 39, REFUSED_SHIFT = 43, NUMBER_SHIFT = 44 };
_Static_assert(LAT_TYPE_LIMIT <= 16 && LAT_OP_LIMIT <= 16, "each has four bits");

static uint64_t pack(lat_numbered_call call) {
  uint64_t number = call.number << NUMBER_SHIFT;
  if (lat_was_refused(call.words)) return number | UINT64_C(1) << REFUSED_SHIFT;
  lat_signature signature = lat_unpack_signature(call.words);
  return number | signature.count | (uint64_t)signature.type << TYPE_SHIFT |
         (uint64_t)signature.op << OP_SHIFT;
}

static lat_signature unpack(uint64_t packed) {
  return (lat_signature){LAT_CALL_REDUCTION_BEGIN, packed & ((UINT64_C(1) << TYPE_SHIFT) - 1),
                         .type = (int)(packed >> TYPE_SHIFT & 15),
                         .op = (int)(packed >> OP_SHIFT & 15)};
}

/* 0 unless the values go in an envelope of that kind. */
static size_t enclosed_bytes(uint64_t packed, lat_envelope_kind kind) {
  lat_signature call = unpack(packed);
  size_t bytes = call.count * lat_element_bytes((lat_type)call.type);
  return sizeof(lat_envelope) + bytes <= lat_envelope_bytes(kind) ? bytes : 0;
}

// NOLINTNEXTLINE(readability-non-const-parameter): MPI_User_function's signature
static void combine(void *in, void *inout, int *count, MPI_Datatype *type) {
  if (!*count) return; /* MPI may share one envelope out among the ranks */
  const lat_envelope *theirs = in;
  lat_envelope *own = inout;
  if (theirs->least < own->least) own->least = theirs->least;
  if (theirs->most > own->most) own->most = theirs->most;
  int size = 0;
  MPI_Type_size(*type, &size);
  bool is_small = (size_t)size == lat_envelope_bytes(LAT_SMALL_ENVELOPE);
  if (own->least != own->most ||
      !enclosed_bytes(own->least, is_small ? LAT_SMALL_ENVELOPE : LAT_LARGE_ENVELOPE))
    return;
  lat_signature call = unpack(own->least);
  lat_combiner_of((lat_type)call.type, (lat_op)call.op)
      ->combine(own + 1, theirs + 1, own + 1, call.count);
}

lat_status lat_envelope_types_make(lat_envelope_types *made) {
  while (made->type_count < LAT_ENVELOPE_KINDS) {
    MPI_Datatype *type = &made->types[made->type_count];
    int words = (int)(lat_envelope_bytes((lat_envelope_kind)made->type_count) / sizeof(uint64_t));
    LAT_TRY(LAT_MPI(MPI_Type_contiguous(words, MPI_UINT64_T, type)));
    made->type_count++;
    LAT_TRY(LAT_MPI(MPI_Type_commit(type)));
  }
  LAT_TRY(LAT_MPI(MPI_Op_create(combine, true, &made->op)));
  made->has_op = true;
  return LAT_OK;
}

void lat_envelope_types_release(lat_envelope_types *made) {
  while (made->type_count) MPI_Type_free(&made->types[--made->type_count]);
  if (made->has_op) MPI_Op_free(&made->op);
  made->has_op = false;
}

lat_status lat_envelope_begin(lat_envelope_types *made, lat_envelope_kind kind,
                              lat_numbered_call call, const void *values, void *room, MPI_Comm comm,
                              MPI_Request *request) {
  if (!made->has_op) LAT_TRY(lat_envelope_types_make(made)); /* in a hook of MPI_Finalize */
  lat_envelope *sent = memset(room, 0, lat_envelope_bytes(kind));
  sent->least = sent->most = pack(call);
  size_t bytes = enclosed_bytes(sent->least, kind);
  if (bytes) memcpy(sent + 1, values, bytes);
  return LAT_MPI(MPI_Iallreduce(sent, (char *)room + lat_envelope_bytes(kind), 1, made->types[kind],
                                made->op, comm, request));
}

static lat_numbered_call numbered(uint64_t packed) {
  return (lat_numbered_call){packed >> NUMBER_SHIFT,
                             lat_pack_signature(unpack(packed), packed >> REFUSED_SHIFT & 1)};
}

lat_status lat_envelope_open(lat_envelope_kind kind, const void *room, void *values) {
  const lat_envelope *result = (const void *)((const char *)room + lat_envelope_bytes(kind));
  if (result->least != result->most) {
    lat_name_different_calls(-1, numbered(result->least), -1, numbered(result->most));
    return LAT_ERR_MISMATCH;
  }
  size_t bytes = enclosed_bytes(result->least, kind);
  if (bytes) memcpy(values, result + 1, bytes);
  return LAT_OK;
}
