/* Chooses the rank grid. Every cost is a sum over the axes, so the best way to share out what is
 * left among the later axes is worked out once for each divisor, and not for each factorisation. */
#include "lattice/grid/layout.h"

#include "lattice/core/error.h"
#include "shm/node.h"

#include <math.h>
#include <stdlib.h>

enum { MOST_DIVISORS = 1600 /* of any int */ };

typedef struct {
  int count;
  int values[MOST_DIVISORS]; /* ascending */
} divisors;

/* In order of importance. The surface is weighted, and in units of the lattice's volume. */
enum { EMPTY_RANKS, SURFACE, COST_COUNT };

typedef struct {
  bool known, fits;
  int groups, block; /* along this axis: so many groups of so many ranks */
  double costs[COST_COUNT];
  uint64_t halvings; /* of each axis, the lowest axis in the highest bits */
} choice;

/* Where nodes are given blocks, a group is a node. Otherwise it is one rank. */
typedef struct {
  const lat_grid_desc *desc;
  int consecutive; /* ranks on each node, if they stay in launch order and count; else 0 */
  bool blocks;
  divisors groups, block;
  choice *table;
} search;

static void list_divisors(int value, divisors *list) {
  list->count = list->values[0] = 1;
  for (int trial = 2; trial <= value / trial; trial++)
    if (value % trial == 0) list->values[list->count++] = trial;
  for (int i = list->count - 1; i >= 0; i--)
    if (value / list->values[i] != list->values[i])
      list->values[list->count++] = value / list->values[i];
}

double lat_guiding_extent(const lat_grid_desc *desc, int axis) {
  if (desc->extent[axis]) return (double)desc->extent[axis];
  double greatest = 1;
  for (int i = 0; i < desc->ndims; i++) greatest = fmax(greatest, (double)desc->extent[i]);
  return greatest;
}

/* The planes' worth of links along an axis that leave a node, where each node holds `node_size`
 * consecutive ranks and neighbours are `stride` apart. A node's end at offset o of a slab of
 * stride * ranks is crossed by min(o, stride, slab - o) links, and by as many that wrap; such ends
 * fall equally often on all multiples of `step`. */
static double cuts_in_launch_order(bool periodic, int ranks, int stride, int node_size) {
  if (ranks == 1) return 0;
  int slab = stride * ranks, step = (int)lat_gcd(slab, node_size);
  int near_edge = (stride - 1) / step + 1, offsets = slab / step;
  double crossings =
      (double)step * near_edge * (near_edge - 1) + (double)stride * (offsets - 2.0 * near_edge + 1);
  double shared = crossings * step / node_size / stride;
  double inner = stride >= node_size ? ranks - 1 : shared;
  double wrapping = slab - stride >= node_size ? 1 : shared;
  return inner + (periodic ? wrapping : 0);
}

static void add_axis(const search *s, int axis, int later_groups, choice *c) {
  const lat_grid_desc *desc = s->desc;
  int ranks = c->groups * c->block;
  double extent = lat_guiding_extent(desc, axis);
  if (desc->extent[axis] && ranks > extent) c->costs[EMPTY_RANKS] += log(ranks / extent);
  double node_cuts = s->blocks ? lat_cuts(desc, axis, c->groups) : 0;
  if (s->consecutive)
    node_cuts = cuts_in_launch_order(desc->periodic[axis], ranks, later_groups, s->consecutive);
  c->costs[SURFACE] += (ranks + (LAT_OFF_NODE_WEIGHT - 1) * node_cuts) / extent;
  c->halvings |= (uint64_t)ilogb(ranks) << 8 * (LAT_MAX_DIMS - 1 - axis);
}

/* Low axes are fast in memory, so they are halved last. Counts that are within a halving of each
 * other descend, as MPI_Dims_create's do. */
static bool is_better(const choice *a, const choice *b) {
  for (int i = 0; i < COST_COUNT; i++)
    if (fabs(a->costs[i] - b->costs[i]) > 1e-12 * b->costs[i]) return a->costs[i] < b->costs[i];
  if (a->halvings != b->halvings) return a->halvings < b->halvings;
  return a->groups * a->block > b->groups * b->block;
}

