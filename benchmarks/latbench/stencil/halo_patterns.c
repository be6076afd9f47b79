#include "stencil/halo_patterns.h"

/* The ghosts on one side of every rank, and the sites that they mirror on the next. */
typedef struct {
  lat_box ghosts, owned;
  int side[LAT_MAX_DIMS];
  int last_axis; /* of those with a side */
  int tag;
} direction;

static direction direction_of(const halo_case *shape, const array *block, const int side[]) {
  direction way = {.ghosts = array_owned(block), .owned = array_owned(block)};
  for (int a = 0; a < shape->ndims; a++) {
    way.tag = way.tag * 3 + side[a] + 1;
    if (!side[a]) continue;
    way.side[a] = side[a];
    way.last_axis = a;
    int64_t depth = halo_depth(shape, a, side[a]);
    way.ghosts.count[a] = way.owned.count[a] = depth;
    way.ghosts.start[a] = side[a] < 0 ? -depth : block->count[a];
    way.owned.start[a] = side[a] < 0 ? block->count[a] - depth : 0;
  }
  return way;
}

static int neighbour(const lat_grid *grid, const direction *way, int sign) {
  int coords[LAT_MAX_DIMS], rank = MPI_PROC_NULL;
  for (int a = 0; a < lat_grid_ndims(grid); a++)
    coords[a] = lat_grid_coord(grid, a) + sign * way->side[a];
  LAT_CHECK(lat_grid_rank_at(grid, coords, &rank));
  return rank;
}

static move_op operator_of(const halo_arrays *on, const direction *way) {
  int axis = way->last_axis, next = lat_grid_coord(on->grid, axis) + way->side[axis];
  bool wraps = next < 0 || next == lat_grid_ranks(on->grid, axis);
  switch (on->shape->feature) {
  case HALO_ANTIPERIODIC: return wraps ? MOVE_NEGATE : MOVE_COPY;
  case HALO_FLOATS: return MOVE_ROUND;
  case HALO_REVERSE: return MOVE_ADD;
  default: return MOVE_COPY;
  }
}

static void add_boxes(pattern *plan, const halo_arrays *on, const array *block,
                      const direction *way, int site_step) {
  component_range components = halo_components(on->shape, way->side[way->last_axis]);
  region ghosts = array_region(block, &way->ghosts, site_step, components);
  region owned = array_region(block, &way->owned, site_step, components);
  bool reverse = on->shape->feature == HALO_REVERSE;
  const region *to = reverse ? &owned : &ghosts, *from = reverse ? &ghosts : &owned;
  int source = neighbour(on->grid, way, reverse ? -1 : 1);
  move_op op = operator_of(on, way);
  if (source == lat_grid_rank(on->grid)) {
    pattern_copy(plan, to, from, op);
    return;
  }
  pattern_recv(plan, to, source, way->tag, op);
  pattern_send(plan, from, neighbour(on->grid, way, reverse ? 1 : -1), way->tag, op);
}

/* Keeps the sites whose coordinate along each axis has the parity of that axis's bit. */
static void thin_out(lat_box *box, int ndims, unsigned bits) {
  for (int a = 0; a < ndims; a++) {
    int64_t skip = (box->start[a] ^ (bits >> a)) & 1;
    box->start[a] += skip;
    box->count[a] = (box->count[a] - skip + 1) / 2;
  }
}

static void add_even_sites(pattern *plan, const halo_arrays *on, const array *block,
                           const direction *way) {
  if (block->half_stored && !way->side[0]) { /* whole rows, as they are stored */
    direction rows = *way;
    rows.ghosts.count[0] = rows.owned.count[0] = block->count[0] / 2;
    add_boxes(plan, on, block, &rows, 1);
    return;
  }
  for (unsigned bits = 0; bits < 1U << block->ndims; bits++) {
    if (__builtin_parity(bits)) continue;
    direction part = *way;
    thin_out(&part.ghosts, block->ndims, bits);
    thin_out(&part.owned, block->ndims, bits);
    add_boxes(plan, on, block, &part, 2);
  }
}

static void add_wall(pattern *plan, const array *block, const direction *way) {
  int axis = way->last_axis;
  lat_box mirrored = way->ghosts;
  mirrored.start[axis] = way->side[axis] < 0 ? mirrored.count[axis] - 1 : block->count[axis] - 1;
  component_range all = {0, 1, block->components};
  region to = array_region(block, &way->ghosts, 1, all);
  region from = array_region(block, &mirrored, 1, all);
  from.step[axis + !block->planar] *= -1;
  pattern_copy(plan, &to, &from, MOVE_COPY);
}

/* Every block has the same size. `place` counts blocks along the joined axis, and wraps. */
static int rank_along(const halo_arrays *on, int64_t place) {
  int64_t ranks = on->shape->ranks[halo_joined_axis(on->shape)];
  return (int)((place % ranks + ranks) % ranks);
}

