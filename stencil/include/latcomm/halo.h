/* Halo plans: fill the ghosts of several fields, with one message for each peer.
 *
 * A ghost holds the site with its global index, wrapped on periodic axes, whoever owns that site:
 * it may be several ranks or several periods away. A ghost past an open edge keeps its value
 * unless a boundary rule is given. */
#ifndef LATCOMM_HALO_H
#define LATCOMM_HALO_H

#include <latcomm/field.h>
#include <latcomm/request.h>
#include <latcomm/stats.h>

typedef struct lat_halo lat_halo;

typedef enum {
  LAT_BOX = 0 /* faces, edges and corners */,
  LAT_STAR = 1 /* faces only */
} lat_shape;

/** What a ghost past the global edge gets. Where edges meet, the rules apply in the order of their
 *  axes, each to the result of those before. */
typedef enum {
  LAT_EDGE_DEFAULT = 0,     /* open axis: left alone; periodic axis: wrapped */
  LAT_EDGE_CONSTANT = 1,    /* `value` */
  LAT_EDGE_EVEN_FACE = 2,   /* u[-1] = u[0] */
  LAT_EDGE_ODD_FACE = 3,    /* u[-1] = 2 value - u[0] */
  LAT_EDGE_EVEN_VERTEX = 4, /* u[-1] = u[1] */
  LAT_EDGE_ODD_VERTEX = 5,  /* u[-1] = 2 value - u[1] */
  LAT_EDGE_USER = 6,        /* the caller sets those beside its own sites; others get them too */
  LAT_EDGE_PHASE = 7,       /* periodic axis: times `value` at each wrap; -1 is antiperiodic */
  /* `value` is the rise from a site to the next along the axis, at either wall. */
  LAT_EDGE_GRADIENT_FACE = 8,   /* u[-1] = u[0] - value */
  LAT_EDGE_GRADIENT_VERTEX = 9, /* u[-1] = u[1] - 2 value */
  LAT_EDGE_NEAREST = 10         /* every layer gets the nearest owned site: u[-2] = u[-1] = u[0] */
} lat_edge_rule;

typedef struct lat_edge {
  lat_edge_rule rule;
  double value, imaginary; /* the second for complex fields only */
  /* For the reflecting rules and LAT_EDGE_PHASE: the ghost at x along another, periodic axis takes
   * its value from (mirror ? extent - 1 - x : x) + shift, wrapped. The extent is the domain's. */
  int64_t shift[LAT_MAX_DIMS];
  bool mirror[LAT_MAX_DIMS];
  /* In place of all other members: an edge for each of the field's components. */
  const struct lat_edge *per_component;
  /* For LAT_EDGE_PHASE: added after the factor, once for each wrap. A longitude has a `value` of 1,
   * and a jump of -360 on the low side and 360 on the high. A reverse halo ignores it. */
  double jump;
} lat_edge;

typedef struct {
  const int *list; /* ascending */
  int count;       /* 0: all components */
} lat_components;

typedef struct {
  int along[LAT_MAX_DIMS];
} lat_offset;

/** A depth that exchanges nothing. */
#define LAT_NO_DEPTH (-1)

/** What to exchange of one field. "Low" and "high" name the side of the ghosts being filled. */
typedef struct {
  int depth_low[LAT_MAX_DIMS], depth_high[LAT_MAX_DIMS]; /* 0: all allocated layers */
  /* An edge or a corner gets the components that all of its sides list. */
  lat_components components_low[LAT_MAX_DIMS], components_high[LAT_MAX_DIMS];
  /* In place of depths and the shape: fill just the ghosts at these offsets from owned sites. */
  const lat_offset *offsets;
  int offset_count;
  lat_parity parity; /* fill these ghosts only; needs even extents on periodic axes */
  lat_edge edge_low[LAT_MAX_DIMS], edge_high[LAT_MAX_DIMS];
  bool as_float; /* round doubles to floats on the way, on every route */
} lat_part;

typedef struct {
  lat_field *const *fields; /* on one grid; their domains may differ */
  int field_count;
  lat_shape shape;
  const lat_part *parts; /* one for each field; NULL: the whole of each */
  int threads;           /* for large copies, if the program uses OpenMP; 0: 1 */
  const char *name;      /* optional, for reports */
} lat_halo_desc;