static int index_of(const divisors *list, int value) {
  return lat_find_rank(list->values, list->count, value);
}

/* The best way to lay `groups` groups of `block` ranks over the axes from `axis` on. */
static choice best_from(const search *s, int axis, int groups, int block) {
  if (axis == s->desc->ndims) return (choice){.fits = groups == 1 && block == 1};
  int entry = (axis * s->groups.count + index_of(&s->groups, groups)) * s->block.count +
              index_of(&s->block, block);
  choice *best = &s->table[entry];
  for (int g = 0; !best->known && g < s->groups.count && s->groups.values[g] <= groups; g++) {
    int my_groups = s->groups.values[g];
    for (int b = 0; groups % my_groups == 0 && b < s->block.count; b++) {
      int my_block = s->block.values[b];
      if (block % my_block || !lat_axis_allows(s->desc, axis, my_groups * my_block)) continue;
      choice trial = best_from(s, axis + 1, groups / my_groups, block / my_block);
      if (!trial.fits) continue;
      trial.known = false;
      trial.groups = my_groups;
      trial.block = my_block;
      add_axis(s, axis, groups / my_groups, &trial);
      if (!best->fits || is_better(&trial, best)) *best = trial;
    }
  }
  best->known = true;
  return *best;
}

static void read_choices(const search *s, int groups, int block, lat_layout *layout) {
  *layout = (lat_layout){0};
  for (int axis = 0; axis < s->desc->ndims; axis++) {
    choice c = best_from(s, axis, groups, block);
    layout->ranks[axis] = c.groups * c.block;
    layout->node_block[axis] = s->blocks ? c.block : 0;
    groups /= c.groups;
    block /= c.block;
  }
}

static void count_sites(lat_grid_desc *desc, int size, int node_size, lat_layout *layout) {
  double volume = 1, strips = 1;
  for (int axis = 0; axis < desc->ndims; axis++) {
    volume *= lat_guiding_extent(desc, axis);
    desc->ranks[axis] = layout->ranks[axis];
  }
  int node_count = (size - 1) / node_size + 1, stride = size;
  lat_path path = lat_plan_path(desc, layout->node_block, node_count);
  for (int axis = 0; axis < desc->ndims; axis++) strips *= path.strips[axis];

  for (int axis = 0; axis < desc->ndims; axis++) {
    int ranks = layout->ranks[axis];
    stride /= ranks;
    double faces = 2 * volume / lat_guiding_extent(desc, axis);
    double parts = axis == path.long_axis ? fmin(ranks, node_count / strips) : path.strips[axis];
    layout->face_sites += faces * ranks / size;
    layout->off_node_sites +=
        faces * (desc->reorder
                     ? lat_cuts(desc, axis, parts)
                     : cuts_in_launch_order(desc->periodic[axis], ranks, stride, node_size));
  }
}

lat_status lat_choose_layout(const lat_grid_desc *desc, int size, int ranks_per_node,
                             lat_layout *layout) {
  lat_grid_desc tidy;
  LAT_TRY(lat_resolve_geometry(desc, &tidy));
  LAT_REQUIRE_SET(layout);
  LAT_REQUIRE(size >= 1, "size is %d, but must be at least 1", size);
  LAT_REQUIRE(ranks_per_node >= 0, "ranks_per_node is %d, but must not be negative",
              ranks_per_node);
  LAT_TRY(lat_check_fit(&tidy, size));

  int node_size = ranks_per_node && ranks_per_node < size ? ranks_per_node : size;
  bool full = size % node_size == 0;
  search s = {.desc = &tidy,
              .consecutive = full && !tidy.reorder ? node_size : 0,
              .blocks = full && tidy.reorder};
  int block = s.blocks ? node_size : 1;
  list_divisors(size / block, &s.groups);
  list_divisors(block, &s.block);
  s.table = calloc(LAT_MAX_DIMS * (size_t)s.groups.count, (size_t)s.block.count * sizeof *s.table);
  if (!s.table) return LAT_OUT_OF_MEMORY("choosing a layout");
  read_choices(&s, size / block, block, layout);
  free(s.table);
  count_sites(&tidy, size, node_size, layout);
  return LAT_OK;
}
