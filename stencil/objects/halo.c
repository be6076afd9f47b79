/* Making, shearing and destroying halos. */
#include "stencil/objects/halo.h"

#include "lattice/observe/call.h"
#include "stencil/geometry/edges.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* A sheared box comes back to the same shifts. Plans are worth keeping, since making one
 * takes much longer than running it. */
#define MOST_KEPT_BYTES ((int64_t)8 << 20)
#define BYTES_BESIDE_MESSAGES ((size_t)32 << 10)

/* The grid to fail on together, if the description leads to one at all. */
static lat_grid *grid_of(const lat_halo_desc *desc) {
  if (!desc || !desc->fields) return NULL;
  for (int i = 0; i < desc->field_count; i++)
    if (desc->fields[i]) return desc->fields[i]->domain->grid;
  return NULL;
}

static lat_status blame_field(lat_status status, int i) {
  return status == LAT_OK ? LAT_OK : LAT_FAIL(status, "fields[%d]: %s", i, lat_last_error());
}

static lat_status take_field(const lat_halo_desc *desc, int i, lat_halo *halo) {
  const lat_field *field = halo->fields[i] = desc->fields[i];
  LAT_REQUIRE(field, "it is NULL");
  LAT_REQUIRE(field->domain->grid == halo->grid, "it is on another grid than the first");
  LAT_REQUIRE(field->desc.device == halo->fields[0]->desc.device,
              "its device is not that of the first field: give each device, and the host, a halo "
              "of its own");
  halo->has_arrays &= !field->desc.layout_only;
  lat_part part = desc->parts ? desc->parts[i] : (lat_part){0};
  LAT_TRY(lat_part_resolve(field, &part));
  halo->parts[i] = part;
  return lat_part_own_lists(&field->sites, &halo->parts[i]);
}

static lat_status start(const lat_halo_desc *desc, lat_halo **made) {
  LAT_REQUIRE((unsigned)desc->shape <= LAT_STAR, "shape is %d, which is no lat_shape",
              (int)desc->shape);
  LAT_TRY(lat_check_threads(desc->threads));
  size_t count = (size_t)desc->field_count;
  lat_halo *halo = *made = calloc(1, sizeof *halo + 2 * count * sizeof(lat_field *));
  if (!halo) return LAT_OUT_OF_MEMORY("a halo");
  *halo = (lat_halo){grid_of(desc),
                     .field_count = desc->field_count,
                     .threads = desc->threads,
                     .shape = desc->shape,
                     .name = desc->name ? strdup(desc->name) : NULL,
                     .parts = calloc(count, sizeof(lat_part)),
                     .has_arrays = true,
                     .bound = halo->fields + count};
  if (!halo->parts || (desc->name && !halo->name)) return LAT_OUT_OF_MEMORY("a halo");
  for (int i = 0; i < desc->field_count; i++) LAT_TRY(blame_field(take_field(desc, i, halo), i));
  return LAT_OK;
}

static int64_t digest_fields(const lat_halo *halo) {
  int64_t digest = 0;
  lat_arguments arguments;
  for (int i = 0; i < halo->field_count; i++) {
    arguments.count = 0;
    lat_add_argument(&arguments, "the field", -1, halo->fields[i]->serial);
    lat_part_arguments(&halo->fields[i]->sites, &halo->parts[i], &arguments);
    for (int a = 0; a < arguments.count; a++)
      digest = lat_digest(digest, &arguments.items[a].value, sizeof(int64_t));
  }
  return digest;
}

static lat_status name_difference(const lat_halo *halo) {
  for (int i = 0; i < halo->field_count; i++) {
    lat_arguments arguments = {0};
    snprintf(arguments.prefix, sizeof arguments.prefix, "fields[%d]", i);
    LAT_TRY(
        lat_grid_agree(halo->grid, LAT_OK, LAT_OBJECT(arguments.prefix, halo->fields[i]->serial)));
    snprintf(arguments.prefix, sizeof arguments.prefix, "parts[%d].", i);
    lat_part_arguments(&halo->fields[i]->sites, &halo->parts[i], &arguments);
    LAT_TRY(lat_agree(lat_control(halo->grid), LAT_OK, &arguments));
  }
  return LAT_OK;
}

