/* A copy is a nest of strided loops around a contiguous run, with the kernel that suits it. */
#ifndef LAT_COPY_H
#define LAT_COPY_H

#include "lattice/core/cache.h"
#include "lattice/core/types.h"
#include "stencil/geometry/moves.h"

/** How an array lies in memory. */
typedef struct {
  lat_type type;
  bool halved;                   /* stores one parity */
  int64_t stride[LAT_MOVE_AXES]; /* in bytes */
} lat_strides;

/** A box in memory. `base` is an index into a table of addresses that is given when the copy runs,
 *  and `offset` counts from that address. */
typedef struct {
  int base;
  lat_type type;
  ptrdiff_t offset, stride[LAT_MOVE_AXES];
} lat_view;

/** As the base of a source: the destination itself. */
#define LAT_IN_PLACE (-1)

lat_view lat_array_view(const lat_strides *array, int base, const lat_position *place);

/** The view of a move that is packed at `*offset` in a message. Advances `*offset` past it. */
lat_view lat_wire_view(const lat_move *move, lat_type type, size_t *offset);

static inline bool lat_holds_floats(lat_type type) {
  return type == LAT_F32 || type == LAT_COMPLEX_F32;
}

typedef enum {
  LAT_ACTION_COPY,
  LAT_ACTION_NARROW, /* doubles to floats */
  LAT_ACTION_WIDEN,
  LAT_ACTION_ROUND, /* narrow and widen */
  LAT_ACTION_AFFINE,
  LAT_ACTION_FILL,
  LAT_ACTION_ACCUMULATE /* the rule, then the combiner that is given when the copy runs */
} lat_action;

typedef struct {
  int64_t count;
  ptrdiff_t to, from;
} lat_loop;

typedef struct lat_copy lat_copy;

/** What may differ from one run of a copy to the next. */
typedef struct {
  lat_op op;       /* for LAT_ACTION_ACCUMULATE */
  bool prefetches; /* sparse runs */
} lat_copy_mode;

/** Whether runs lie so far apart, as in a face across the fastest axis, that a processor's own
 *  prefetchers do not keep up with a loop over them. */
static inline bool lat_is_sparse(ptrdiff_t stride, size_t run) {
  return stride > LAT_ROUGHLY(256) && (size_t)stride > 2 * run && run < LAT_LEAST_STRING_COPY;
}

/** Runs the two innermost loops. */
typedef void lat_kernel(const lat_copy *copy, char *to, const char *from, lat_copy_mode mode);

struct lat_copy {
  lat_kernel *kernel;
  int to_base, from_base;
  ptrdiff_t to_offset, from_offset;
  size_t run;                   /* bytes that are contiguous, at the destination */
  ptrdiff_t to_twin, from_twin; /* the offsets of a second such box, copied in the same loop */
  int depth;                    /* loops in use; the first two always have a count */
  lat_loop loops[LAT_MOVE_AXES + 1];
  size_t bytes;
  bool waits;    /* must follow the earlier copies, whose results it may read */
  bool buffered; /* gathers its runs in a small buffer, and writes that out as one */
  lat_action action;
  lat_type type; /* at the destination */
  lat_affine rule;
  const lat_move *move; /* the move that it comes from; valid only while the plan is made */
};

typedef struct {
  lat_copy *items;
  size_t count;
} lat_copies;

lat_status lat_add_copy(lat_copies *copies, const lat_move *move, const lat_view *to,
                        const lat_view *from, lat_action action, lat_affine rule);

/** Picks the kernels, once the list is whole. */
void lat_copies_finish(lat_copies *copies);

/** Makes copies of short runs gather them in a small buffer first. That is faster if the target is
 *  memory that another core has read last. */
void lat_buffer_short_runs(lat_copies *copies);

size_t lat_copied_bytes(const lat_copies *copies);
size_t lat_count_runs(const lat_copies *copies);

/** Whether the contiguous runs have at least this length, on average. */
bool lat_runs_reach(const lat_copies *copies, size_t bytes);

/** The bytes of memory over which the sparse runs are spread. */
size_t lat_sparse_span(const lat_copies *copies);

lat_kernel *lat_plain_kernel(const lat_copy *copy);
lat_kernel *lat_arithmetic_kernel(const lat_copy *copy);

typedef struct lat_thread_team lat_thread_team;

typedef struct {
  lat_thread_team *team; /* NULL: this thread alone */
  lat_copy_mode mode;
} lat_copy_options;

void lat_run_loop_nest(const lat_copy *copy, char *to, const char *from, lat_copy_mode mode);
void lat_share_copies(const lat_copies *copies, char *const to[], char *const from[],
                      lat_copy_options options);

static inline char *lat_copy_target(const lat_copy *copy, char *const to[]) {
  return to[copy->to_base] + copy->to_offset;
}

static inline const char *lat_copy_source(const lat_copy *copy, char *const to[],
                                          char *const from[]) {
  return copy->from_base == LAT_IN_PLACE ? lat_copy_target(copy, to)
                                         : from[copy->from_base] + copy->from_offset;
}

static inline void lat_run_copies_alone(const lat_copies *copies, char *const to[],
                                        char *const from[], lat_copy_mode mode) {
  for (size_t i = 0; i < copies->count; i++) {
    const lat_copy *copy = &copies->items[i];
    lat_kernel *run = copy->depth <= 2 && !copy->buffered ? copy->kernel : lat_run_loop_nest;
    run(copy, lat_copy_target(copy, to), lat_copy_source(copy, to, from), mode);
  }
}

static inline void lat_run_copies(const lat_copies *copies, char *const to[], char *const from[],
                                  lat_copy_options options) {
  if (options.team)
    lat_share_copies(copies, to, from, options);
  else
    lat_run_copies_alone(copies, to, from, options.mode);
}

#endif
