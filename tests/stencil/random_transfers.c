/* Seeded random transfers: shifts, regions, precisions, subsets of the ranks and bare arrays. */
#include "tests/stencil/cases.h"

#include <sched.h>
#include <stdlib.h>

/* Which site of the region this is along an axis, or -1. */
static int64_t index_in(const lat_region *region, int axis, int64_t global) {
  int64_t distance = global - region->start[axis], index = distance / region->step[axis];
  return distance % region->step[axis] == 0 && index >= 0 && index < region->count[axis] ? index
                                                                                         : -1;
}

/* The regions of `desc` have no defaults. */
static void check_transfer(const sample *to, const sample *from, const lat_transfer_desc *desc,
                           int old_stamp, int stamp) {
  download_sample(to);
  for (const element *e = to->elements; e < to->elements + to->element_count; e++) {
    int64_t source[LAT_MAX_DIMS] = {0}, sum = 0;
    bool moved = e->owned;
    for (int a = 0; a < to->ndims; a++) {
      int64_t n = from->extent[a], index = index_in(&desc->to_region, a, e->global[a]);
      int64_t unwrapped =
          desc->from_region.start[a] + index * desc->from_region.step[a] + desc->shift[a];
      sum += source[a] = (unwrapped % n + n) % n;
      moved &= index >= 0 && (from->periodic[a] || source[a] == unwrapped);
    }
    if (from->desc.parity) moved &= (sum % 2 == 0) == (from->desc.parity == LAT_EVEN);
    double complex expected = moved ? as_stored(to, site_value(from, source, e->component, stamp))
                              : e->owned ? site_value(to, e->global, e->component, old_stamp)
                                         : SENTINEL;
    CHECK(load(to, e) == expected, "%s: rank %d, site (%ld %ld %ld)", oracle_context, world_rank,
          e->x[0], e->x[1], e->x[2]);
  }
}

static int64_t points_of(const space *s, const lat_field_desc *desc, int axis) {
  return s->extent[axis] + (desc->staggered[axis] && !s->periodic[axis]);
}

static void place_region(int64_t points, int64_t count, int axis, lat_region *region) {
  int64_t longest = count == 1 ? 5 : (points - 1) / (count - 1),
          step = one_in(2) ? 1 : 1 + pick((int)longest);
  int64_t span = (count - 1) * step, start = pick((int)(points - span));
  bool mirrors = one_in(4);
  region->start[axis] = mirrors ? start + span : start;
  region->step[axis] = mirrors ? -step : step;
  region->count[axis] = count;
}

typedef struct {
  space where;
  lat_field_desc field;
  lattice l;
  sample s;
} side;

/* Gives whether the two ends can never be of the stored parities at once. */
static bool choose_sites(const side *from, const side *to, bool has_regions,
                         lat_transfer_desc *desc) {
  bool flips = false, mixes = false;
  for (int a = 0; a < from->where.ndims; a++) {
    int64_t here = points_of(&from->where, &from->field, a),
            there = points_of(&to->where, &to->field, a);
    int64_t count = here < there ? here : there;
    desc->shift[a] = one_in(2) ? 0 : one_in(4) ? pick(101) - 50 : pick(5) - 2;
    desc->from_region.step[a] = desc->to_region.step[a] = 1;
    desc->from_region.count[a] = desc->to_region.count[a] = count;
    if (has_regions) {
      count = one_in(3) ? count : one_in(2) ? (count + 1) / 2 : 1 + pick((int)count);
      place_region(here, count, a, &desc->from_region);
      place_region(there, count, a, &desc->to_region);
    }
    flips ^= llabs(desc->shift[a] + desc->from_region.start[a] + desc->to_region.start[a]) % 2;
    mixes |= count > 1 && (desc->from_region.step[a] + desc->to_region.step[a]) % 2;
  }
  return from->field.parity && to->field.parity && !mixes &&
         flips == (from->field.parity == to->field.parity);
}

