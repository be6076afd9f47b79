/* Running a halo: on its own fields, on others like them, or on bare arrays. */
#include "lattice/observe/call.h"
#include "stencil/objects/halo.h"

#include <string.h>

static lat_status check_idle(const lat_halo *halo) {
  LAT_REQUIRE_SET(halo);
  return lat_plan_check_idle(halo->plan);
}

static void bind_fields(lat_halo *halo, lat_field *const *fields) {
  bool own = true;
  for (int i = 0; i < halo->field_count; i++) {
    lat_plan_bind(halo->plan, i, &fields[i]->array, &fields[i]->array);
    own &= fields[i] == halo->fields[i];
  }
  lat_plan_rebound(halo->plan, own, false);
}

static lat_status bind_own_fields(lat_halo *halo) {
  LAT_TRY(check_idle(halo));
  if (!halo->has_arrays)
    return LAT_FAIL(LAT_ERR_ARGUMENT,
                    "the halo has a layout_only field: give it arrays, by a call that ends in _on");
  if (!halo->plan->own_arrays) bind_fields(halo, halo->fields);
  return LAT_OK;
}

static lat_status bind_arrays(lat_halo *halo, void *const data[]) {
  LAT_TRY(check_idle(halo));
  LAT_REQUIRE_SET(data);
  bool own = halo->has_arrays;
  for (int i = 0; i < halo->field_count; i++) {
    const char *fault = lat_data_fault(halo->fields[i], data[i]);
    LAT_REQUIRE(!fault, "data[%d] %s", i, fault);
    own &= data[i] == halo->fields[i]->desc.data;
  }
  for (int i = 0; i < halo->field_count; i++) {
    lat_array array = lat_field_array(halo->fields[i], data[i], halo->grid);
    lat_plan_bind(halo->plan, i, &array, &array);
  }
  lat_plan_rebound(halo->plan, own, false);
  return LAT_OK;
}

static lat_status begin(lat_halo *halo) {
  return lat_plan_begin(halo->plan, LAT_FORWARD, LAT_SUM, false);
}

static lat_status exchange(lat_halo *halo) {
  LAT_TRY(lat_plan_begin(halo->plan, LAT_FORWARD, LAT_SUM, true));
  return lat_plan_complete(halo->plan);
}

static lat_status begin_reverse(lat_halo *halo, lat_op op) {
  const lat_combiner *combiner = NULL;
  LAT_REQUIRE(op != LAT_LOGICAL_AND && op != LAT_LOGICAL_OR,
              "op is a logical one, which a halo does not take");
  for (int i = 0; i < halo->field_count; i++)
    LAT_TRY(lat_find_combiner(halo->fields[i]->desc.type, op, &combiner));
  return lat_plan_begin(halo->plan, LAT_REVERSE, op, false);
}

lat_status lat_halo_begin(lat_halo *halo) {
  LAT_CALL_ON(halo, halo->grid);
  LAT_TRY(bind_own_fields(halo));
  return begin(halo);
}

lat_status lat_halo_begin_on(lat_halo *halo, void *const data[]) {
  LAT_CALL_ON(halo, halo->grid);
  LAT_TRY(bind_arrays(halo, data));
  return begin(halo);
}

lat_status lat_halo_exchange(lat_halo *halo) {
  LAT_CALL_ON(halo, halo->grid);
  LAT_TRY(bind_own_fields(halo));
  return exchange(halo);
}

lat_status lat_halo_exchange_on(lat_halo *halo, void *const data[]) {
  LAT_CALL_ON(halo, halo->grid);
  LAT_TRY(bind_arrays(halo, data));
  return exchange(halo);
}

lat_status lat_halo_reverse_begin(lat_halo *halo, lat_op op) {
  LAT_CALL_ON(halo, halo->grid);
  LAT_TRY(bind_own_fields(halo));
  return begin_reverse(halo, op);
}

lat_status lat_halo_reverse_begin_on(lat_halo *halo, void *const data[], lat_op op) {
  LAT_CALL_ON(halo, halo->grid);
  LAT_TRY(bind_arrays(halo, data));
  return begin_reverse(halo, op);
}

lat_status lat_halo_reverse(lat_halo *halo, lat_op op) {
  LAT_CALL_ON(halo, halo->grid);
  LAT_TRY(bind_own_fields(halo));
  LAT_TRY(begin_reverse(halo, op));
  return lat_plan_complete(halo->plan);
}

lat_status lat_halo_reverse_on(lat_halo *halo, void *const data[], lat_op op) {
  LAT_CALL_ON(halo, halo->grid);
  LAT_TRY(bind_arrays(halo, data));
  LAT_TRY(begin_reverse(halo, op));
  return lat_plan_complete(halo->plan);
}

/* The member in which two fields differ, `data` apart, or NULL. */
static const char *difference(const lat_field *field, const lat_field *planned) {
  const lat_field_desc *a = &field->desc, *b = &planned->desc;
#define COMPARE(member)                                                                            \
  if (memcmp(&a->member, &b->member, sizeof a->member) != 0) return #member
  if (field->domain != planned->domain) return "domain";
  if (a->device != b->device) return "device";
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
  lat_count_uses(((lat_halo_plan *)plan)->halo->bound, plan->field_count, -1);
  plan->completed = NULL;
}

lat_status lat_halo_begin_with(lat_halo *halo, lat_field *const *fields) {
  LAT_CALL_ON(halo, halo->grid);
  LAT_TRY(check_idle(halo));
  LAT_REQUIRE_SET(fields);
  int count = halo->field_count;
  for (int i = 0; i < count; i++) {
    LAT_REQUIRE(fields[i], "fields[%d] is NULL", i);
    LAT_REQUIRE(!fields[i]->desc.layout_only, "fields[%d] is layout_only, and has no array", i);
    const char *member =
        fields[i] == halo->fields[i] ? NULL : difference(fields[i], halo->fields[i]);
    LAT_REQUIRE(!member, "fields[%d] differs in its %s from the field that the halo was made for",
                i, member);
  }
  bind_fields(halo, fields);
  LAT_TRY(begin(halo));
  if (!halo->plan->own_arrays) {
    memcpy(halo->bound, fields, (size_t)count * sizeof(lat_field *));
    lat_count_uses(fields, count, 1);
    halo->plan->completed = return_fields;
  }
  return LAT_OK;
}

lat_status lat_halo_test(lat_halo *halo, bool *done) {
  LAT_CALL_ON(halo, halo->grid);
  LAT_REQUIRE(halo && done, "halo or done is NULL");
  return lat_plan_test(halo->plan, done);
}

lat_status lat_halo_complete(lat_halo *halo) {
  LAT_CALL_ON(halo, halo->grid);
  LAT_REQUIRE_SET(halo);
  return lat_plan_complete(halo->plan);
}

lat_status lat_halo_request(lat_halo *halo, lat_request **request) {
  LAT_REQUIRE_SET(halo);
  return lat_plan_request(halo->plan, request);
}
