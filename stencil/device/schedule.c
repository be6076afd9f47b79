#include "stencil/device/schedule.h"

#include "lattice/core/list.h"

#include <complex.h>

static void add_loop(struct lat_device_copy *copy, int64_t count, int64_t to, int64_t from) {
  if (count == 1) return;
  copy->loops[copy->depth].count = count;
  copy->loops[copy->depth].to = to;
  copy->loops[copy->depth++].from = from;
}

static struct lat_device_copy translate(const lat_copy *copy, lat_copy_role role, lat_place to,
                                        lat_place from) {
  bool fills = copy->action == LAT_ACTION_FILL, narrows = copy->action == LAT_ACTION_NARROW,
       widens = copy->action == LAT_ACTION_WIDEN;
  if (fills) from = to;
  struct lat_device_copy made = {
      .to_array = to.array + copy->to_base,
      .from_array = from.array + (fills ? copy->to_base : copy->from_base),
      .to_offset = (int64_t)to.offset + copy->to_offset,
      .from_offset = (int64_t)from.offset + copy->from_offset,
      .type = copy->type,
      .reads_floats = widens || (lat_holds_floats(copy->type) && !narrows),
      .rounds = copy->action == LAT_ACTION_ROUND,
      .has_rule = role == LAT_ARRIVALS && !fills && !lat_is_unchanged(copy->rule),
      .fills = fills,
      .combines = copy->action == LAT_ACTION_ACCUMULATE,
      .scale = {creal(copy->rule.scale), cimag(copy->rule.scale)},
      .offset = {creal(copy->rule.offset), cimag(copy->rule.offset)}};
  int64_t size = (int64_t)lat_type_size(copy->type);
  add_loop(&made, (int64_t)copy->run / size, size, narrows ? 2 * size : widens ? size / 2 : size);
  for (const lat_loop *loop = copy->loops; loop < copy->loops + copy->depth; loop++)
    add_loop(&made, loop->count, loop->to, loop->from);
  if (copy->to_twin) add_loop(&made, 2, copy->to_twin, copy->from_twin);
  return made;
}

lat_status lat_draft_add(lat_draft *draft, const lat_copies *copies, lat_copy_role role,
                         lat_place to, lat_place from) {
  for (size_t i = 0; i < copies->count; i++) {
    const lat_copy *copy = &copies->items[i];
    /* The host applies a rule after a change of precision. A device does both at once. */
    if (copy->action == LAT_ACTION_AFFINE && copy->from_base == LAT_IN_PLACE) continue;
    lat_draft_copy made = {translate(copy, role, to, from), copy->move, draft->count, draft->stage};
    LAT_TRY(LAT_APPEND(draft, &made));
  }
  return LAT_OK;
}

/* The sites that a reverse halo adds to are its moves' sources. This may err towards true. */
static bool share_a_site(const lat_move *a, const lat_move *b) {
  if (a->field != b->field) return false;
  for (int axis = 0; axis < LAT_MOVE_AXES; axis++) {
    int64_t a_step = a->from.step[axis], a_span = (a->count[axis] - 1) * a_step;
    int64_t b_step = b->from.step[axis], b_span = (b->count[axis] - 1) * b_step;
    int64_t distance = b->from.start[axis] - a->from.start[axis];
    if (distance + lat_min(b_span, 0) > lat_max(a_span, 0) ||
        distance + lat_max(b_span, 0) < lat_min(a_span, 0) ||
        (a_step % 2 == 0 && b_step % 2 == 0 && distance % 2))
      return false;
  }
  return true;
}

void lat_stage_sums(lat_draft *draft) {
  for (size_t i = 0; i < draft->count; i++) {
    lat_draft_copy *sum = &draft->items[i];
    sum->stage = 0;
    for (size_t j = i; j--;)
      if (draft->items[j].stage >= sum->stage && share_a_site(draft->items[j].move, sum->move))
        sum->stage = draft->items[j].stage + 1;
  }
}

static int by_stage(const void *left, const void *right) {
  const lat_draft_copy *a = left, *b = right;
  if (a->stage != b->stage) return a->stage < b->stage ? -1 : 1;
  return (a->order > b->order) - (a->order < b->order);
}

static lat_status cut_into_launches(const lat_draft *draft, struct lat_device_copy *copies,
                                    lat_schedule *schedule) {
  for (size_t i = 0; i < draft->count; i++) {
    if (!i || draft->items[i].stage != draft->items[i - 1].stage)
      LAT_TRY(LAT_APPEND(schedule, &(lat_launch){.copies = schedule->copies + i}));
    lat_launch *launch = &schedule->items[schedule->count - 1];
    copies[i] = draft->items[i].copy;
    copies[i].first = launch->elements;
    int64_t elements = 1;
    for (int loop = 0; loop < copies[i].depth; loop++) elements *= copies[i].loops[loop].count;
    launch->elements += elements;
    launch->copy_count++;
  }
  return LAT_OK;
}

lat_status lat_schedule_make(const lat_device *device, lat_draft *draft, lat_schedule *schedule) {
  if (!draft->count) return LAT_OK;
  qsort(draft->items, draft->count, sizeof *draft->items, by_stage);
  size_t bytes = draft->count * sizeof *schedule->copies;
  LAT_TRY(lat_device_alloc(device, bytes, "a plan", &schedule->copies));
  struct lat_device_copy *copies = malloc(bytes);
  lat_status status =
      copies ? cut_into_launches(draft, copies, schedule) : LAT_OUT_OF_MEMORY("a plan");
  if (status == LAT_OK) status = lat_copy_to_device(device, schedule->copies, copies, bytes);
  free(copies);
  return status;
}

void lat_schedule_release(const lat_device *device, lat_schedule *schedule) {
  lat_device_free(device, schedule->copies);
  free(schedule->items);
}

lat_status lat_schedule_run(const lat_device *device, const lat_schedule *schedule,
                            char *const *arrays, lat_op op) {
  for (size_t i = 0; i < schedule->count; i++) {
    lat_launch launch = schedule->items[i];
    launch.arrays = arrays;
    launch.op = op;
    LAT_TRY(device->desc.launch(device->desc.context, &launch));
  }
  return LAT_OK;
}
