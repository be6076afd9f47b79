/* Fields as Fortran arrays: a dimension for each axis, and one for components if there are several,
 * which comes last in a planar field and first in any other. */
#include "glue.h"

#include <inttypes.h>
#include <limits.h>
#include <stdio.h>

typedef struct {
  int ndims;
  int first_axis; /* the dimension that axis 0 is */
  int components; /* the dimension that holds them; -1 if none does */
} dimensions;

static lat_status assign(const lat_domain *domain, const lat_field_desc *desc,
                         const CFI_cdesc_t *array, dimensions *d) {
  *d = (dimensions){lat_grid_ndims(lat_domain_grid(domain)), 0, -1};
  if (array->rank == d->ndims + 1) {
    d->first_axis = !desc->planar;
    d->components = desc->planar ? d->ndims : 0;
  } else if (array->rank != d->ndims || desc->components > 1) {
    return lat_fortran_refuse("array has %d dimensions, but the field has %d axes%s", array->rank,
                              d->ndims, desc->components > 1 ? " and components" : "");
  }
  if (desc->type && desc->type != lat_fortran_type(array))
    return lat_fortran_refuse("array has lat_type %d, but the field has %d",
                              (int)lat_fortran_type(array), (int)desc->type);
  return LAT_OK;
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

static lat_status describe(const lat_domain *domain, const CFI_cdesc_t *array,
                           lat_field_desc *desc) {
  if (!array->base_addr) return lat_fortran_refuse("array is not allocated");
  dimensions d;
  lat_status status = assign(domain, desc, array, &d);
  if (status != LAT_OK) return status;
  desc->type = lat_fortran_type(array);
  desc->data = array->base_addr;

  for (int i = 0; i < array->rank; i++) {
    int64_t extent = array->dim[i].extent > 0 ? array->dim[i].extent : 0;
    int64_t stride = array->dim[i].sm / (CFI_index_t)array->elem_len;
    if (array->dim[i].sm % (CFI_index_t)array->elem_len)
      return lat_fortran_refuse("dimension %d of array steps by no whole number of elements",
                                i + 1);
    if (i == d.components) {
      if (!extent || extent > INT_MAX || (desc->components && desc->components != extent))
        return lat_fortran_refuse("dimension %d of array has %" PRId64
                                  " entries, but components is %d",
                                  i + 1, extent, desc->components);
      desc->components = (int)extent;
      desc->component_stride = extent > 1 ? stride : 1;
      continue;
    }
    int axis = i - d.first_axis;
    int64_t needed = count_entries(domain, desc, axis).all;
    if (extent != needed)
      return lat_fortran_refuse("dimension %d of array has %" PRId64 " entries, but the sites and "
                                "ghosts of axis %d are %" PRId64,
                                i + 1, extent, axis, needed);
    desc->stride[axis] = stride;
  }
  return LAT_OK;
}

/* Collective: all ranks get the refusal of the lowest one that has any. */
static lat_status agree(lat_grid *grid, lat_status status) {
  int culprit = status == LAT_OK ? INT_MAX : lat_grid_rank(grid);
  char message[256];
  snprintf(message, sizeof message, "%s", lat_last_error());
  status = lat_reduce_one(grid, &culprit, LAT_MIN);
  if (status != LAT_OK || culprit == INT_MAX) return status;
  status = lat_broadcast(grid, message, sizeof message, culprit);
  return status == LAT_OK ? lat_fortran_refuse("rank %d: %s", culprit, message) : status;
}

lat_status lat_fortran_field_wrap(lat_domain *domain, const lat_field_desc *desc,
                                  const CFI_cdesc_t *array, lat_field **field) {
  *field = NULL;
  if (!domain) return lat_fortran_refuse("domain is null");
  lat_field_desc whole = *desc;
  lat_status status = agree(lat_domain_grid(domain), describe(domain, array, &whole));
  return status == LAT_OK ? lat_field_create(domain, &whole, field) : status;
}

lat_status lat_fortran_field_array(const lat_field *field, CFI_cdesc_t *array,
                                   const CFI_cdesc_t *first) {
  if (!field) return lat_fortran_refuse("field is null");
  const lat_domain *domain = lat_field_domain(field);
  const lat_field_desc desc = lat_field_describe(field);
  dimensions d;
  lat_status status = assign(domain, &desc, array, &d);
  if (status != LAT_OK) return status;
  if (first && first->dim[0].extent != d.ndims)
    return lat_fortran_refuse("first has %td entries, but the field has %d axes",
                              first->dim[0].extent, d.ndims);

  CFI_index_t lower[CFI_MAX_RANK], extents[CFI_MAX_RANK], strides[CFI_MAX_RANK];
  for (int i = 0; i < array->rank; i++) {
    lower[i] = 1, extents[i] = desc.components, strides[i] = desc.component_stride;
    if (i == d.components) continue;
    int axis = i - d.first_axis;
    entries stored = count_entries(domain, &desc, axis);
    if (first) lower[i] = *(const int *)CFI_address(first, &(CFI_index_t){axis});
    lower[i] -= stored.below_origin, extents[i] = stored.all, strides[i] = desc.stride[axis];
  }

  CFI_CDESC_T(CFI_MAX_RANK) storage;
  CFI_cdesc_t *view = (CFI_cdesc_t *)&storage;
  int code = CFI_establish(view, desc.data, CFI_attribute_other, array->type, array->elem_len,
                           array->rank, extents);
  for (int i = 0; i < array->rank; i++) view->dim[i].sm = strides[i] * (CFI_index_t)array->elem_len;
  if (code == CFI_SUCCESS) code = CFI_setpointer(array, view, lower);
  return code == CFI_SUCCESS ? LAT_OK : lat_fortran_refuse("Fortran refuses the array: %d", code);
}