/* One reduction, however many fields there are. */
static lat_status agree(const lat_halo_desc *desc, const lat_halo *halo, lat_status status) {
  lat_arguments arguments = {0};
  lat_add_argument(&arguments, "field_count", -1, desc->field_count);
  lat_add_argument(&arguments, "shape", -1, desc->shape);
  arguments.polled = status == LAT_OK ? digest_fields(halo) : 0;
  LAT_TRY(lat_grid_agree(grid_of(desc), status, &arguments));
  return arguments.least == arguments.most ? LAT_OK : name_difference(halo);
}

/* What is needed only while a plan is made. */
typedef struct {
  lat_array *arrays;
  lat_moves moves;
  lat_periodic_copies periodic_copies;
} blueprint;

static lat_status add_moves(const lat_halo *halo, int i, const lat_part *part, blueprint *d) {
  d->arrays[i] = halo->fields[i]->array;
  /* The checking mode watches messages, and periodic copies would go unseen. On a device
   * they would cost a launch for each axis. */
  lat_periodic_copies *periodic_copies =
      halo->grid->observer.checking || d->arrays[i].device ? NULL : &d->periodic_copies;
  size_t first = d->moves.count;
  LAT_TRY(lat_add_halo(&d->moves, periodic_copies, &halo->fields[i]->sites, i, halo->shape, part));
  for (size_t m = first; m < d->moves.count; m++)
    LAT_TRY(lat_check_added(halo->fields[i], &d->moves.items[m]));
  return LAT_OK;
}

static lat_status add_sheared_moves(const lat_halo *halo, int i, lat_shear shear, blueprint *d) {
  if (shear.axis < 0) return add_moves(halo, i, &halo->parts[i], d);
  lat_part part = halo->parts[i];
  lat_status status = lat_part_own_lists(&halo->fields[i]->sites, &part);
  if (status == LAT_OK)
    status = lat_part_shear(halo->fields[i], &part, shear.axis, shear.along, shear.shift);
  if (status == LAT_OK) status = add_moves(halo, i, &part, d);
  lat_part_release(&part);
  return status;
}

/* That would not be there without the plan. */
static size_t bytes_of(const lat_plan *plan) {
  size_t bytes = (size_t)plan->field_count * BYTES_BESIDE_MESSAGES;
  for (int i = 0; plan->links->plans == 1 && i < plan->links->count; i++)
    bytes += plan->links->ends[i].spec.send_bytes + plan->links->ends[i].spec.recv_bytes;
  return bytes;
}

/* Collective, and fails together. The new plan becomes the one in use. */
static lat_status add_plan(lat_halo *halo, lat_shear shear) {
  lat_halo_plan *made = malloc(sizeof *made);
  blueprint d = {.arrays = calloc((size_t)halo->field_count, sizeof(lat_array))};
  lat_status status = made && d.arrays ? LAT_OK : LAT_OUT_OF_MEMORY("a halo");
  for (int i = 0; i < halo->field_count && status == LAT_OK; i++)
    status = blame_field(add_sheared_moves(halo, i, shear, &d), i);
  lat_plan_desc desc = {halo->grid,
                        halo->field_count,
                        d.arrays,
                        d.arrays,
                        &d.moves,
                        .periodic_copies = &d.periodic_copies,
                        .is_halo = true,
                        .threads = halo->threads,
                        .kind = "halo",
                        .name = halo->name,
                        .sibling = halo->plans ? &halo->plans->plan : NULL};
  lat_plan stand_in; /* a rank without memory still fails with the others */
  status = lat_first_failure(lat_plan_make(&desc, status, made ? &made->plan : &stand_in), status);
  free(d.arrays);
  free(d.moves.items);
  lat_periodic_copies_release(&d.periodic_copies);
  if (status != LAT_OK) {
    free(made);
    return status;
  }
  made->halo = halo;
  made->shear = shear;
  made->next = halo->plans;
  halo->plans = made;
  halo->plan = &made->plan;
  halo->plan_bytes += bytes_of(halo->plan);
  return LAT_OK;
}

/* Collective. */
static void drop_plan(lat_halo *halo, lat_halo_plan **link) {
  lat_halo_plan *dropped = *link;
  *link = dropped->next;
  halo->plan_bytes -= bytes_of(&dropped->plan);
  lat_plan_release(&dropped->plan);
  free(dropped);
}

static void release(lat_halo *halo) {
  while (halo->plans) drop_plan(halo, &halo->plans);
  for (int i = 0; halo->parts && i < halo->field_count; i++) lat_part_release(&halo->parts[i]);
  free(halo->parts);
  free(halo->name);
  free(halo);
}

