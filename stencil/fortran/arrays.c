/* Fields as Fortran arrays: a dimension for each axis, in any order, and any more for components,
 * which come last in a planar field and first in any other. */
#include "glue.h"

#include <inttypes.h>
#include <stdlib.h>

typedef struct {
  int ndims;
  int first_site;            /* the first of the dimensions that are axes */
  int first_component, more; /* and of the `more` others */
  int axis[LAT_MAX_DIMS];    /* of each dimension from first_site on */
} dimensions;

static lat_status read_axes(const CFI_cdesc_t *axes, int ndims, int order[]) {
  for (int i = 0; i < ndims; i++) order[i] = i;
  if (!axes) return LAT_OK;
  bool is_order = lat_fortran_length(axes) == (size_t)ndims, is_listed[LAT_MAX_DIMS] = {0};
  if (is_order) LAT_FORTRAN_TRY(lat_fortran_read_ints(axes, "axes", (size_t)ndims, order));
  for (int i = 0; is_order && i < ndims; i++) {
    is_order = order[i] >= 0 && order[i] < ndims && !is_listed[order[i]];
    if (is_order) is_listed[order[i]] = true;
  }
  return is_order ? LAT_OK : lat_fortran_refuse("axes must list 0 to %d, once each", ndims - 1);
}

static lat_status assign(const lat_domain *domain, const lat_field_desc *desc,
                         const CFI_cdesc_t *array, const CFI_cdesc_t *axes, dimensions *d) {
  int ndims = lat_grid_ndims(lat_domain_grid(domain)), more = array->rank - ndims;
  *d = (dimensions){ndims, desc->planar ? 0 : more, desc->planar ? ndims : 0, .more = more};
  if (more < (desc->components > 1))
    return lat_fortran_refuse("array has %d dimensions, but the field has %d axes%s", array->rank,
                              ndims, desc->components > 1 ? " and components" : "");
  if (desc->type && desc->type != lat_fortran_type(array))
    return lat_fortran_refuse(
        "array is %s, but the field holds %s",
        lat_fortran_is_logical(array) ? "logical" : lat_fortran_type_name(lat_fortran_type(array)),
        lat_fortran_type_name(desc->type));
  return read_axes(axes, ndims, d->axis);
}

/* The entries along an axis, as <latcomm/field.h> has them. */
typedef struct {
  int64_t below_origin, all;
} entries;

static entries count_entries(const lat_domain *domain, const lat_field_desc *desc, int axis) {
  int64_t low = desc->ghost_low[axis];
  int64_t rest = lat_domain_count(domain, axis) + desc->staggered[axis] + desc->ghost_high[axis];
  if (axis == 0 && desc->parity) return (entries){(low + 1) / 2, (low + 1) / 2 + (rest + 1) / 2};
  return (entries){low, low + rest};
}

static int64_t stride_of(const CFI_cdesc_t *array, int dimension) {
  return array->dim[dimension].sm / (CFI_index_t)array->elem_len;
}

static bool is_empty(const CFI_cdesc_t *array) {
  for (int i = 0; i < array->rank; i++)
    if (!lat_fortran_extent(array, i)) return true;
  return false;
}

/* Where nothing is stepped over, any stride is right. */
static bool steps_by(const CFI_cdesc_t *array, int dimension, int64_t stride) {
  return stride_of(array, dimension) == stride || lat_fortran_extent(array, dimension) == 1 ||
         is_empty(array);
}

static bool has_strides(const lat_field_desc *desc) {
  for (int axis = 0; axis < LAT_MAX_DIMS; axis++)
    if (desc->stride[axis]) return true;
  return false;
}

static lat_status check_components(const CFI_cdesc_t *array, dimensions d,
                                   const lat_field_desc *desc) {
  int64_t count = 1;
  for (int i = d.first_component; i < d.first_component + d.more && count <= INT_MAX; i++)
    count *= lat_fortran_extent(array, i);
  if (desc->components == 1 && count != 1)
    return lat_fortran_refuse("array has an extra dimension: it has %d, but the field has %d axes "
                              "and one component",
                              array->rank, d.ndims);
  if (count && count <= INT_MAX && (!desc->components || desc->components == count)) return LAT_OK;
  return lat_fortran_refuse("array has %" PRId64 " elements a site, but components is %d", count,
                            desc->components);
}

