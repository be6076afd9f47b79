/* A plan is what runs a halo or a transfer. It is compiled from moves (stencil/geometry/moves.h)
 * into one message for each peer, and the copies that pack and unpack it. One run is a round. */
#ifndef LAT_PLAN_H
#define LAT_PLAN_H

#include "lattice/links/links.h"
#include "stencil/engine/threads.h"

#include <latcomm/device.h>

/** A field as the engine sees it. */
typedef struct {
  lat_strides strides;
  char *origin;
  lat_ref shared_origin; /* 0 unless the whole array is in the arena of the plan's grid */
  /* NULL for the host. All `to` arrays of a plan have the same device, and so have all `from`. */
  lat_device *device;
} lat_array;

typedef struct {
  lat_grid *grid; /* the moves' peers are ranks of this grid */
  int field_count;
  const lat_array *to, *from; /* by field; all zero for one that this rank does not have */
  lat_moves *moves;
  const lat_periodic_copies *periodic_copies; /* or NULL */
  bool is_halo; /* it can run in reverse, and never writes what it reads */
  int threads;
  const char *kind, *name; /* for reports: "halo" or "transfer", and the user's name or NULL */
  /* Optional: a plan on the same arrays that is never in flight with this one, such as the same
   * halo with another shear. The two share their links if those are large enough on every rank. */
  const struct lat_plan *sibling;
} lat_plan_desc;

typedef enum { LAT_FORWARD, LAT_REVERSE } lat_direction;

typedef struct lat_plan lat_plan;
typedef struct lat_device_plan lat_device_plan;
typedef struct lat_device_steps lat_device_steps;

/** The part of a pack list that makes up one piece of a pipeline (slabs.c). */
typedef struct {
  lat_copies copies;
  size_t bytes;
} lat_pack_piece;

/** What the plan knows about a payload's lat_sections. */
typedef struct {
  int count;
  bool has_gaps;     /* some section is not contiguous */
  bool spans_arrays; /* some datatype covers several arrays, and so suits only the plan's own */
} lat_section_traits;

/** The message to one peer, or from it, with the copies that pack or unpack it. */
typedef struct {
  lat_duplex_payload payload;
  lat_plan *plan;
  lat_link_end *end;
  lat_copies copies;

  /* For forward messages through MPI. */
  bool typed; /* MPI datatypes can take the place of the copies */
  lat_section_traits sections[2];

  /* For large forward messages on a node. */
  lat_copies direct; /* between this rank's arrays and the peer's */
  bool may_push;
  struct {
    lat_pack_piece *items;
    size_t count;
  } pieces;

  /* If a device makes the copies. */
  size_t buffer_offset; /* where the message lies in the device's buffer */
  char *packed;         /* the packed message, in that buffer or in the host's copy of it */
} lat_pack_list;

typedef struct {
  lat_link_end *end;
  lat_pack_list out[2], in[2]; /* by direction */
  lat_copies poison;           /* in the checking mode, overwrites the sites that are to arrive */
} lat_plan_peer;

/** What `tuner` chooses between, for large messages on a node. */
enum { LAT_PACKS, LAT_COPIES_DIRECTLY };

/** What `copy_tuner` chooses between. Prefetches and threads both cost more than they gain if the
 *  sites are already in this core's cache. The first two ways use the threads, if there are any. */
enum { LAT_PREFETCHES, LAT_DOES_NOT_PREFETCH, LAT_COPIES_ALONE, LAT_COPY_WAYS };

struct lat_plan {
  lat_grid *grid;
  lat_links *links;
  int field_count, peer_count;
  /* This rank comes first, then those on other nodes, and then those on this node. Each group
   * starts at the next rank above this one, and wraps round. */
  lat_plan_peer *peers;
  lat_copies local[2]; /* by direction */
  lat_copies late_periodic_copies;
  size_t local_bytes[2];
  struct {
    lat_copies out, in;
    lat_buffer_pool *pool;
  } detour; /* a transfer's local copies through a buffer, for when its arrays overlap */

  /* The arrays of this round, by field. A list of refs starts with 0 if peers cannot copy directly
   * to or from all of its arrays. */
  char **to, **from, **peer_arrays;
  lat_ref *shared_to, *shared_from;
  bool own_arrays;
  bool in_place; /* on this rank, a target overlaps a source */
  bool shares;   /* some message goes by shared memory */
  /* Its messages are so short that all are sent before the first can arrive. The receives are then
   * posted while they travel. */
  bool sends_first;

  lat_tuner tuner; /* for messages on the node; has no ways if none can be copied directly */

  const char *kind;
  void (*completed)(lat_plan *plan); /* if set, is called when a round has ended */
  char *scratch;                     /* for the largest message, in the checking mode */
  bool must_check_sources;           /* the sources are still to be checked this round */
  lat_direction direction;
  bool waits; /* the caller completes this round straight after beginning it */
  lat_copy_options options;
  lat_thread_team team;
  lat_tuner copy_tuner;                             /* has no ways if there is no choice */
  bool begins_with_threads, completes_with_threads; /* whether each opens a parallel region */
  /* The messages that are not yet done: receives, sends through MPI, and sends on the node. */
  int receiving, sending, negotiating;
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

/** The functions by which the transport packs, unpacks or directly copies a pack list. */
extern const lat_copier lat_pack_list_copier;

/** Makes the links' request run this plan's rounds. It is needed because siblings share links. */
void lat_plan_adopt_request(lat_plan *plan);

/** Collective. It takes two reductions, and one more if there is a sibling. `so_far` is this rank's
 *  status from working out the moves; if that or anything here fails on one rank, the call fails on
 *  all. It reorders the moves. The plan must not be moved in memory afterwards. */
lat_status lat_plan_make(const lat_plan_desc *desc, lat_status so_far, lat_plan *plan);

/** Collective. Fails on all ranks if the plan is in flight on any, or if they give different
 *  plans. */
lat_status lat_plan_agree_to_destroy(lat_plan *plan);

/** Collective, once all ranks have agreed that the plan is idle. */
void lat_plan_release(lat_plan *plan);

/** Sets the arrays of one field for the rounds to come. */
void lat_plan_bind(lat_plan *plan, int field, const lat_array *to, const lat_array *from);

/** Call this after binding the fields. `own_arrays` says that the arrays are those that the plan
 *  was made for, and `in_place` that a target overlaps a source. */
void lat_plan_rebound(lat_plan *plan, bool own_arrays, bool in_place);

static inline void lat_plan_set_copy_way(lat_plan *plan, int way) {
  bool has_threads = plan->begins_with_threads || plan->completes_with_threads;
  plan->options.team = has_threads && way != LAT_COPIES_ALONE ? &plan->team : NULL;
  plan->options.mode.prefetches = way == LAT_PREFETCHES;
}

lat_status lat_plan_check_idle(const lat_plan *plan);

/** The plan must be idle. `op` is for the reverse direction. `waits` promises that
 *  lat_plan_complete follows at once. */
lat_status lat_plan_begin(lat_plan *plan, lat_direction direction, lat_op op, bool waits);
lat_status lat_plan_test(lat_plan *plan, bool *done);
lat_status lat_plan_complete(lat_plan *plan);
lat_status lat_plan_request(lat_plan *plan, lat_request **request);

#endif