static lat_type other_precision(lat_type type) {
  static const lat_type others[] = {0, LAT_F32, LAT_F64, LAT_COMPLEX_F32, LAT_COMPLEX_F64};
  return type <= LAT_COMPLEX_F32 ? others[type] : type;
}

static side random_target(const side *from, bool has_regions) {
  side to = {.where = from->where};
  for (int a = 0; a < to.where.ndims && has_regions; a++)
    if (one_in(2)) to.where.extent[a] = (int64_t)2 * (1 + pick((int)to.where.extent[a]));
  to.field = random_field(&to.where);
  to.field.type = one_in(2) ? other_precision(from->field.type) : from->field.type;
  to.field.components = from->field.components;
  for (int a = 0; a < to.where.ndims && !has_regions; a++)
    to.field.staggered[a] = from->field.staggered[a];
  return to;
}

static void open_side(side *end, bool is_subset) {
  int size = is_subset ? 1 + pick(world_size) : world_size;
  end->l = random_lattice(&end->where, pick(world_size - size + 1), size);
  end->field.device = random_device(true);
  end->s = random_sample(&end->l, end->field);
  end->s.ndims = end->where.ndims; /* for the ranks that have no part of it */
  for (int a = 0; a < end->where.ndims; a++) {
    end->s.extent[a] = points_of(&end->where, &end->field, a);
    end->s.periodic[a] = end->where.periodic[a];
  }
}

static void close_side(side *end) {
  if (!end->l.grid) return;
  close_sample(&end->s);
  close_lattice(&end->l);
}

static void run_and_check(lat_transfer *transfer, const sample *to, const sample *from,
                          const lat_transfer_desc *desc, bool bare) {
  for (int stamp = 0; stamp < 3; stamp++) {
    stamp_sample(to, NULL, 9);
    stamp_sample(from, NULL, stamp);
    if (bare || (stamp == 1 && world_rank == 1))
      OK((stamp == 1 ? lat_transfer_begin_on : lat_transfer_run_on)(transfer, data_of(from),
                                                                    data_of(to)));
    else
      OK(stamp == 1 ? lat_transfer_begin(transfer) : lat_transfer_run(transfer));
    for (bool done = stamp != 1; !done; sched_yield()) OK(lat_transfer_test(transfer, &done));
    check_transfer(to, from, desc, to == from ? stamp : 9, stamp);
    if (stamp == 1) OK(lat_transfer_complete(transfer));
  }
}

void try_transfer(bool large) {
  side from = {.where = random_space(large)};
  from.field = random_field(&from.where);
  bool has_regions = one_in(2), in_place = one_in(5) && !from.field.parity;
  side to = in_place ? from : random_target(&from, has_regions);
  lat_transfer_desc desc = {.threads = pick(3)};
  if (choose_sites(&from, &to, has_regions, &desc)) to.field.parity = 3 - to.field.parity;

  bool subsets[] = {one_in(4), one_in(4)};
  open_side(&from, subsets[0]);
  if (!in_place) open_side(&to, subsets[1]);
  const sample *target = in_place ? &from.s : &to.s;
  array_use use = (array_use)pick(ARRAY_USES);
  desc.from = open_stand_in(&from.s, use);
  desc.to = open_stand_in(target, use);
  if (subsets[0] && (subsets[1] || in_place)) desc.grid = ring_grid();

  lat_transfer_desc given = desc;
  if (!has_regions) given.from_region = given.to_region = (lat_region){0};
  lat_transfer *transfer = NULL;
  OK(lat_transfer_create(&given, &transfer));
  run_and_check(transfer, target, &from.s, &desc, use != ON_OWN_ARRAYS);
  OK(lat_transfer_destroy(&transfer));

  if (use) OK(lat_field_destroy(&desc.from));
  if (use) OK(lat_field_destroy(&desc.to));
  OK(lat_grid_destroy(&desc.grid));
  if (!in_place) close_side(&to);
  close_side(&from);
}