/* Components are numbered in the order of their elements, and must be evenly spaced. */
static lat_status take_components(const CFI_cdesc_t *array, dimensions d, lat_field_desc *desc) {
  LAT_FORTRAN_TRY(check_components(array, d, desc));
  int64_t count = 1, stride = 1;
  for (int i = d.first_component; i < d.first_component + d.more; i++) {
    if (count == 1) stride = stride_of(array, i);
    if (!steps_by(array, i, stride * count))
      return lat_fortran_refuse("dimensions %d and %d of array hold components, but there is a gap "
                                "between them",
                                i, i + 1);
    count *= lat_fortran_extent(array, i);
  }
  if (count == 1 || is_empty(array))
    stride = 1;
  else if (desc->component_stride && desc->component_stride != stride)
    return lat_fortran_refuse("component_stride is %" PRId64
                              ", but the array's components are %" PRId64 " apart",
                              desc->component_stride, stride);
  desc->components = (int)count;
  desc->component_stride = stride;
  return LAT_OK;
}

/* Whether the array has the shape and the strides of the description, with its axes in any order.
 */
static bool fits(const lat_domain *domain, const lat_field_desc *desc, const CFI_cdesc_t *array,
                 const dimensions *d) {
  bool is_taken[LAT_MAX_DIMS] = {0};
  for (int i = 0; i < d->ndims; i++) {
    int axis = 0, dimension = d->first_site + i;
    while (is_taken[axis] || !steps_by(array, dimension, desc->stride[axis]) ||
           lat_fortran_extent(array, dimension) != count_entries(domain, desc, axis).all)
      if (++axis == d->ndims) return false;
    is_taken[axis] = true;
  }
  return true;
}

/* The order in which a field's axes are stored, to word a misfit in. */
static void sort_axes(const lat_field_desc *desc, dimensions *d) {
  for (int i = 1; i < d->ndims; i++)
    for (int j = i; j && llabs(desc->stride[d->axis[j]]) < llabs(desc->stride[d->axis[j - 1]]);
         j--) {
      int axis = d->axis[j];
      d->axis[j] = d->axis[j - 1];
      d->axis[j - 1] = axis;
    }
}

static lat_status check_extent(const lat_domain *domain, const lat_field_desc *desc,
                               const CFI_cdesc_t *array, const dimensions *d, int i) {
  int axis = d->axis[i - d->first_site];
  int64_t needed = count_entries(domain, desc, axis).all;
  if (lat_fortran_extent(array, i) == needed) return LAT_OK;
  return lat_fortran_refuse(
      "dimension %d of array has %" PRId64 " entries, but the sites and ghosts of axis %d are "
      "%" PRId64 "%s",
      i + 1, lat_fortran_extent(array, i), axis, needed,
      !d->more       ? ""
      : desc->planar ? "; an extra dimension holds components, and comes last in a planar field"
                     : "; an extra dimension holds components, and comes first unless the field "
                       "is planar");
}

static lat_status take_strides(const lat_domain *domain, const CFI_cdesc_t *array, dimensions d,
                               lat_field_desc *desc) {
  bool are_given = has_strides(desc);
  for (int i = d.first_site; i < d.first_site + d.ndims; i++) {
    int axis = d.axis[i - d.first_site];
    LAT_FORTRAN_TRY(check_extent(domain, desc, array, &d, i));
    if (!are_given) desc->stride[axis] = stride_of(array, i);
    if (!steps_by(array, i, desc->stride[axis]))
      return lat_fortran_refuse("dimension %d of array steps by %" PRId64 " elements, but the "
                                "stride of axis %d is %" PRId64,
                                i + 1, stride_of(array, i), axis, desc->stride[axis]);
  }
  return LAT_OK;
}

static lat_status check_usable(const CFI_cdesc_t *array) {
  if (!array->base_addr) return lat_fortran_refuse("array is not allocated");
  if (lat_fortran_is_assumed_size(array))
    return lat_fortran_refuse("array " LAT_FORTRAN_ASSUMED_SIZE);
  if (!lat_fortran_type(array))
    return lat_fortran_refuse("array has no type that a field holds; gfortran passes a logical "
                              "member of a derived type so, unless it is logical(c_bool)");
  return LAT_OK;
}

