#include "lattice/grid/layout.h"

#include "tests/support/harness.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

static void check_choice(lat_grid_desc desc, int size, int ranks_per_node, const char *expected) {
  lat_layout layout;
  OK(lat_choose_layout(&desc, size, ranks_per_node, &layout));
  char text[100] = "";
  for (int axis = 0; axis < desc.ndims; axis++)
    snprintf(text + strlen(text), 12, axis ? "x%d" : "%d", layout.ranks[axis]);
  cr_assert_str_eq(text, expected, "got %s, expected %s", text, expected);
}

static const lat_grid_desc qcd = {.ndims = 4, .extent = {18, 18, 18, 36}, .multiple = {2, 2, 2, 2}};

Test(layout, known_lattices_get_their_grids) {
  check_choice((lat_grid_desc){.ndims = 2}, 72, 0, "9x8");
  check_choice((lat_grid_desc){.ndims = 2, .extent = {100, 100}}, 25, 0, "5x5");
  check_choice((lat_grid_desc){.ndims = 3, .extent = {1024, 16, 16}}, 8, 0, "8x1x1");
  check_choice((lat_grid_desc){.ndims = 3}, 2, 0, "1x1x2");
  check_choice((lat_grid_desc){.ndims = 3}, 16, 0, "2x2x4");
  check_choice((lat_grid_desc){.ndims = 3, .ranks = {0, 0, 1}}, 8, 0, "2x4x1");
  check_choice(qcd, 54, 0, "1x3x3x6");
  /* 3x3 has less surface, but leaves a row of ranks without sites. */
  check_choice((lat_grid_desc){.ndims = 2, .extent = {2, 9}}, 9, 0, "1x9");
  check_choice((lat_grid_desc){.ndims = 1, .extent = {3}}, 4, 0, "4");
  check_choice((lat_grid_desc){.ndims = 8}, 1 << 20, 0, "4x4x4x4x8x8x8x8");
}

/* 1x1x2x128 has the least surface between nodes, and blocks one site thick. */
Test(layout, a_small_gain_between_nodes_buys_no_thin_slabs) {
  lat_grid_desc desc = {.ndims = 4, .extent = {64, 64, 64, 128}, .periodic = {1, 1, 1, 1}};
  check_choice(desc, 256, 64, "2x4x4x8");
  desc.reorder = true;
  check_choice(desc, 256, 64, "2x4x4x8");
}

Test(layout, refusals_give_the_reason_and_nearby_counts) {
  lat_layout layout;
  FAILS(lat_choose_layout(&qcd, 288, 0, &layout), LAT_ERR_ARGUMENT, "a factor of 16");
  FAILS(lat_choose_layout(&qcd, 288, 0, &layout), LAT_ERR_ARGUMENT, "; 243 or 486 ranks would");
  FAILS(lat_choose_layout(&qcd, 20000, 0, &layout), LAT_ERR_ARGUMENT, "; 13122 ranks would");
  lat_grid_desc desc = {.ndims = 2, .ranks = {3, 0}};
  FAILS(lat_choose_layout(&desc, 8, 0, &layout), LAT_ERR_ARGUMENT, "multiply to 3; 6 or 9 ranks");
  FAILS(lat_choose_layout(&desc, 2, 0, &layout), LAT_ERR_ARGUMENT, "multiply to 3; 3 ranks");
  FAILS(lat_choose_layout(&desc, 0, 0, &layout), LAT_ERR_ARGUMENT, "size is 0");
  FAILS(lat_choose_layout(&desc, 3, -1, &layout), LAT_ERR_ARGUMENT, "ranks_per_node");
  desc.multiple[0] = 2;
  FAILS(lat_choose_layout(&desc, 3, 0, &layout), LAT_ERR_ARGUMENT, "extent[0] is not");
  desc.extent[0] = 8;
  FAILS(lat_choose_layout(&desc, 3, 0, &layout), LAT_ERR_ARGUMENT, "extent[0] is 8");
}

Test(layout, huge_jobs_with_many_factors_get_a_grid) {
  static const int jobs[][2] = {{997920, 96}, {720720, 48}, {2095133040, 120}, {2147483647, 1}};
  for (int turn = 0; turn < 8; turn++) {
    lat_layout layout;
    lat_grid_desc desc = {.ndims = 8, .reorder = turn % 2};
    OK(lat_choose_layout(&desc, jobs[turn / 2][0], jobs[turn / 2][1], &layout));
    int64_t product = 1;
    for (int axis = 0; axis < 8; axis++) product *= layout.ranks[axis];
    cr_assert_eq(product, jobs[turn / 2][0]);
  }
}

enum { MOST_RANKS = 4096 };

/* Link by link, for a grid whose rank r is on node node_of[r]. */
static double count_off_node_sites(const lat_grid_desc *desc, int size, const int node_of[]) {
  double block = 1.0 / size, sites = 0;
  for (int axis = 0; axis < desc->ndims; axis++) block *= (double)desc->extent[axis];
  for (int axis = 0, stride = size; axis < desc->ndims; axis++) {
    int ranks = desc->ranks[axis];
    stride /= ranks; // NOLINT(clang-analyzer-core.DivideZero): every axis has ranks
    for (int rank = 0; rank < size; rank++) {
      bool last = rank / stride % ranks == ranks - 1;
      int next = rank + (last ? 1 - ranks : 1) * stride;
      if ((!last || desc->periodic[axis]) && node_of[rank] != node_of[next])
        sites += 2 * block * ranks / (double)desc->extent[axis];
    }
  }
  return sites;
}

