/* A plan is a list of moves, compiled: one message for each peer, and the copies at both its ends.
 */
#ifndef LAT_PLAN_H
#define LAT_PLAN_H

#include "lattice/links/links.h"
#include "stencil/engine/copy.h"

/** A field as the engine sees it. */
typedef struct {
  lat_strides strides;
  char *origin;
  lat_ref shared_origin; /* 0 unless the whole array is in the arena of the plan's grid */
} lat_array;

typedef struct {
  lat_grid *grid; /* that of the `from` arrays, whose ranks the moves name */
  int field_count;
  const lat_array *to, *from; /* by field */
  lat_moves *moves;
  bool reversible;
  bool in_place; /* on this rank, what is written may be what is still to be read */
  int threads;
} lat_plan_desc;

typedef enum { LAT_FORWARD, LAT_REVERSE } lat_direction;

/** One half of a message: the copies into the link's buffer, or out of it. */
typedef struct {
  size_t bytes;
  lat_copies copies;
  MPI_Datatype type; /* lets MPI do them instead, on the plan's own arrays; or MPI_DATATYPE_NULL */
} lat_leg;

typedef enum { LAT_SENT, LAT_SENDING, LAT_OFFERED } lat_sending;

typedef struct {
  lat_link_end *end;
  lat_leg out[2], in[2]; /* by direction */
  /* Direct copies, in place of the forward legs. A message that may be one, or whose answer may,
   * has a note before its payload of where its sender's arrays are. */
  bool may_push;
  lat_copies push, pull;
  size_t note_bytes;

  lat_sending sending;
  bool receiving, unpacks;
  double take_at;
} lat_message;

typedef struct {
  lat_grid *grid;
  lat_links *links;
  int field_count, message_count;
  lat_message *messages; /* those that go by MPI come first; then by peer */
  lat_copies local[2];   /* by direction */

  /* The arrays of this round, by field. */
  char **to, **from, **peer_arrays;
  lat_ref *note; /* those of `from`, then those of `to`; a first entry of 0 if any is private */
  bool own_arrays, in_place;

  bool in_flight;
  lat_direction direction;
  lat_copy_options options;
  int receiving, sending, offering; /* messages not yet done */
} lat_plan;

/** Collective, and fails together. Reorders the moves. */
lat_status lat_plan_make(const lat_plan_desc *desc, lat_plan *plan);

/** Collective, and refused together if the plan, called `name` in the message, is in flight. */
lat_status lat_plan_destroy(lat_plan *plan, const char *name);

/** Sets the arrays of one field for the rounds to come. */
void lat_plan_bind(lat_plan *plan, int field, const lat_array *to, const lat_array *from);

/** After binding other arrays than the plan was made for, or those again. */
void lat_plan_rebound(lat_plan *plan, bool own_arrays);

lat_status lat_plan_check_idle(const lat_plan *plan, const char *name);

/** The plan must be idle. `op` is for the reverse direction. */
lat_status lat_plan_begin(lat_plan *plan, lat_direction direction, lat_op op);
lat_status lat_plan_test(lat_plan *plan, const char *name, bool *done);
lat_status lat_plan_complete(lat_plan *plan, const char *name);

#endif
