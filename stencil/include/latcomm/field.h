/* An array over a domain, with ghost layers: the library's own or the user's.
 *
 * Component c of the site at x, counted from the first owned site and negative in the low ghosts,
 * is origin[x[0] * stride(0) + x[1] * stride(1) + ... + c * component_stride]. A field that stores
 * one parity has floor(x[0] / 2) in place of x[0]. */
#ifndef LATCOMM_FIELD_H
#define LATCOMM_FIELD_H

#include <latcomm/device.h>
#include <latcomm/domain.h>

typedef struct lat_field lat_field;

/** Of the sum of a site's global coordinates. */
typedef enum { LAT_BOTH_PARITIES = 0, LAT_EVEN = 1, LAT_ODD = 2 } lat_parity;

typedef struct {
  lat_type type;
  int components; /* elements per site; 0: 1 */
  bool planar;    /* one array per component, u(i,j,k,c); else adjacent, u(c,i,j,k) */
  int ghost_low[LAT_MAX_DIMS], ghost_high[LAT_MAX_DIMS];
  /* These three may differ between ranks. Fields may alias; a view of arena memory stays fast. */
  void *data; /* the user's array, from its lowest ghost; NULL: allocate, zeroed */
  int64_t stride[LAT_MAX_DIMS]; /* in elements; all 0: dense, axis 0 fastest */
  int64_t component_stride;     /* goes with stride, for a planar array */
  /* Values lie between the cells of this axis: a rank stores count + 1 points, then its high
   * ghosts. The last of them belongs to the next rank, and a halo fills it; at an open end it is
   * owned. */
  bool staggered[LAT_MAX_DIMS];
  /* Store these sites only: axis 0 holds ceil(ghost_low / 2) + ceil((count + ghost_high) / 2). */
  lat_parity parity;
  bool layout_only; /* no array: the field only says how arrays lie. Its plans run by the _on calls
                     */
  /** NULL: the host. Otherwise `data`, and the arrays of the _on calls, are addresses on this
   * device, which the host never reads or writes. It may differ between ranks. */
  lat_device *device;
} lat_field_desc;

/** The global sites start + i * step, for i below count. step 0: 1; it may be negative.
 *  count 0: as many as fit. All zero: the whole field. */
typedef struct {
  int64_t start[LAT_MAX_DIMS], count[LAT_MAX_DIMS], step[LAT_MAX_DIMS];
} lat_region;

/** Collective. The user's array must outlive the field. */
LAT_API LAT_CHECKED lat_status lat_field_create(lat_domain *domain, const lat_field_desc *desc,
                                                lat_field **field);

/** Collective. LAT_ERR_STATE: a plan uses the field, or the array is the library's and a field or a
 *  window, of any grid, still lies in it. */
LAT_API LAT_CHECKED lat_status lat_field_destroy(lat_field **field);

/** Collective. The sum of all components of all owned sites, rounded once as in <latcomm/exact.h>,
 *  so that it has the same bits on any grid. The field holds real or complex numbers of either
 *  precision; a complex one gives two doubles, the real and the imaginary part. */
LAT_API LAT_CHECKED lat_status lat_field_exact_sum(const lat_field *field, double sum[]);

/** The same, of the unrounded products conj(x) y. The fields have the same domain, type,
 *  components, staggering and parity; their ghosts and strides may differ. `x` may be `y`. */
LAT_API LAT_CHECKED lat_status lat_field_exact_dot(const lat_field *x, const lat_field *y,
                                                   double dot[]);

/* The queries below are local. */

LAT_API void *lat_field_origin(const lat_field *field); /* the first owned site, or NULL */
LAT_API int64_t lat_field_stride(const lat_field *field, int axis); /* in elements; may be padded */
LAT_API int64_t lat_field_component_stride(const lat_field *field);
LAT_API lat_domain *lat_field_domain(const lat_field *field);

/** Owned and global points along an axis: the domain's, and one more at a staggered open end. */
LAT_API int64_t lat_field_count(const lat_field *field, int axis);
LAT_API int64_t lat_field_extent(const lat_field *field, int axis);

/** The description with every default filled in, `data` and the strides included. */
LAT_API lat_field_desc lat_field_describe(const lat_field *field);

#endif