/* Fills in what the description leaves open, and checks what it gives. */
static lat_status describe(const lat_domain *domain, const CFI_cdesc_t *array,
                           const CFI_cdesc_t *axes, lat_field_desc *desc) {
  LAT_FORTRAN_TRY(check_usable(array));
  if (desc->data && desc->data != array->base_addr)
    return lat_fortran_refuse("data is set, but not to the first element of array");
  dimensions d;
  LAT_FORTRAN_TRY(assign(domain, desc, array, axes, &d));
  desc->type = lat_fortran_type(array);
  if (!desc->layout_only) desc->data = array->base_addr;
  for (int i = 0; i < array->rank; i++)
    if (array->dim[i].sm % (CFI_index_t)array->elem_len)
      return lat_fortran_refuse("dimension %d of array steps by no whole number of elements",
                                i + 1);
  if (d.more) LAT_FORTRAN_TRY(take_components(array, d, desc));
  if (!axes && has_strides(desc)) {
    if (fits(domain, desc, array, &d)) return LAT_OK;
    sort_axes(desc, &d);
  }
  return take_strides(domain, array, d, desc);
}

lat_status lat_fortran_check_array(const lat_field *field, const CFI_cdesc_t *array) {
  lat_field_desc desc = lat_field_describe(field);
  desc.data = NULL;
  return describe(lat_field_domain(field), array, NULL, &desc);
}

/* Strides cannot tell where an axis with one entry is stored, so the array's shape must. */
static void place_single_entries(const lat_domain *domain, const lat_field_desc *desc,
                                 const CFI_cdesc_t *array, dimensions *d) {
  for (int i = 0; i < d->ndims; i++) {
    bool is_single = lat_fortran_extent(array, d->first_site + i) == 1;
    int j = i;
    while (j < d->ndims && (count_entries(domain, desc, d->axis[j]).all == 1) != is_single) j++;
    if (j == d->ndims) return;
    int axis = d->axis[j];
    for (; j > i; j--) d->axis[j] = d->axis[j - 1];
    d->axis[i] = axis;
  }
}

lat_status lat_fortran_check_shape(const lat_field *field, const CFI_cdesc_t *array,
                                   lat_fortran_dimension layout[]) {
  const lat_domain *domain = lat_field_domain(field);
  const lat_field_desc desc = lat_field_describe(field);
  dimensions d;
  LAT_FORTRAN_TRY(check_usable(array));
  LAT_FORTRAN_TRY(assign(domain, &desc, array, NULL, &d));
  LAT_FORTRAN_TRY(check_components(array, d, &desc));
  sort_axes(&desc, &d);
  place_single_entries(domain, &desc, array, &d);
  for (int i = d.first_site; i < d.first_site + d.ndims; i++) {
    LAT_FORTRAN_TRY(check_extent(domain, &desc, array, &d, i));
    int axis = d.axis[i - d.first_site];
    layout[i] =
        (lat_fortran_dimension){axis, axis == 0 && desc.parity ? 2 : 1,
                                count_entries(domain, &desc, axis).below_origin, desc.stride[axis]};
  }
  int64_t stride = desc.component_stride;
  for (int i = d.first_component; i < d.first_component + d.more; i++) {
    layout[i] = (lat_fortran_dimension){.axis = -1, .stride = stride};
    stride *= lat_fortran_extent(array, i);
  }
  return LAT_OK;
}

lat_status lat_fortran_field_wrap(lat_domain *domain, const lat_field_desc *desc,
                                  const CFI_cdesc_t *array, lat_field **field,
                                  const CFI_cdesc_t *axes) {
  *field = NULL;
  if (!domain) return LAT_FORTRAN_NAMED(lat_fortran_refuse("domain is NULL"));
  lat_field_desc whole = *desc;
  lat_status status = describe(domain, array, axes, &whole);
  LAT_FORTRAN_TRY_NAMED(lat_fortran_agree(lat_domain_grid(domain), status));
  return LAT_FORTRAN_NAMED(lat_field_create(domain, &whole, field));
}

/* Strides that overflow are past the library's limit, which it reports. */
static lat_status make_dense(const lat_domain *domain, const CFI_cdesc_t *axes,
                             lat_field_desc *desc) {
  if (has_strides(desc)) return lat_fortran_refuse("axes is given, but so is desc%%stride");
  int ndims = lat_grid_ndims(lat_domain_grid(domain)), order[LAT_MAX_DIMS];
  LAT_FORTRAN_TRY(read_axes(axes, ndims, order));
  int64_t next = desc->planar || !desc->components ? 1 : desc->components;
  for (int i = 0; i < ndims; i++) {
    desc->stride[order[i]] = next;
    if (__builtin_mul_overflow(next, count_entries(domain, desc, order[i]).all, &next))
      next = INT64_MAX;
  }
  if (desc->planar && !desc->component_stride) desc->component_stride = next;
  return LAT_OK;
}

