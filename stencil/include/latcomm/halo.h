/** @file
 *  Halos: plans that fill the ghosts of several fields, with one message for each peer.
 *
 *  Create a halo once with lat_halo_create, and run it at every step with lat_halo_exchange. To
 *  compute while the messages travel, call lat_halo_begin and later lat_halo_complete. The halo is
 *  in flight between those two, and idle otherwise. Every rank of the grid must run it.
 *
 *  A ghost gets the value of the site with the same global coordinates, which wrap round on
 *  periodic axes. That site may be several ranks or several periods away. An axis that is not
 *  periodic is called open. A ghost past its end keeps its value, unless a boundary rule (lat_edge)
 *  is given. */
#ifndef LATCOMM_HALO_H
#define LATCOMM_HALO_H

#include <latcomm/field.h>
#include <latcomm/request.h>
#include <latcomm/stats.h>

/** A plan that fills the ghosts of one or more fields. */
typedef struct lat_halo lat_halo;

/** Which of the ghosts around a rank's block a halo fills. */
typedef enum {
  LAT_BOX = 0, /**< those beside its faces, edges and corners */
  LAT_STAR = 1 /**< those beside its faces only */
} lat_shape;

/** A boundary rule says what the ghosts past one end of the global lattice get.
 *
 *  Below, u[0] is the first owned site, u[-1] is the ghost beside it, and `value` is that of the
 *  lat_edge. A FACE rule has its wall halfway between those two, and a VERTEX rule has it on u[0].
 *  The EVEN, ODD and GRADIENT rules are reflections: a deeper ghost starts from its own mirror
 *  image in the wall. LAT_EDGE_PHASE is for periodic axes, and all others but the default are for
 *  open ones.
 *
 *  A ghost in a corner lies past several ends. Their rules apply in the order of the axes, each to
 *  the result of those before. */
typedef enum {
  LAT_EDGE_DEFAULT = 0,     /**< keeps its value on an open axis; wraps on a periodic one */
  LAT_EDGE_CONSTANT = 1,    /**< u[-1] = value, in every layer */
  LAT_EDGE_EVEN_FACE = 2,   /**< u[-1] = u[0] */
  LAT_EDGE_ODD_FACE = 3,    /**< u[-1] = 2 value - u[0] */
  LAT_EDGE_EVEN_VERTEX = 4, /**< u[-1] = u[1] */
  LAT_EDGE_ODD_VERTEX = 5,  /**< u[-1] = 2 value - u[1] */
  /** Each rank at the wall sets the ghosts beside its own sites before the exchange. The halo
   *  passes those values on to the corners of other ranks. */
  LAT_EDGE_USER = 6,
  /** The site that wraps round is multiplied by `value`, once for each wrap. A value of -1 makes
   *  the axis antiperiodic. */
  LAT_EDGE_PHASE = 7,
  /** Gives u[-1] = u[0] - value. At either wall, `value` is the rise from a site to the next along
   *  the axis. */
  LAT_EDGE_GRADIENT_FACE = 8,
  LAT_EDGE_GRADIENT_VERTEX = 9, /**< u[-1] = u[1] - 2 value, with the same meaning of `value` */
  LAT_EDGE_NEAREST = 10 /**< every layer gets the nearest owned site: u[-2] = u[-1] = u[0] */
} lat_edge_rule;

/** The boundary condition at one end of one axis. */
typedef struct lat_edge {
  lat_edge_rule rule; /**< what the ghosts get */
  double value;       /**< the rule's value; for a complex field, its real part */
  double imaginary;   /**< the imaginary part of that value, which only a complex field may have */
  /** A reflection or LAT_EDGE_PHASE may also move its source along another axis, which must be
   *  periodic, as at a pole or in a sheared box. The ghost at x along that axis takes its value
   *  from (mirror ? extent - 1 - x : x) + shift, wrapped round. The extent is the domain's. */
  int64_t shift[LAT_MAX_DIMS];
  bool mirror[LAT_MAX_DIMS]; /**< reverses the source along another axis; see `shift` */
  /** If this is set, it points to an edge for each of the field's components, and all other members
   *  must be 0. */
  const struct lat_edge *per_component;
  /** For LAT_EDGE_PHASE: this is added after the multiplication, once for each wrap. For example, a
   *  longitude has a `value` of 1, and a jump of -360 on the low side and 360 on the high side. A
   *  reverse halo ignores the jump. */
  double jump;
} lat_edge;

