/* A plan is a list of moves, compiled: one message for each peer, and the copies at both its ends.
 */
#ifndef LAT_PLAN_H
#define LAT_PLAN_H

#include "lattice/links/links.h"
#include "stencil/engine/threads.h"

#include <latcomm/device.h>

/** A field as the engine sees it. */
typedef struct {
  lat_strides strides;
  char *origin;
  lat_ref shared_origin;    /* 0 unless the whole array is in the arena of the plan's grid */
  const lat_device *device; /* or NULL; one for all `to` arrays of a plan, and one for all `from` */
} lat_array;

typedef struct {
  lat_grid *grid; /* whose ranks the moves name */
  int field_count;
  const lat_array *to, *from; /* by field; all zero for one that this rank does not have */
  lat_moves *moves;
  const lat_periodic_copies *periodic_copies; /* or NULL */
  bool is_halo; /* it can run in reverse, and never writes what it reads */
  int threads;
  const char *kind, *name; /* "halo" or the like; and the user's, or NULL */
  /* Or NULL: a plan on the same arrays, which is never in flight with this one. The two share their
   * links if those are large enough on every rank. */
  const struct lat_plan *sibling;
} lat_plan_desc;

typedef enum { LAT_FORWARD, LAT_REVERSE } lat_direction;

typedef struct lat_plan lat_plan;
typedef struct lat_device_plan lat_device_plan;
typedef struct lat_device_steps lat_device_steps;

/** A stretch of a pack list, for a pipeline. */
typedef struct {
  lat_copies copies;
  size_t bytes;
} lat_pack_piece;

/** What goes to one peer, or comes from it: the copies into a slot, or out of one. */
typedef struct {
  lat_duplex_payload payload;
  lat_plan *plan;
  lat_link_end *end;
  lat_copies copies;

  /* For forward messages through MPI. */
  int section_count;
  bool typed;        /* MPI can do the copies instead */
  bool has_gaps;     /* some section is not contiguous */
  bool spans_arrays; /* some section's type does, and holds only for the plan's own arrays */

  /* For large forward messages on a node. */
  lat_copies direct; /* between this rank's arrays and the peer's */
  bool may_push;
  struct {
    lat_pack_piece *items;
    size_t count;
  } pieces;

  /* If a device makes the copies. */
  size_t buffer_offset; /* of the message, in the device's buffer */
  char *packed;         /* the message: there, or in the host's copy of that */
} lat_pack_list;

typedef struct {
  lat_link_end *end;
  lat_pack_list out[2], in[2]; /* by direction */
  lat_copies poison;           /* of what is to arrive, in the checking mode */
} lat_plan_peer;

/** The ways of a plan's large messages on a node. */
enum { LAT_PACKS, LAT_COPIES_DIRECTLY };

/** The ways of its copies, if it has threads. */
enum { LAT_SHARES_COPIES, LAT_COPIES_ALONE };

struct lat_plan {
  lat_grid *grid;
  lat_links *links;
  int field_count, peer_count;
  lat_plan_peer
      *peers;          /* this rank, then other nodes, then this node; each from the next rank on */
  lat_copies local[2]; /* by direction */
  lat_copies late_periodic_copies;
  size_t local_bytes[2];
  struct {
    lat_copies out, in;
    lat_buffer_pool *pool;
  } detour; /* the forward local copies, for a round in place */

  /* The arrays of this round, by field. A list of refs that starts with 0 is of no use. */
  char **to, **from, **peer_arrays;
  lat_ref *shared_to, *shared_from;
  bool own_arrays;
  bool in_place; /* on this rank, what is written may be what is still to be read */
  bool shares;   /* some message goes by shared memory */

  lat_tuner tuner; /* on the node; with no ways if no message has the choice */

  const char *kind;
  void (*completed)(lat_plan *plan); /* the owner's, or NULL: a round has ended */
  char *scratch;                     /* for the largest message, in the checking mode */
  bool must_check_sources;           /* the sources are still to be checked this round */
  lat_direction direction;
  bool waits; /* its caller completes it at once */
  lat_copy_options options;
  lat_thread_team team;
  lat_tuner thread_tuner; /* threads lose where the arrays lie in one core's cache */
  bool begins_with_threads, completes_with_threads; /* enough is copied there for a region */
  int receiving, sending, negotiating; /* messages not yet done: coming, in MPI, and on the node */
  bool awaits_late_copies; /* the late periodic copies, or a device's, are still to run */

  /* NULL unless some array is on a device. */
  const lat_device_steps *device_steps;
  lat_device_plan *on_device;
};

static inline char *const *lat_plan_sources(const lat_plan *plan) {
  return plan->direction == LAT_FORWARD ? plan->from : plan->to;
}

static inline char *const *lat_plan_targets(const lat_plan *plan) {
  return plan->direction == LAT_FORWARD ? plan->to : plan->from;
}

/** How the transport gets at a pack list. */
extern const lat_copier lat_pack_list_copier;

/** Has the request of the plan's links run its rounds, and not a sibling's. */
void lat_plan_adopt_request(lat_plan *plan);

/** Collective, with two reductions, and one more for a sibling. Fails together, also with `so_far`,
 * this rank's status in working out the moves. Reorders them. The plan must stay where it is. */
lat_status lat_plan_make(const lat_plan_desc *desc, lat_status so_far, lat_plan *plan);

/** Collective. Fails together if the plan is in flight, or if ranks give different ones. */
lat_status lat_plan_agree_to_destroy(lat_plan *plan);

/** Collective, once all ranks have agreed that the plan is idle. */
void lat_plan_release(lat_plan *plan);

/** Sets the arrays of one field for the rounds to come. */
void lat_plan_bind(lat_plan *plan, int field, const lat_array *to, const lat_array *from);

/** After binding other arrays than the plan was made for, or those again. */
void lat_plan_rebound(lat_plan *plan, bool own_arrays, bool in_place);

lat_status lat_plan_check_idle(const lat_plan *plan);

/** The plan must be idle. `op` is for the reverse direction. `waits` promises that
 *  lat_plan_complete follows at once. */
lat_status lat_plan_begin(lat_plan *plan, lat_direction direction, lat_op op, bool waits);
lat_status lat_plan_test(lat_plan *plan, bool *done);
lat_status lat_plan_complete(lat_plan *plan);
lat_status lat_plan_request(lat_plan *plan, lat_request **request);

#endif
