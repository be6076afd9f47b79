#include "lattice/observe/call.h"
#include "stencil/objects/objects.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct lat_halo {
  lat_plan plan;
  lat_overlap *overlaps;
  lat_field **bound; /* the fields of the round in flight */
  lat_field *fields[];
};

/* What is needed only while the halo is made. */
typedef struct {
  lat_part *parts;
  lat_array *arrays;
  lat_moves moves;
  lat_echoes echoes;
} draft;

/* The grid to fail on together, if the description leads to one at all. */
static lat_grid *grid_of(const lat_halo_desc *desc) {
  if (!desc || !desc->fields) return NULL;
  for (int i = 0; i < desc->field_count; i++)
    if (desc->fields[i]) return desc->fields[i]->domain->grid;
  return NULL;
}

static lat_status describe_field(const lat_halo_desc *desc, int i, lat_halo *halo, draft *d) {
  const lat_field *field = halo->fields[i] = desc->fields[i];
  LAT_REQUIRE(field, "it is NULL");
  LAT_REQUIRE(field->domain->grid == grid_of(desc), "it is on another grid than the first");
  if (desc->parts) d->parts[i] = desc->parts[i];
  LAT_TRY(lat_part_resolve(field, &d->parts[i]));
  d->arrays[i] = field->array;
  halo->overlaps[i] = lat_find_overlap(&field->sites, &d->parts[i]);
  /* The checking mode watches messages, and echoes would go unseen. */
  lat_echoes *echoes = grid_of(desc)->observer.checking ? NULL : &d->echoes;
  return lat_add_halo(&d->moves, echoes, &field->sites, i, desc->shape, &d->parts[i]);
}

static lat_status start(const lat_halo_desc *desc, lat_halo **made, draft *d) {
  LAT_REQUIRE((unsigned)desc->shape <= LAT_STAR, "shape is %d, which is no lat_shape",
              (int)desc->shape);
  LAT_TRY(lat_check_threads(desc->threads));
  size_t count = (size_t)desc->field_count;
  *made = calloc(1, sizeof **made + 2 * count * sizeof(lat_field *));
  if (!*made) return LAT_OUT_OF_MEMORY("a halo");
  (*made)->bound = (*made)->fields + count;
  (*made)->overlaps = calloc(count, sizeof(lat_overlap));
  d->parts = calloc(count, sizeof *d->parts);
  d->arrays = calloc(count, sizeof *d->arrays);
  if (!(*made)->overlaps || !d->parts || !d->arrays) return LAT_OUT_OF_MEMORY("a halo");
  for (int i = 0; i < desc->field_count; i++) {
    lat_status status = describe_field(desc, i, *made, d);
    if (status != LAT_OK) return LAT_FAIL(status, "fields[%d]: %s", i, lat_last_error());
  }
  return LAT_OK;
}

static lat_status compare(const lat_halo_desc *desc, const draft *d) {
  MPI_Comm comm = lat_control(grid_of(desc));
  LAT_TRY(lat_same_value(comm, "field_count", desc->field_count));
  LAT_TRY(lat_same_value(comm, "shape", desc->shape));
  for (int i = 0; i < desc->field_count; i++) {
    char text[32];
    snprintf(text, sizeof text, "fields[%d]", i);
    LAT_TRY(lat_same_object(grid_of(desc), text, desc->fields[i]->serial));
    snprintf(text, sizeof text, "parts[%d].", i);
    LAT_TRY(lat_part_compare(comm, text, &desc->fields[i]->sites, &d->parts[i]));
  }
  return LAT_OK;
}

static void count_uses(lat_field *const *fields, int count, int change) {
  for (int i = 0; i < count; i++) fields[i]->plans += change;
}

lat_status lat_halo_create(const lat_halo_desc *desc, lat_halo **halo) {
  if (halo) *halo = NULL;
  lat_grid *grid = grid_of(desc);
  LAT_REQUIRE(grid, "desc gives no fields: set fields, and field_count to at least 1");
  lat_halo *made = NULL;
  draft d = {0};
  lat_status status = lat_grid_agree(grid, halo ? start(desc, &made, &d)
                                                : LAT_FAIL(LAT_ERR_ARGUMENT, "halo is NULL"));
  if (status == LAT_OK) status = compare(desc, &d);
  if (status == LAT_OK)
    status = lat_plan_make(&(lat_plan_desc){grid, desc->field_count, d.arrays, d.arrays, &d.moves,
                                            .echoes = &d.echoes, .reversible = true,
                                            .threads = desc->threads, .kind = "halo",
                                            .name = desc->name},
                           &made->plan);
  free(d.parts);
  free(d.arrays);
  free(d.moves.items);
  lat_echoes_release(&d.echoes);
  if (status != LAT_OK) {
    if (made) free(made->overlaps);
    free(made);
    return status;
  }
  count_uses(made->fields, desc->field_count, 1);
  *halo = made;
  return LAT_OK;
}

lat_status lat_halo_destroy(lat_halo **halo) {
  if (!halo || !*halo) return LAT_OK;
  LAT_TRY(lat_plan_destroy(&(*halo)->plan));
  count_uses((*halo)->fields, (*halo)->plan.field_count, -1);
  free((*halo)->overlaps);
  free(*halo);
  *halo = NULL;
  return LAT_OK;
}

static lat_status check_idle(const lat_halo *halo) {
  LAT_REQUIRE_SET(halo);
  return lat_plan_check_idle(&halo->plan);
}