lat_status lat_halo_create(const lat_halo_desc *desc, lat_halo **halo) {
  if (halo) *halo = NULL;
  LAT_REQUIRE(grid_of(desc), "desc gives no fields: set fields, and field_count to at least 1");
  LAT_CALL(grid_of(desc));
  lat_halo *made = NULL;
  lat_status status = halo ? start(desc, &made) : LAT_FAIL(LAT_ERR_ARGUMENT, "halo is NULL");
  status = lat_first_failure(agree(desc, made, status), status);
  if (status == LAT_OK) status = add_plan(made, (lat_shear){.axis = -1});
  if (status != LAT_OK) {
    if (made) release(made);
    return status;
  }
  lat_count_uses(made->fields, desc->field_count, 1);
  *halo = made;
  return LAT_OK;
}

lat_status lat_halo_destroy(lat_halo **halo) {
  if (!halo || !*halo) return LAT_OK;
  LAT_TRY(lat_plan_agree_to_destroy((*halo)->plan));
  lat_count_uses((*halo)->fields, (*halo)->field_count, -1);
  release(*halo);
  *halo = NULL;
  return LAT_OK;
}

static lat_status check_shear(const lat_halo *halo, int axis, int along) {
  LAT_TRY(lat_plan_check_idle(halo->plan));
  LAT_TRY(lat_check_axis(halo->grid, axis));
  LAT_REQUIRE(along >= 0 && along < halo->grid->desc.ndims && along != axis,
              "along is %d, but must be another of the grid's axes", along);
  for (int i = 0; i < 2; i++)
    LAT_REQUIRE(halo->grid->desc.periodic[i ? along : axis], "axis %d is not periodic",
                i ? along : axis);
  return LAT_OK;
}

/* Shifts that are whole periods apart share a plan, unless those periods have rules of their own.
 */
static int64_t reduced_shift(const lat_halo *halo, int along, int64_t shift) {
  int64_t period = halo->fields[0]->sites.axes[along].extent;
  for (int i = 0; i < halo->field_count; i++)
    if (halo->fields[i]->sites.axes[along].extent != period ||
        lat_edge_is_set(&halo->parts[i].edge_low[along]) ||
        lat_edge_is_set(&halo->parts[i].edge_high[along]))
      return shift;
  return lat_wrap(shift, period);
}

lat_status lat_halo_shear(lat_halo *halo, int axis, int along, int64_t shift) {
  LAT_CALL_ON(halo, halo->grid);
  LAT_REQUIRE_SET(halo);
  lat_arguments arguments; /* clearing it all would show in the time */
  arguments.count = 0;
  arguments.prefix[0] = 0;
  lat_add_argument(&arguments, "halo (numbered as made)", -1, halo->plan->links->serial);
  lat_add_argument(&arguments, "axis", -1, axis);
  lat_add_argument(&arguments, "along", -1, along);
  lat_add_argument(&arguments, "shift", -1, shift);
  arguments.polled = (int64_t)halo->plan_bytes;
  LAT_TRY(lat_grid_agree(halo->grid, check_shear(halo, axis, along), &arguments));

  lat_shear shear = {axis, along, reduced_shift(halo, along, shift)};
  for (lat_halo_plan *known = halo->plans; known; known = known->next) {
    if (known->shear.axis != axis || known->shear.along != along ||
        known->shear.shift != shear.shift)
      continue;
    lat_plan_adopt_request(halo->plan = &known->plan);
    return LAT_OK;
  }
  const lat_halo_plan *newest = halo->plans;
  LAT_TRY(add_plan(halo, shear));
  /* Shifts come round in order, so the oldest plans are the next to be needed. */
  if (newest && arguments.most > MOST_KEPT_BYTES) drop_plan(halo, &halo->plans->next);
  return LAT_OK;
}

lat_status lat_halo_overlap(const lat_halo *halo, int field, lat_overlap *overlap) {
  LAT_REQUIRE(halo && overlap, "halo or overlap is NULL");
  LAT_REQUIRE(field >= 0 && field < halo->field_count, "field is %d, but the halo has %d", field,
              halo->field_count);
  *overlap = lat_find_overlap(&halo->fields[field]->sites, &halo->parts[field]);
  return LAT_OK;
}

lat_field *lat_halo_field(const lat_halo *halo, int index) {
  return index >= 0 && index < halo->field_count ? halo->fields[index] : NULL;
}

const char *lat_halo_name(const lat_halo *halo) { return halo->plan->links->statistics->name; }

const lat_peer_stats *lat_halo_stats(const lat_halo *halo, int *count) {
  return lat_links_stats(halo->plan->links, count);
}
