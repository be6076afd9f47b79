#include "lattice/memory/memory.h"
#include "lattice/observe/call.h"
#include "stencil/device/device.h"
#include "stencil/objects/objects.h"

#include <inttypes.h>
#include <stdlib.h>

lat_status lat_check_parity(const lat_sites *sites, lat_parity parity) {
  LAT_REQUIRE((unsigned)parity <= LAT_ODD, "parity is %d, which is no lat_parity", (int)parity);
  for (int axis = 0; parity && axis < sites->ndims; axis++)
    LAT_REQUIRE(!sites->axes[axis].periodic || sites->axes[axis].extent % 2 == 0,
                "parity has no meaning across periodic axis %d, whose extent, %" PRId64 ", is odd",
                axis, sites->axes[axis].extent);
  return LAT_OK;
}

static bool is_aligned(lat_type type, const void *data) {
  return !((uintptr_t)data & (lat_element_bytes(type) / (lat_is_complex(type) ? 2 : 1) - 1));
}

static lat_status check(const lat_domain *domain, const lat_field_desc *desc) {
  LAT_REQUIRE_SET(desc);
  LAT_TRY(lat_check_type(desc->type));
  LAT_REQUIRE(desc->type != LAT_LONG_DOUBLE, "type is LAT_LONG_DOUBLE, which fields cannot hold");
  LAT_REQUIRE(desc->components >= 0, "components is %d, but must not be negative",
              desc->components);
  for (int axis = 0; axis < LAT_MAX_DIMS; axis++) {
    int low = desc->ghost_low[axis], high = desc->ghost_high[axis];
    LAT_REQUIRE(low >= 0, "ghost_low[%d] is %d, but must not be negative", axis, low);
    LAT_REQUIRE(high >= 0, "ghost_high[%d] is %d, but must not be negative", axis, high);
    LAT_REQUIRE(axis < domain->sites.ndims || !(low || high || desc->staggered[axis]),
                "ghost_low, ghost_high or staggered is set for axis %d, but the grid has %d axes",
                axis, domain->sites.ndims);
  }
  LAT_REQUIRE(!desc->layout_only || !desc->data, "layout_only is set, but so is data");
  LAT_REQUIRE(is_aligned(desc->type, desc->data), "data is not aligned for its type");
  return lat_check_parity(&domain->sites, desc->parity);
}

static bool needs_storage(const lat_field_desc *desc) { return !desc->data && !desc->layout_only; }

static lat_status start(lat_domain *domain, const lat_field_desc *desc, lat_field **field,
                        lat_field **made) {
  LAT_REQUIRE_SET(field);
  LAT_TRY(check(domain, desc));
  lat_field *new = *made = malloc(sizeof *new);
  if (!new) return LAT_OUT_OF_MEMORY("a field");
  *new = (lat_field){.domain = domain, .desc = *desc, .sites = domain->sites};
  new->sites.components = new->desc.components = desc->components ? desc->components : 1;
  new->sites.stored = desc->parity;
  for (int axis = 0; axis < LAT_MAX_DIMS; axis++)
    new->sites.axes[axis].staggered = desc->staggered[axis];
  LAT_TRY(lat_field_lay_out(new));
  if (!desc->device || !needs_storage(desc)) return LAT_OK;
  LAT_TRY(lat_device_alloc_zeroed(desc->device, new->bytes, "a field", &new->device_storage));
  new->desc.data = new->device_storage - new->lowest;
  return LAT_OK;
}

static void list_arguments(const lat_domain *domain, const lat_field_desc *desc,
                           lat_arguments *arguments) {
  lat_add_argument(arguments, "domain (numbered as made)", -1, domain->serial);
  lat_add_argument(arguments, "type", -1, desc->type);
  lat_add_argument(arguments, "components", -1, desc->components);
  lat_add_argument(arguments, "planar", -1, desc->planar);
  lat_add_argument(arguments, "parity", -1, desc->parity);
  lat_add_argument(arguments, "layout_only", -1, desc->layout_only);
  for (int axis = 0; axis < domain->sites.ndims; axis++) {
    lat_add_argument(arguments, "ghost_low", axis, desc->ghost_low[axis]);
    lat_add_argument(arguments, "ghost_high", axis, desc->ghost_high[axis]);
    lat_add_argument(arguments, "staggered", axis, desc->staggered[axis]);
  }
}

const char *lat_data_fault(const lat_field *field, const void *data) {
  if (!data) return field->bytes && lat_local_cells(&field->sites) ? "is NULL" : NULL;
  return is_aligned(field->desc.type, data) ? NULL : "is not aligned for its type";
}

lat_array lat_field_array(const lat_field *field, const void *data, const lat_grid *grid) {
  lat_array array = {.strides = field->array.strides, .device = field->desc.device};
  if (!data) return array;
  lat_ref shared =
      array.device ? 0 : lat_duplex_ref(grid, (const char *)data + field->lowest, field->bytes);
  array.origin = (char *)data + field->origin;
  array.shared_origin = shared ? shared + (lat_ref)(field->origin - field->lowest) : 0;
  return array;
}

