/** @file
 *  Fields: arrays over a domain, which either the library or the program allocates.
 *
 *  A rank's array holds the sites that it owns, and around them layers of ghosts. A ghost is a copy
 *  of a site outside the rank's block, which a halo fills (see <latcomm/halo.h>).
 *
 *  Count a site's coordinates x from the rank's first owned site, so that they are negative in the
 *  low ghosts. Component c of that site is then
 *  `origin[x[0] * stride(0) + x[1] * stride(1) + ... + c * component_stride]`,
 *  with the values that lat_field_origin, lat_field_stride and lat_field_component_stride give. For
 *  a field that stores one parity, use floor(x[0] / 2) in place of x[0]. */
#ifndef LATCOMM_FIELD_H
#define LATCOMM_FIELD_H

#include <latcomm/device.h>
#include <latcomm/domain.h>

/** An array over a domain, with its ghosts. */
typedef struct lat_field lat_field;

/** A site is even or odd as the sum of its global coordinates is. */
typedef enum { LAT_BOTH_PARITIES = 0, LAT_EVEN = 1, LAT_ODD = 2 } lat_parity;

/** What a field holds, and how its array is laid out. */
typedef struct {
  lat_type type;  /**< the type of an element */
  int components; /**< the number of elements at each site; 0 means 1 */
  /** If true, each component is an array of its own, as in Fortran's u(i,j,k,c). Otherwise the
   *  components of a site are adjacent, as in u(c,i,j,k). */
  bool planar;
  /** The number of layers of ghosts on the low side of the rank's block, along each axis. */
  int ghost_low[LAT_MAX_DIMS];
  int ghost_high[LAT_MAX_DIMS]; /**< the same on the high side */
  /** The program's own array, from its lowest ghost. If it is NULL, the library allocates a zeroed
   *  array. It may differ between ranks. Fields may share memory, and one that lies in another
   *  field's array or in memory from lat_alloc keeps the speed of that memory. */
  void *data;
  /** The distance in elements from a site to the next along each axis. If all are 0, the array has
   *  no gaps and axis 0 is fastest. The strides may differ between ranks. */
  int64_t stride[LAT_MAX_DIMS];
  /** For a planar array, the distance in elements from a component to the next. Set it if `stride`
   *  is set. It may differ between ranks. */
  int64_t component_stride;
  /** Along a staggered axis, the values lie on the faces between the domain's sites, or cells. A
   *  rank with `count` cells stores count + 1 points, and then its high ghosts. The last point is
   *  the shared point: the next rank owns it as its first, and every halo fills it. At the high end
   *  of an axis that is not periodic, the last rank owns that point itself. */
  bool staggered[LAT_MAX_DIMS];
  /** Stores only the even or only the odd sites. A row along axis 0 then holds
   *  ceil(ghost_low / 2) + ceil((count + ghost_high) / 2) sites. */
  lat_parity parity;
  /** The field has no array, and only describes how arrays are laid out. Give those arrays to its
   *  halos and transfers with the calls that end in _on. */
  bool layout_only;
  /** The device on which the array lies, or NULL for the host. With a device, `data` and the arrays
   *  of the _on calls are addresses on it, which the host never reads or writes. The device may
   *  differ between ranks. */
  lat_device *device;
} lat_field_desc;

/** A regular selection of a field's sites. Along each axis, it has the global coordinates
 *  `start + i * step`, for each i below `count`. A `count` of 0 means as many sites as fit. A
 *  `step` may be negative, and 0 means 1. So a region of all zeros is the whole field. */
typedef struct {
  int64_t start[LAT_MAX_DIMS]; /**< the global coordinates of the first site */
  int64_t count[LAT_MAX_DIMS]; /**< the sites along each axis */
  int64_t step[LAT_MAX_DIMS];  /**< the distance from one site to the next */
} lat_region;

/** Collective. Creates a field on a domain. An array that the program gives as `data` must outlive
 *  the field. */
LAT_API LAT_CHECKED lat_status lat_field_create(lat_domain *domain, const lat_field_desc *desc,
                                                lat_field **field);

/** Collective. Destroys the field, and frees its array if the library allocated that. Returns
 *  LAT_ERR_STATE if a halo or a transfer still uses the field, or if another field or a window, of
 *  any grid, still lies in the array that would be freed. */
LAT_API LAT_CHECKED lat_status lat_field_destroy(lat_field **field);

/** Collective. Adds all components of all owned sites. The sum is exact until it is rounded once,
 *  as in <latcomm/exact.h>, so it has the same bits on any grid. The field must hold real or
 *  complex numbers, of either precision. A complex field gives two doubles, the real and the
 *  imaginary part. */
LAT_API LAT_CHECKED lat_status lat_field_exact_sum(const lat_field *field, double sum[]);

/** Collective. Adds the products conj(x) y as lat_field_exact_sum adds values, without rounding the
 *  products. The fields must have the same domain, type, components, staggering and parity, but
 *  their ghosts and strides may differ. `x` may be `y`. */
LAT_API LAT_CHECKED lat_status lat_field_exact_dot(const lat_field *x, const lat_field *y,
                                                   double dot[]);

/** Local. The address of the rank's first owned site, or NULL if the field has no array. */
LAT_API void *lat_field_origin(const lat_field *field);

/** Local. The distance in elements from a site to the next along an axis. It includes any padding,
 *  so use it rather than a product of the counts. */
LAT_API int64_t lat_field_stride(const lat_field *field, int axis);

/** Local. The distance in elements from a component of a site to the next. It is 1 unless the field
 *  is planar. */
LAT_API int64_t lat_field_component_stride(const lat_field *field);

/** Local. The domain on which the field was created. */
LAT_API lat_domain *lat_field_domain(const lat_field *field);

/** Local. The number of points that this rank owns along an axis. It is lat_domain_count, plus one
 *  at the high end of a staggered axis that is not periodic. */
LAT_API int64_t lat_field_count(const lat_field *field, int axis);

/** Local. The number of points of the whole field along an axis. It is lat_domain_extent, plus one
 *  if the axis is staggered and not periodic. */
LAT_API int64_t lat_field_extent(const lat_field *field, int axis);

/** Local. The field's description with every default filled in, including `data` and the
 *  strides. */
LAT_API lat_field_desc lat_field_describe(const lat_field *field);

#endif
