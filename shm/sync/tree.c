#include "shm/sync/tree.h"

#include <stdlib.h>

typedef struct {
  lat_locality locality;
  int member;
} seat;

typedef enum { DOMAINS, CACHES, MEMBERS } level;

static int compare(int a, int b) { return (a > b) - (a < b); }

static int compare_seats(const void *first, const void *second) {
  const seat *a = first, *b = second;
  int order = compare(a->locality.domain, b->locality.domain);
  if (!order) order = compare(a->locality.cache, b->locality.cache);
  return order ? order : compare(a->member, b->member);
}

static void arrange(seat row[], lat_tree_order order, const lat_locality localities[], int size) {
  for (int position = 0; position < size; position++) {
    int member = order == LAT_DESCENDING ? size - 1 - position : position;
    lat_locality *locality = &row[position].locality;
    row[position] = (seat){localities[member], member};
    if (locality->domain == localities[0].domain) locality->domain = INT32_MIN;
    if (locality->cache == localities[0].cache) locality->cache = INT32_MIN;
  }
  if (order == LAT_BY_LOCALITY && size > LAT_TREE_RADIX)
    qsort(row, (size_t)size, sizeof *row, compare_seats);
}

/* A run is a stretch within one domain, one cache or one member. */
static bool starts_run(const seat row[], lat_stretch group, int position, level by) {
  if (position == group.first || by == MEMBERS) return true;
  lat_locality a = row[position - 1].locality, b = row[position].locality;
  return by == DOMAINS ? a.domain != b.domain : a.cache != b.cache;
}

static int count_runs(const seat row[], lat_stretch group, level by) {
  int runs = 0;
  for (int i = 0; i < group.count; i++) runs += starts_run(row, group, group.first + i, by);
  return runs;
}

/* A few members read each other in one step, wherever they are. */
static lat_tree_group cut(const seat row[], lat_stretch whole) {
  level by = whole.count <= LAT_TREE_RADIX ? MEMBERS : DOMAINS;
  while (by != MEMBERS && count_runs(row, whole, by) == 1) by++;
  int runs = count_runs(row, whole, by);
  int parts = runs <= LAT_TREE_RADIX ? runs : (runs - 1) / LAT_TREE_RADIX + 1;
  if (parts > LAT_TREE_RADIX) parts = LAT_TREE_RADIX;

  lat_tree_group group = {whole, .part_count = parts};
  for (int position = whole.first, run = -1; position < whole.first + whole.count; position++) {
    run += starts_run(row, whole, position, by);
    lat_stretch *part = &group.parts[run * parts / runs];
    if (part->count++ == 0) part->first = position;
  }
  return group;
}

static bool holds(lat_stretch stretch, int position) {
  return position >= stretch.first && position < stretch.first + stretch.count;
}

static bool add_group(lat_tree *tree, const lat_tree_group *group) {
  lat_tree_group *groups = realloc(tree->groups, (size_t)(tree->group_count + 1) * sizeof *groups);
  if (!groups) return false;
  tree->groups = groups;
  groups[tree->group_count++] = *group;
  return true;
}

static bool descend(lat_tree *tree, const seat row[], lat_stretch whole, int depth) {
  lat_tree_group group = cut(row, whole);
  if (depth > tree->depth) tree->depth = depth;
  for (int i = 0; i < group.part_count; i++) {
    lat_stretch part = group.parts[i];
    if (i > 0 || depth == 1) tree->ends[part.first] = part.first + part.count;
    if (i > 0 && depth > 1 && part.first == tree->me) tree->parent = whole.first;
    if (holds(part, tree->me)) {
      group.own_part = i;
      if (!add_group(tree, &group)) return false;
    }
    if (part.count > 1 && !descend(tree, row, part, depth + 1)) return false;
  }
  return true;
}

static void add_members(const lat_tree *tree, lat_stretch stretch, int list[], int *count) {
  for (int position = stretch.first; position < stretch.first + stretch.count; position++) {
    bool known = position == tree->me;
    for (int i = 0; i < *count && !known; i++) known = list[i] == tree->member_at[position];
    if (!known) list[(*count)++] = tree->member_at[position];
  }
}

static lat_member_set list_neighbours(const lat_tree *tree, int size, int list[]) {
  int count = 0;
  for (int child = tree->me + 1; child < tree->ends[tree->me]; child = tree->ends[child])
    add_members(tree, (lat_stretch){child, 1}, list, &count);
  if (tree->parent != LAT_NO_PARENT)
    add_members(tree, (lat_stretch){tree->parent, 1}, list, &count);
  for (int root = 0; root < size && tree->parent == LAT_NO_PARENT; root = tree->ends[root])
    add_members(tree, (lat_stretch){root, 1}, list, &count);
  return (lat_member_set){list, .count = count};
}

static lat_member_set list_partners(const lat_tree *tree, int list[]) {
  int count = 0;
  for (const lat_tree_group *g = tree->groups; g < tree->groups + tree->group_count; g++) {
    add_members(tree, lat_overlapping_shares(g->parts[g->own_part], tree->me, g->whole), list,
                &count);
    for (int i = 0; i < g->part_count; i++)
      add_members(tree, lat_overlapping_shares(g->whole, tree->me, g->parts[i]), list, &count);
  }
  return (lat_member_set){list, .count = count};
}

static bool fill(lat_tree *tree, const seat row[], int size, int me) {
  tree->position_of = tree->member_at + size;
  tree->ends = tree->position_of + size;
  for (int position = 0; position < size; position++) {
    tree->member_at[position] = row[position].member;
    tree->position_of[row[position].member] = position;
  }
  tree->me = tree->position_of[me];
  if (!descend(tree, row, (lat_stretch){0, size}, 1)) return false;
  int *neighbours = tree->ends + size;
  tree->neighbours = list_neighbours(tree, size, neighbours);
  tree->partners = list_partners(tree, neighbours + size);
  return true;
}

bool lat_tree_make(lat_tree *tree, lat_tree_order order, const lat_locality localities[], int size,
                   int me) {
  enum { ARRAYS = 5 }; /* in one allocation: the tree's three, and its two lists */
  *tree = (lat_tree){calloc((size_t)size, ARRAYS * sizeof(int)), .parent = LAT_NO_PARENT};
  seat *row = calloc((size_t)size, sizeof *row);
  if (row) arrange(row, order, localities, size);
  bool made = row && tree->member_at && fill(tree, row, size, me);
  free(row);
  return made;
}

void lat_tree_free(lat_tree *tree) {
  free(tree->member_at);
  free(tree->groups);
}