static void add_joined_piece(pattern *plan, const halo_arrays *on, const region *to,
                             const region *from, int source, int dest, int tag) {
  static const move_op ops[HALO_FEATURES] = {
      [HALO_GRADIENT] = MOVE_RAISE, [HALO_VELOCITY] = MOVE_REFLECT, [HALO_ZERO_PHASE] = MOVE_ZERO};
  if (source == lat_grid_rank(on->grid)) {
    pattern_copy(plan, to, from, ops[on->shape->feature]);
    return;
  }
  pattern_recv(plan, to, source, tag, MOVE_COPY);
  pattern_send(plan, from, dest, tag, MOVE_COPY);
}

/* A face of one layer. Shifted, it comes from two ranks in general. */
static void add_ruled_face(pattern *plan, const halo_arrays *on, const array *block,
                           const direction *way) {
  const halo_case *shape = on->shape;
  const component_range all = {0, 1, block->components};
  int axis = halo_joined_axis(shape), side = way->side[RULED_AXIS], me = lat_grid_rank(on->grid);
  int64_t count = block->count[axis],
          shift = (block->extent[axis] + side * shape->shift) % block->extent[axis];
  lat_box ghosts = way->ghosts, owned = way->owned;
  if (!shape->periodic[RULED_AXIS]) owned.start[RULED_AXIS] = ghosts.start[RULED_AXIS] - side;
  for (int next = 0; next < 2; next++) {
    ghosts.count[axis] = owned.count[axis] = next ? shift % count : count - shift % count;
    ghosts.start[axis] = next ? count - shift % count : 0;
    owned.start[axis] = shape->feature == HALO_FOLD ? count - 1 : next ? 0 : shift % count;
    region to = array_region(block, &ghosts, 1, all), from = array_region(block, &owned, 1, all);
    int source = rank_along(on, me + shift / count + next),
        dest = rank_along(on, me - shift / count - next);
    if (shape->feature == HALO_FOLD) {
      from.step[axis + 1] *= -1;
      source = dest = rank_along(on, -1 - me);
    }
    add_joined_piece(plan, on, &to, &from, source, dest, way->tag + 100 * next);
  }
}

static void add_direction(pattern *plan, const halo_arrays *on, const array *block,
                          const direction *way) {
  if (halo_has_rule(on->shape, way->last_axis))
    add_ruled_face(plan, on, block, way);
  else if (on->shape->feature == HALO_WALLS && !on->shape->periodic[way->last_axis])
    add_wall(plan, block, way);
  else if (halo_even_only(on->shape))
    add_even_sites(plan, on, block, way);
  else
    add_boxes(plan, on, block, way, 1);
}

pattern *halo_direct_pattern(workload *work, const halo_arrays *on) {
  const halo_case *shape = on->shape;
  pattern *plan = pattern_create(work);
  lat_box sides = {0};
  int64_t at[LAT_MAX_DIMS] = {0};
  for (int a = 0; a < shape->ndims; a++) {
    at[a] = sides.start[a] = -1;
    sides.count[a] = 3;
  }
  do {
    int side[LAT_MAX_DIMS] = {0}, crossed = 0;
    for (int a = 0; a < shape->ndims; a++) {
      side[a] = (int)at[a];
      crossed += side[a] != 0;
    }
    if (!crossed || (shape->star && crossed > 1)) continue;
    for (int b = 0; b < on->block_count; b++) {
      direction way = direction_of(shape, &on->blocks[b], side);
      add_direction(plan, on, &on->blocks[b], &way);
    }
  } while (next_site(&sides, shape->ndims, at));
  return plan;
}

pattern *halo_axis_pattern(workload *work, const halo_arrays *on, int axis) {
  const halo_case *shape = on->shape;
  pattern *plan = pattern_create(work);
  bool planes = axis == shape->ndims - 1;
  int side[LAT_MAX_DIMS] = {0};
  for (side[axis] = -1; side[axis] <= 1; side[axis] += 2)
    for (int b = 0; b < on->block_count; b++) {
      const array *block = &on->blocks[b];
      direction way = direction_of(shape, block, side);
      for (int a = 0; a < axis; a++) {
        if (!planes && (shape->star || !shape->periodic[a])) continue;
        way.ghosts.start[a] = way.owned.start[a] = block->stored.start[a];
        way.ghosts.count[a] = way.owned.count[a] = block->stored.count[a];
      }
      add_direction(plan, on, block, &way);
    }
  return plan;
}

bool halo_suits_axes(const halo_case *shape) {
  if (halo_even_only(shape) || shape->feature == HALO_WALLS || shape->feature == HALO_REVERSE ||
      shape->feature == HALO_SUBSET || halo_has_rule(shape, RULED_AXIS))
    return false;
  int periodic = 0;
  for (int a = 0; a < shape->ndims; a++) periodic += shape->periodic[a];
  return (periodic > 1 && !shape->star) || (shape->ndims > 1 && shape->ranks[shape->ndims - 1] > 1);
}