/** A selection of a field's components. */
typedef struct {
  const int *list; /**< the indices of the components, in ascending order */
  int count;       /**< the length of the list; 0 means all components */
} lat_components;

/** Where a stencil reads, relative to the site that it computes. */
typedef struct {
  int along[LAT_MAX_DIMS]; /**< in sites, along each axis */
} lat_offset;

/** As a depth in a lat_part: fill no layers on this side. */
#define LAT_NO_DEPTH (-1)

/** Which ghosts of one field a halo fills, and by which boundary rules. "Low" and "high" name the
 *  side of the rank's block on which the ghosts lie. A part of all zeros fills all the ghosts of
 *  the halo's shape. */
typedef struct {
  /** The number of layers to fill on the low side of each axis. 0 means all that the field has, and
   * LAT_NO_DEPTH means none. */
  int depth_low[LAT_MAX_DIMS];
  int depth_high[LAT_MAX_DIMS]; /**< the same for the high side */
  /** The components to fill on the low side. A ghost at an edge or a corner of the block gets those
   *  that all of its sides list. */
  lat_components components_low[LAT_MAX_DIMS];
  lat_components components_high[LAT_MAX_DIMS]; /**< the same for the high side */
  /** The offsets that the stencil reads. If there are any, the halo fills just the ghosts that they
   *  reach from owned sites. The halo's shape is then ignored, and the depths must be 0. */
  const lat_offset *offsets;
  int offset_count; /**< the length of `offsets` */
  /** Fills only the even or only the odd ghosts. Periodic axes must then have even extents. */
  lat_parity parity;
  lat_edge edge_low[LAT_MAX_DIMS];  /**< the boundary rule at the low end of each axis */
  lat_edge edge_high[LAT_MAX_DIMS]; /**< the one at the high end */
  /** Sends doubles as floats. The values are rounded wherever they come from, even from this
   *  rank. */
  bool as_float;
} lat_part;

/** The fields of a halo, and which of their ghosts it fills. */
typedef struct {
  lat_field *const *fields; /**< they must be on one grid, but their domains may differ */
  int field_count;          /**< the length of `fields` */
  lat_shape shape;          /**< which ghosts to fill */
  const lat_part *parts;    /**< one for each field, or NULL to use the defaults for all */
  /** The number of threads that share large copies, if the program uses OpenMP. 0 means 1. */
  int threads;
  const char *name; /**< what reports call the halo; may be NULL */
} lat_halo_desc;

/** Collective. Creates a halo. Its fields must outlive it. */
LAT_API LAT_CHECKED lat_status lat_halo_create(const lat_halo_desc *desc, lat_halo **halo);

/** Collective. Destroys the halo, but not its fields. Returns LAT_ERR_STATE if it is in flight. */
LAT_API LAT_CHECKED lat_status lat_halo_destroy(lat_halo **halo);

/** Starts filling the ghosts, and returns without waiting for a peer. Every rank of the grid must
 *  begin the halo. Until lat_halo_complete, the program may read any owned site and write those
 *  that are not sent (see lat_halo_overlap), but must neither read nor write a ghost. If the halo
 *  is already in flight, the call returns LAT_ERR_STATE and leaves it so. */
LAT_API LAT_CHECKED lat_status lat_halo_begin(lat_halo *halo);

/** Begins the halo on other fields, one for each of its own, for solvers that swap fields. Each
 *  must have the same domain and description as the field that it stands for, except for `data`. */
LAT_API LAT_CHECKED lat_status lat_halo_begin_with(lat_halo *halo, lat_field *const *fields);

/** Advances a halo that is in flight, without waiting, and sets `*done` if it has finished.
 *  lat_halo_complete must still be called, and then returns at once. */
LAT_API LAT_CHECKED lat_status lat_halo_test(lat_halo *halo, bool *done);

/** Waits until this rank's part of the exchange has finished, after any of the begin calls. The
 *  program may then use the arrays freely again. */
LAT_API LAT_CHECKED lat_status lat_halo_complete(lat_halo *halo);

/** Gives a request for a halo that is in flight, so that it can be waited for together with other
 *  requests. Ending the request takes the place of lat_halo_complete. */
LAT_API LAT_CHECKED lat_status lat_halo_request(lat_halo *halo, lat_request **request);

/** Fills the ghosts, and returns when this rank's are filled. It does what lat_halo_begin and
 *  lat_halo_complete do, and is the call that most codes need. */