/** Collective. The fields must outlive the plan. */
LAT_API LAT_CHECKED lat_status lat_halo_create(const lat_halo_desc *desc, lat_halo **halo);
LAT_API LAT_CHECKED lat_status lat_halo_destroy(lat_halo **halo);

/** Starts filling the ghosts, and returns without waiting for a peer. Every rank of the grid must
 *  begin the plan. Until it completes: read any owned site, write owned sites that are not sent,
 *  leave the ghosts alone. LAT_ERR_STATE: the plan is already in flight, and stays so. */
LAT_API LAT_CHECKED lat_status lat_halo_begin(lat_halo *halo);

/** The same plan on fields described alike but for `data`: for solvers that swap arrays. */
LAT_API LAT_CHECKED lat_status lat_halo_begin_with(lat_halo *halo, lat_field *const *fields);

/** Advances what was begun, without waiting. Once `*done`, lat_halo_complete, which must still be
 *  called, returns at once. */
LAT_API LAT_CHECKED lat_status lat_halo_test(lat_halo *halo, bool *done);

/** Waits for this rank's peers, after any kind of begin. The arrays are then the user's again. */
LAT_API LAT_CHECKED lat_status lat_halo_complete(lat_halo *halo);

/** Instead of lat_halo_complete: a request that completes the halo, to wait for beside others. */
LAT_API LAT_CHECKED lat_status lat_halo_request(lat_halo *halo, lat_request **request);

/** Begin and complete. */
LAT_API LAT_CHECKED lat_status lat_halo_exchange(lat_halo *halo);

/** The same plan on bare arrays, one for each field, laid out as that is: each pointer is what its
 *  `data` would be. Nothing is registered, and ranks need not agree on which arrays are new. A rank
 *  whose array has no elements may give NULL. `data` itself is not needed after the call. */
LAT_API LAT_CHECKED lat_status lat_halo_exchange_on(lat_halo *halo, void *const data[]);
LAT_API LAT_CHECKED lat_status lat_halo_begin_on(lat_halo *halo, void *const data[]);

/** Each owned site is combined, in a fixed order and at full precision, with all ghosts that
 *  mirror it, times the conjugate of their rule's sign or phase. The ghosts keep their values. */
LAT_API LAT_CHECKED lat_status lat_halo_reverse(lat_halo *halo, lat_op op);

/** Starts lat_halo_reverse. Until lat_halo_complete, do not write the ghosts, and touch only the
 *  owned sites in the `writable` box. */
LAT_API LAT_CHECKED lat_status lat_halo_reverse_begin(lat_halo *halo, lat_op op);

/** Both, on bare arrays. */
LAT_API LAT_CHECKED lat_status lat_halo_reverse_on(lat_halo *halo, void *const data[], lat_op op);
LAT_API LAT_CHECKED lat_status lat_halo_reverse_begin_on(lat_halo *halo, void *const data[],
                                                         lat_op op);

/** Collective, and for an idle halo. From now on, every field's high edge of `axis` is joined with
 *  `shift` along the axis `along`, and its low edge with -shift; both axes are periodic. It
 * replaces the last such call. A shift that the halo still remembers costs one short reduction. */
LAT_API LAT_CHECKED lat_status lat_halo_shear(lat_halo *halo, int axis, int along, int64_t shift);

/** How to split one field's owned sites so that work overlaps the exchange. */
typedef struct {
  lat_box interior; /* no ghost that the plan fills lies within its depths of these sites */
  lat_box rim[2 * LAT_MAX_DIMS]; /* the other owned sites, each once: for after complete */
  int rim_count;
  lat_box writable; /* not sent: may be written in flight */
} lat_overlap;

/** Local. `field` counts in the plan's list. Axes past the grid's last have a count of 1. */
LAT_API LAT_CHECKED lat_status lat_halo_overlap(const lat_halo *halo, int field,
                                                lat_overlap *overlap);

/** Local. A field that the halo was made for; NULL past the last. */
LAT_API lat_field *lat_halo_field(const lat_halo *halo, int index);

/** Local. What reports call the halo: its `name`, or else "halo" and a number. */
LAT_API const char *lat_halo_name(const lat_halo *halo);

/** Local. An entry for each peer, then one for the copies within this rank, kept up to date for as
 *  long as the halo lives and is not sheared. */
LAT_API const lat_peer_stats *lat_halo_stats(const lat_halo *halo, int *count);

#endif