/* For nodes whose sizes alternate. Without a path, the ranks stay in launch order. */
static double sites_for_nodes(const lat_grid_desc *desc, int size, const lat_path *path,
                              const int sizes[2]) {
  int node_of[MOST_RANKS], pair = sizes[0] + sizes[1];
  memset(node_of, -1, sizeof node_of);
  for (int step = 0; step < size; step++) {
    int rank = path ? lat_path_rank(path, step) : step;
    CHECK(rank >= 0 && rank < size && node_of[rank] < 0 && (step || !rank), "step %d", step);
    node_of[rank] = step / pair * 2 + (step % pair >= sizes[0]);
  }
  return count_off_node_sites(desc, size, node_of);
}

/* Of all blocks with `reorder`; of launch order without. */
static double least_off_node_sites(const lat_grid_desc *desc, int size, int node_size) {
  int sizes[2] = {node_size, node_size};
  if (!desc->reorder) return sites_for_nodes(desc, size, NULL, sizes);
  double least = INFINITY;
  for (int x = 1; x <= node_size; x++)
    for (int y = 1; x * y <= node_size; y++) {
      int block[3] = {x, y, node_size / (x * y)};
      if (node_size % (x * y) || desc->ranks[0] % x || desc->ranks[1] % y ||
          desc->ranks[2] % block[2])
        continue;
      lat_path path = lat_plan_path(desc, block, size / node_size);
      least = fmin(least, sites_for_nodes(desc, size, &path, sizes));
    }
  return least;
}

static void check_against_all_grids(lat_grid_desc desc, int size, int node_size) {
  lat_layout layout;
  OK(lat_choose_layout(&desc, size, node_size, &layout));
  memcpy(desc.ranks, layout.ranks, sizeof desc.ranks);
  lat_path path = lat_plan_path(&desc, layout.node_block, size / node_size);
  double sites =
      sites_for_nodes(&desc, size, desc.reorder ? &path : NULL, (int[]){node_size, node_size});
  CHECK(fabs(sites - layout.off_node_sites) <= 1e-9 * sites, "%g sites, not %g", sites,
        layout.off_node_sites);
  for (int x = 1; x <= size; x++)
    for (int y = 1; x * y <= size; y++) {
      if (size % (x * y)) continue;
      memcpy(desc.ranks, (int[]){x, y, size / (x * y)}, 3 * sizeof(int));
      double other = least_off_node_sites(&desc, size, node_size), faces = 0;
      for (int axis = 0; axis < 3; axis++)
        faces += 2.0 * (double)(desc.extent[(axis + 1) % 3] * desc.extent[(axis + 2) % 3]) *
                 desc.ranks[axis] / size;
      CHECK(faces * size + 7 * other >= (layout.face_sites * size + 7 * sites) * (1 - 1e-9),
            "%d x %d has less weighted surface", x, y);
    }
}

Test(layout, no_other_grid_has_less_weighted_surface) {
  uint64_t state = 1;
  for (int turn = 0; turn < 600; turn++) {
    lat_grid_desc desc = {.ndims = 3, .reorder = turn % 2};
    for (int axis = 0; axis < 3; axis++) {
      desc.extent[axis] = 200 * (1 + (int64_t)random_below(&state, 4));
      desc.periodic[axis] = random_below(&state, 2);
    }
    int node_size = 1 + (int)random_below(&state, 16);
    check_against_all_grids(desc, node_size * (1 + (int)random_below(&state, 12)), node_size);
  }
}

Test(layout, four_by_four_has_8_links_between_nodes_not_12) {
  lat_grid_desc desc = {.ndims = 2, .ranks = {4, 4}, .extent = {4, 4}};
  lat_layout layout;
  OK(lat_choose_layout(&desc, 16, 4, &layout));
  cr_assert_eq(layout.off_node_sites, 2 * 12);
  desc.reorder = true;
  OK(lat_choose_layout(&desc, 16, 4, &layout));
  cr_assert(layout.off_node_sites == 2 * 8 && layout.node_block[0] == 2);
}

/* A node can have no less surface than a cube of its volume. */
Test(layout, unequal_nodes_are_nearly_cubes) {
  static const int machines[][4] = {{2, 60, 48, 24}, {2, 64, 37, 37}, {2, 45, 16, 15},
                                    {3, 16, 64, 48}, {3, 15, 28, 40}, {4, 8, 128, 96}};
  for (size_t i = 0; i < sizeof machines / sizeof *machines; i++) {
    const int ndims = machines[i][0], *sizes = machines[i] + 2;
    lat_grid_desc desc = {.ndims = ndims};
    int size = 1;
    for (int axis = 0; axis < ndims; axis++) {
      desc.extent[axis] = desc.ranks[axis] = machines[i][1];
      desc.periodic[axis] = true;
      size *= machines[i][1];
    }
    double mean = (sizes[0] + sizes[1]) / 2.0;
    lat_path path = lat_plan_path(&desc, (int[LAT_MAX_DIMS]){0}, (int)ceil(size / mean));
    double sites = sites_for_nodes(&desc, size, &path, sizes);
    double cubes = 2.0 * ndims * size / pow(mean, 1.0 / ndims);
    cr_assert_lt(sites, 1.25 * cubes, "machine %zu: %g against %g", i, sites, cubes);
    cr_assert_lt(sites, sites_for_nodes(&desc, size, NULL, sizes));
  }
}