lat_status lat_fortran_field_create(lat_domain *domain, const lat_field_desc *desc,
                                    lat_field **field, const CFI_cdesc_t *axes) {
  *field = NULL;
  if (!domain) return LAT_FORTRAN_NAMED(lat_fortran_refuse("domain is NULL"));
  lat_field_desc whole = *desc;
  lat_status status = axes ? make_dense(domain, axes, &whole) : LAT_OK;
  LAT_FORTRAN_TRY_NAMED(lat_fortran_agree(lat_domain_grid(domain), status));
  return LAT_FORTRAN_NAMED(lat_field_create(domain, &whole, field));
}

static lat_status read_all(const CFI_cdesc_t *given, const char *name, int count, const char *each,
                           int64_t values[]) {
  if (lat_fortran_length(given) == (size_t)count)
    return lat_fortran_read_longs(given, name, (size_t)count, values);
  return lat_fortran_refuse("%s has %zu entries, but there are %d %s", name,
                            lat_fortran_length(given), count, each);
}

static lat_status shape_components(const CFI_cdesc_t *given, int dimension_count, int components,
                                   int64_t shape[]) {
  shape[0] = components;
  if (!given && dimension_count > 1)
    return lat_fortran_refuse("array has %d dimensions for components: give their extents in "
                              "`components`",
                              dimension_count);
  if (!given) return LAT_OK;
  LAT_FORTRAN_TRY(read_all(given, "components", dimension_count, "dimensions for them", shape));
  int64_t rest = components;
  for (int i = 0; i < dimension_count; i++)
    rest = shape[i] > 0 && rest % shape[i] == 0 ? rest / shape[i] : 0;
  if (rest == 1) return LAT_OK;
  return lat_fortran_refuse("the product of components is not the field's %d", components);
}

lat_status lat_fortran_field_array(const lat_field *field, CFI_cdesc_t *array,
                                   const CFI_cdesc_t *first, const CFI_cdesc_t *axes,
                                   const CFI_cdesc_t *components) {
  if (!field) return LAT_FORTRAN_NAMED(lat_fortran_refuse("field is NULL"));
  const lat_domain *domain = lat_field_domain(field);
  const lat_field_desc desc = lat_field_describe(field);
  if (desc.layout_only)
    return LAT_FORTRAN_NAMED(lat_fortran_refuse("the field is layout_only, and has no array"));
  dimensions d;
  int64_t origin[LAT_MAX_DIMS] = {0}, shape[CFI_MAX_RANK] = {0};
  LAT_FORTRAN_TRY_NAMED(assign(domain, &desc, array, axes, &d));
  if (first) LAT_FORTRAN_TRY_NAMED(read_all(first, "first", d.ndims, "axes", origin));
  LAT_FORTRAN_TRY_NAMED(shape_components(components, d.more, desc.components, shape));

  CFI_index_t lower[CFI_MAX_RANK], extents[CFI_MAX_RANK], strides[CFI_MAX_RANK] = {0};
  for (int i = 0; i < d.ndims; i++) {
    int axis = d.axis[i], at = d.first_site + i;
    entries stored = count_entries(domain, &desc, axis);
    lower[at] = (first ? origin[axis] : 1) - stored.below_origin;
    extents[at] = stored.all, strides[at] = desc.stride[axis];
  }
  for (int i = 0, at = d.first_component; i < d.more; i++, at++) {
    lower[at] = 1, extents[at] = shape[i];
    strides[at] = i ? strides[at - 1] * shape[i - 1] : desc.component_stride;
  }

  CFI_CDESC_T(CFI_MAX_RANK) storage;
  CFI_cdesc_t *view = (CFI_cdesc_t *)&storage;
  int code = CFI_establish(view, desc.data, CFI_attribute_other, array->type, array->elem_len,
                           array->rank, extents);
  for (int i = 0; i < array->rank; i++) view->dim[i].sm = strides[i] * (CFI_index_t)array->elem_len;
  if (code == CFI_SUCCESS) code = CFI_setpointer(array, view, lower);
  return LAT_FORTRAN_NAMED(
      code == CFI_SUCCESS ? LAT_OK : lat_fortran_refuse("Fortran refuses the array: %d", code));
}
