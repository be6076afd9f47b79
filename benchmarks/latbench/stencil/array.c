#include "stencil/array.h"

#include <inttypes.h>

static void release_domain(void *object) {
  lat_domain *domain = object;
  cli_check(lat_domain_destroy(&domain));
}

lat_domain *make_domain(workload *work, lat_grid *grid, const lat_domain_desc *desc) {
  lat_domain *domain = NULL;
  cli_check(lat_domain_create(grid, desc, &domain));
  workload_defer(work, release_domain, domain);
  return domain;
}

array malloc_array(workload *work, const lat_domain *domain, const lat_field_desc *desc) {
  array block = {.ndims = lat_grid_ndims(lat_domain_grid(domain)),
                 .components = desc->components,
                 .planar = desc->planar,
                 .half_stored = desc->parity != LAT_BOTH_PARITIES};
  int64_t elements = block.planar ? 1 : block.components, below_origin = 0;
  for (int a = 0; a < block.ndims; a++) {
    block.start[a] = lat_domain_start(domain, a);
    block.count[a] = lat_domain_count(domain, a);
    block.extent[a] = lat_domain_extent(domain, a);
    int64_t low = desc->ghost_low[a];
    int64_t rest = block.count[a] + desc->staggered[a] + desc->ghost_high[a];
    block.stored.start[a] = -low;
    block.stored.count[a] = low + rest;
    if (a == 0 && block.half_stored) {
      low = (low + 1) / 2;
      rest = (rest + 1) / 2;
    }
    block.stride[a] = elements;
    below_origin += low * elements;
    elements *= low + rest;
  }
  block.component_stride = block.planar ? elements : 1;
  if (block.planar) elements *= block.components;
  block.data = workload_malloc(work, (size_t)elements * sizeof(double));
  block.origin = block.data + below_origin;
  return block;
}

static void release_field(void *object) {
  lat_field *field = object;
  cli_check(lat_field_destroy(&field));
}

lat_field *make_field(workload *work, lat_domain *domain, const lat_field_desc *desc, array *view,
                      bool on_view) {
  lat_field_desc placed = *desc;
  placed.data = on_view && !desc->layout_only ? view->data : NULL;
  lat_field *field = NULL;
  cli_check(lat_field_create(domain, &placed, &field));
  workload_defer(work, release_field, field);
  if (on_view) return field;
  view->data = NULL;
  view->origin = lat_field_origin(field);
  view->component_stride = lat_field_component_stride(field);
  for (int a = 0; a < view->ndims; a++) view->stride[a] = lat_field_stride(field, a);
  return field;
}

lat_box array_owned(const array *block) {
  lat_box owned = {0};
  for (int a = 0; a < block->ndims; a++) owned.count[a] = block->count[a];
  return owned;
}

region array_region(const array *block, const lat_box *box, int site_step,
                    component_range components) {
  const int64_t bytes = sizeof(double);
  double *first = array_site(block, box->start) + components.first * block->component_stride;
  region out = {.base = (char *)first, .axes = block->ndims + 1};
  int component_axis = block->planar ? block->ndims : 0;
  out.count[component_axis] = components.count;
  out.step[component_axis] = components.step * block->component_stride * bytes;
  for (int a = 0; a < block->ndims; a++) {
    int axis = block->planar ? a : a + 1;
    out.count[axis] = box->count[a];
    out.step[axis] = (a == 0 && block->half_stored ? 1 : site_step) * block->stride[a] * bytes;
  }
  return out;
}

int64_t array_global_index(const array *block, const int64_t x[]) {
  int64_t index = 0;
  for (int a = block->ndims - 1; a >= 0; a--) {
    int64_t global = block->start[a] + x[a], extent = block->extent[a];
    while (global < 0) global += extent;
    while (global >= extent) global -= extent;
    index = index * extent + global;
  }
  return index * block->components;
}

void append_shape(char *text, const int64_t sizes[], int ndims, bool short_form) {
  for (int a = 1; a < ndims; a++) short_form &= sizes[a] == sizes[0];
  if (short_form && ndims > 1) {
    append(text, "%" PRId64 "^%d", sizes[0], ndims);
    return;
  }
  for (int a = 0; a < ndims; a++) append(text, "%s%" PRId64, a ? "x" : "", sizes[a]);
}