/* Where in its cache line the library puts the origin: at the start, for kernels that sweep in
 * vectors. But if rows are whole lines and are cut between ranks, that would split the seam between
 * every two rows, which a halo reads and writes, over two lines where one holds it. */
static size_t origin_in_line(const lat_field *field) {
  const int64_t *stride = field->array.strides.stride, line = LAT_LINE;
  int64_t low = field->desc.ghost_low[0] * stride[0], high = field->desc.ghost_high[0] * stride[0];
  int64_t before = (2 * low + high + 15) / 16 * 16;
  bool splits_seams = field->sites.axes[0].ranks > 1 && stride[0] > 0 && stride[1] % line == 0;
  return splits_seams && before + high <= line ? (size_t)before : 0;
}

/* If any rank needs storage, every rank takes part in the allocation. */
static lat_status find_memory(lat_field *field, bool allocates) {
  lat_grid *grid = field->domain->grid;
  bool owns = needs_storage(&field->desc);
  size_t lead = (origin_in_line(field) - (size_t)(field->origin - field->lowest)) % LAT_LINE;
  size_t bytes = owns ? lead + field->bytes : 0;
  if (allocates) LAT_TRY(lat_storage_alloc(grid, bytes + lat_stagger_room(bytes), &field->storage));
  if (owns) field->desc.data = lat_stagger(grid, field->storage, bytes) + lead - field->lowest;
  owns |= field->device_storage != NULL;

  field->array = lat_field_array(field, field->desc.data, grid);
  char *lowest = field->desc.data ? (char *)field->desc.data + field->lowest : NULL;
  field->viewed = lat_view_begin(lowest, owns || !lowest ? 0 : field->bytes);
  lat_viewable_list(&field->owned, lowest, owns ? field->bytes : 0);
  return LAT_OK;
}

lat_status lat_field_create(lat_domain *domain, const lat_field_desc *desc, lat_field **field) {
  if (field) *field = NULL;
  LAT_REQUIRE_SET(domain);
  LAT_CALL(domain->grid);
  lat_field *made = NULL;
  lat_status status = start(domain, desc, field, &made);
  const lat_field_desc *resolved = status == LAT_OK ? &made->desc : &(lat_field_desc){0};
  lat_arguments arguments = {0};
  list_arguments(domain, resolved, &arguments);
  arguments.polled = needs_storage(resolved);
  status = lat_grid_agree(domain->grid, status, &arguments);
  if (status == LAT_OK) status = find_memory(made, arguments.most);
  if (status != LAT_OK) {
    if (made) lat_device_free(made->desc.device, made->device_storage);
    free(made);
    return status;
  }
  if (made->desc.device) made->desc.device->fields++;
  made->serial = ++domain->grid->objects_made;
  domain->children++;
  *field = made;
  return LAT_OK;
}

static lat_status check_unused(const lat_field *field) {
  if (field->plans)
    return LAT_FAIL(LAT_ERR_STATE, "the field is still used by %d halos or transfers",
                    field->plans);
  return lat_viewable_check_unused(&field->owned, field->domain->grid, "the field's array");
}

lat_status lat_field_destroy(lat_field **field) {
  if (!field || !*field) return LAT_OK;
  lat_grid *grid = (*field)->domain->grid;
  LAT_TRY(lat_grid_agree(grid, check_unused(*field), LAT_OBJECT("field", (*field)->serial)));
  lat_view_end((*field)->viewed);
  lat_viewable_delist(&(*field)->owned);
  if ((*field)->storage) lat_storage_free(grid, (*field)->storage);
  lat_device_free((*field)->desc.device, (*field)->device_storage);
  if ((*field)->desc.device) (*field)->desc.device->fields--;
  (*field)->domain->children--;
  free(*field);
  *field = NULL;
  return LAT_OK;
}

static bool is_axis(int axis) { return axis >= 0 && axis < LAT_MAX_DIMS; }

void *lat_field_origin(const lat_field *field) { return field->array.origin; }
int64_t lat_field_component_stride(const lat_field *field) { return field->desc.component_stride; }
lat_domain *lat_field_domain(const lat_field *field) { return field->domain; }
lat_field_desc lat_field_describe(const lat_field *field) { return field->desc; }

int64_t lat_field_stride(const lat_field *field, int axis) {
  return is_axis(axis) ? field->desc.stride[axis] : 0;
}

int64_t lat_field_count(const lat_field *field, int axis) {
  return is_axis(axis) ? lat_axis_owned(&field->sites.axes[axis], field->sites.axes[axis].coord)
                       : 1;
}

int64_t lat_field_extent(const lat_field *field, int axis) {
  return is_axis(axis) ? lat_axis_points(&field->sites.axes[axis]) : 1;
}