LAT_API LAT_CHECKED lat_status lat_halo_exchange(lat_halo *halo);

/** Does lat_halo_exchange on bare arrays, which are arrays that have no field of their own. `data`
 *  lists one for each of the halo's fields, laid out as that field is. Each pointer is what the
 *  field's lat_field_desc::data would be, and may be NULL on a rank whose array has no elements.
 *  The arrays need no registering, and ranks need not change arrays at the same time. The list
 *  itself is not needed after the call. */
LAT_API LAT_CHECKED lat_status lat_halo_exchange_on(lat_halo *halo, void *const data[]);

/** Does lat_halo_begin on bare arrays, which are given as for lat_halo_exchange_on. The arrays must
 *  stay in place until lat_halo_complete, but the list need not. */
LAT_API LAT_CHECKED lat_status lat_halo_begin_on(lat_halo *halo, void *const data[]);

/** Runs the halo backwards, as after depositing charge or force into ghosts. Each owned site is
 *  combined by `op` with all the ghosts that the halo would fill from it. The terms are combined in
 *  a fixed order, and are not rounded by `as_float`. If a boundary rule multiplies a ghost by a
 *  sign or a phase, the ghost is sent back times the conjugate of that factor. The ghosts keep
 *  their values. The two logical operators are refused.
 *
 *  A staggered field's shared point counts as a ghost. Its value is combined into the owner's
 *  point, and it does not receive the result. So put only this rank's own contribution there, since
 *  a copy of the owner's value would count twice. If both ranks need the total, call
 *  lat_halo_exchange afterwards. */
LAT_API LAT_CHECKED lat_status lat_halo_reverse(lat_halo *halo, lat_op op);

/** Starts lat_halo_reverse, and returns without waiting for a peer. Until lat_halo_complete, do not
 *  write the ghosts, and read or write only the owned sites in lat_overlap::writable. */
LAT_API LAT_CHECKED lat_status lat_halo_reverse_begin(lat_halo *halo, lat_op op);

/** Does lat_halo_reverse on bare arrays, which are given as for lat_halo_exchange_on. */
LAT_API LAT_CHECKED lat_status lat_halo_reverse_on(lat_halo *halo, void *const data[], lat_op op);

/** Does lat_halo_reverse_begin on bare arrays, which are given as for lat_halo_exchange_on. */
LAT_API LAT_CHECKED lat_status lat_halo_reverse_begin_on(lat_halo *halo, void *const data[],
                                                         lat_op op);

/** Collective. Sets the shift of a shearing box, for all the fields of an idle halo. From now on,
 *  the high edge of `axis` has `shift` as its lat_edge::shift along the axis `along`, and the low
 *  edge has -shift. Both axes must be periodic. The call replaces any earlier shear. The halo keeps
 *  up to about 8 MiB of plans for earlier shifts, and going back to one of those costs only a short
 *  reduction. */
LAT_API LAT_CHECKED lat_status lat_halo_shear(lat_halo *halo, int axis, int along, int64_t shift);

/** A division of one field's owned sites into boxes, for computing while the halo is in flight. */
typedef struct {
  /** The sites that can be computed while the halo is in flight. At these, a stencil as deep as the
   *  halo reads none of the ghosts that are being filled. */
  lat_box interior;
  /** All other owned sites, each in one box. Compute these after lat_halo_complete. */
  lat_box rim[2 * LAT_MAX_DIMS];
  int rim_count;    /**< the number of boxes in `rim` */
  lat_box writable; /**< the sites that are not sent, and so may be written in flight */
} lat_overlap;

/** Local. Divides the owned sites of the field whose index in lat_halo_desc::fields is `field`.
 *  Along axes that the grid does not have, the boxes have a count of 1. */
LAT_API LAT_CHECKED lat_status lat_halo_overlap(const lat_halo *halo, int field,
                                                lat_overlap *overlap);

/** Local. The field at `index` among those that the halo was created for, or NULL if there is
 *  none. */
LAT_API lat_field *lat_halo_field(const lat_halo *halo, int index);

/** Local. The name that reports give the halo: its `name`, or else "halo" and a number. */
LAT_API const char *lat_halo_name(const lat_halo *halo);

/** Local. The halo's statistics, as a list of `*count` entries: one for each peer, and then one for
 *  the copies within this rank. The list stays valid and up to date until the halo is sheared or
 *  destroyed. */
LAT_API const lat_peer_stats *lat_halo_stats(const lat_halo *halo, int *count);

#endif
