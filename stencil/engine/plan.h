/* A plan is a list of moves, compiled: one message for each peer, and the copies at both its ends.
 */
#ifndef LAT_PLAN_H
#define LAT_PLAN_H

#include "lattice/links/links.h"
#include "stencil/engine/copy.h"
#include "stencil/engine/trial.h"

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
  const lat_echoes *echoes; /* or NULL */
  bool reversible;
  bool in_place; /* on this rank, what is written may be what is still to be read */
  int threads;
  const char *kind, *name; /* "halo" or the like; and the user's, or NULL */
} lat_plan_desc;

typedef enum { LAT_FORWARD, LAT_REVERSE } lat_direction;

/** One half of a message: the copies into the link's buffer, or out of it. */
typedef struct {
  size_t bytes;
  lat_copies copies;
  lat_section *sections;
  int section_count;
  bool typed; /* MPI can do the copies instead, on the plan's own arrays */
} lat_leg;

typedef enum {
  LAT_SENT,
  LAT_SENDING, /* by MPI */
  LAT_OFFERED,
  /* The rest lead to a stream, if the peer is willing. */
  LAT_PROPOSED,
  LAT_DEFERRED,
  LAT_INVITING,
  LAT_STREAMING
} lat_sending;

/** The call that is driving a plan: only one that waits can see a stream through. */
typedef enum { LAT_BEGINNING, LAT_TESTING, LAT_WAITING } lat_stage;

/** Where a rank's arrays are: in the arena, and in its own address space. */
typedef enum { LAT_SHARED_FROM, LAT_SHARED_TO, LAT_PRIVATE_FROM, LAT_NOTE_ROWS } lat_note_row;

/** What may take the place of packing. */
typedef enum { LAT_TRIAL_OF_DIRECT_COPIES, LAT_TRIAL_OF_DATATYPES } lat_trial_kind;

/** A stretch of the forward legs. */
typedef struct {
  lat_copies out, in;
  size_t out_bytes, in_bytes;
} lat_stream_piece;

typedef struct {
  lat_link_end *end;
  lat_leg out[2], in[2]; /* by direction */
  lat_sending sending;
  bool receiving, unpacks;

  /* A large message on a node has other ways to go forward. Its payload then follows a note: where
   * its sender's arrays are, and a line for the signal of a stream. */
  size_t note_bytes;
  bool may_push, may_defer;
  int64_t process; /* the peer's */
  lat_copies push, pull;
  double take_at, give_up_at;
  struct {
    lat_stream_piece *items;
    size_t count; /* odd, so that the last piece leaves the slots as a whole message does; or 0 */
  } pieces;
  size_t piece;

  lat_copies poison; /* of what is to arrive, in the checking mode */
} lat_message;

typedef struct {
  lat_grid *grid;
  lat_links *links;
  int field_count, message_count;
  lat_message *messages; /* to this rank, then by MPI, then by shared memory; each by peer */
  lat_copies local[2];   /* by direction */
  lat_copies late_echoes;
  size_t local_bytes[2];

  /* The arrays of this round, by field. */
  char **to, **from, **peer_arrays;
  lat_ref *note; /* a row for each lat_note_row; one that starts with 0 is of no use */
  bool own_arrays, in_place;
  bool shares; /* some message goes by shared memory */

  bool has_choice[2]; /* by the kind of trial: some message can go without packing */
  lat_trial trials[2];
  bool pushes, uses_types; /* in this round */

  const char *kind;
  char *scratch;       /* for the largest message, in the checking mode */
  bool checks_sources; /* has yet to, in this round */
  lat_stage stage;
  lat_direction direction;
  lat_copy_options options;
  int receiving, sending, negotiating; /* messages not yet done */
  bool echoing;                        /* the late echoes are still to run */
} lat_plan;

/** Collective, and fails together. Reorders the moves. */
lat_status lat_plan_make(const lat_plan_desc *desc, lat_plan *plan);

/** Collective, and refused together if the plan is in flight. */
lat_status lat_plan_destroy(lat_plan *plan);

/** Sets the arrays of one field for the rounds to come. */
void lat_plan_bind(lat_plan *plan, int field, const lat_array *to, const lat_array *from);

/** After binding other arrays than the plan was made for, or those again. */
void lat_plan_rebound(lat_plan *plan, bool own_arrays);

lat_status lat_plan_check_idle(const lat_plan *plan);

/** The plan must be idle. `op` is for the reverse direction. `stays` promises that
 *  lat_plan_complete follows at once. */
lat_status lat_plan_begin(lat_plan *plan, lat_direction direction, lat_op op, bool stays);
lat_status lat_plan_test(lat_plan *plan, bool *done);
lat_status lat_plan_complete(lat_plan *plan);

#endif