static void bind(lat_halo *halo, lat_field *const *fields) {
  bool own = true;
  for (int i = 0; i < halo->plan.field_count; i++) {
    lat_plan_bind(&halo->plan, i, &fields[i]->array, &fields[i]->array);
    own &= fields[i] == halo->fields[i];
  }
  lat_plan_rebound(&halo->plan, own);
}

static lat_status begin_on_own_fields(lat_halo *halo, lat_direction direction, lat_op op,
                                      bool waits) {
  if (!halo->plan.own_arrays) bind(halo, halo->fields);
  return lat_plan_begin(&halo->plan, direction, op, waits);
}

lat_status lat_halo_begin(lat_halo *halo) {
  LAT_CALL_ON(halo, halo->plan.grid);
  LAT_TRY(check_idle(halo));
  return begin_on_own_fields(halo, LAT_FORWARD, LAT_SUM, false);
}

/* The member in which two fields differ, `data` apart, or NULL. */
static const char *difference(const lat_field *field, const lat_field *planned) {
  const lat_field_desc *a = &field->desc, *b = &planned->desc;
#define COMPARE(member)                                                                            \
  if (memcmp(&a->member, &b->member, sizeof a->member) != 0) return #member
  if (field->domain != planned->domain) return "domain";
  COMPARE(type);
  COMPARE(components);
  COMPARE(planar);
  COMPARE(ghost_low);
  COMPARE(ghost_high);
  COMPARE(staggered);
  COMPARE(parity);
  if (!lat_local_cells(&field->sites)) return NULL;
  COMPARE(stride);
  COMPARE(component_stride);
#undef COMPARE
  return NULL;
}

static void return_fields(lat_plan *plan) {
  count_uses(((lat_halo *)plan)->bound, plan->field_count, -1);
  plan->completed = NULL;
}

lat_status lat_halo_begin_with(lat_halo *halo, lat_field *const *fields) {
  LAT_CALL_ON(halo, halo->plan.grid);
  LAT_TRY(check_idle(halo));
  LAT_REQUIRE_SET(fields);
  int count = halo->plan.field_count;
  for (int i = 0; i < count; i++) {
    LAT_REQUIRE(fields[i], "fields[%d] is NULL", i);
    const char *member =
        fields[i] == halo->fields[i] ? NULL : difference(fields[i], halo->fields[i]);
    LAT_REQUIRE(!member, "fields[%d] differs in its %s from the field that the halo was made for",
                i, member);
  }
  bind(halo, fields);
  if (!halo->plan.own_arrays) {
    memcpy(halo->bound, fields, (size_t)count * sizeof(lat_field *));
    count_uses(fields, count, 1);
    halo->plan.completed = return_fields;
  }
  return lat_plan_begin(&halo->plan, LAT_FORWARD, LAT_SUM, false);
}

lat_status lat_halo_reverse_begin(lat_halo *halo, lat_op op) {
  LAT_CALL_ON(halo, halo->plan.grid);
  LAT_TRY(check_idle(halo));
  const lat_combiner *combiner = NULL;
  LAT_REQUIRE(op != LAT_LOGICAL_AND && op != LAT_LOGICAL_OR,
              "op is a logical one, which a halo does not take");
  for (int i = 0; i < halo->plan.field_count; i++)
    LAT_TRY(lat_find_combiner(halo->fields[i]->desc.type, op, &combiner));
  return begin_on_own_fields(halo, LAT_REVERSE, op, false);
}

lat_status lat_halo_test(lat_halo *halo, bool *done) {
  LAT_CALL_ON(halo, halo->plan.grid);
  LAT_REQUIRE(halo && done, "halo or done is NULL");
  return lat_plan_test(&halo->plan, done);
}

lat_status lat_halo_complete(lat_halo *halo) {
  LAT_CALL_ON(halo, halo->plan.grid);
  LAT_REQUIRE_SET(halo);
  return lat_plan_complete(&halo->plan);
}

lat_status lat_halo_request(lat_halo *halo, lat_request **request) {
  LAT_REQUIRE_SET(halo);
  return lat_plan_request(&halo->plan, request);
}

lat_status lat_halo_exchange(lat_halo *halo) {
  LAT_CALL_ON(halo, halo->plan.grid);
  LAT_TRY(check_idle(halo));
  LAT_TRY(begin_on_own_fields(halo, LAT_FORWARD, LAT_SUM, true));
  return lat_halo_complete(halo);
}

lat_status lat_halo_reverse(lat_halo *halo, lat_op op) {
  LAT_CALL_ON(halo, halo->plan.grid);
  LAT_TRY(lat_halo_reverse_begin(halo, op));
  return lat_halo_complete(halo);
}

lat_status lat_halo_overlap(const lat_halo *halo, int field, lat_overlap *overlap) {
  LAT_REQUIRE(halo && overlap, "halo or overlap is NULL");
  LAT_REQUIRE(field >= 0 && field < halo->plan.field_count, "field is %d, but the halo has %d",
              field, halo->plan.field_count);
  *overlap = halo->overlaps[field];
  return LAT_OK;
}

lat_field *lat_halo_field(const lat_halo *halo, int index) {
  return index >= 0 && index < halo->plan.field_count ? halo->fields[index] : NULL;
}

const lat_peer_stats *lat_halo_stats(const lat_halo *halo, int *count) {
  return lat_links_stats(halo->plan.links, count);
}
