/* Reordering from end to end. Machines whose ranks are dealt out to the nodes in turn are made up
 * through MPI's profiling layer, and those filled in blocks through `node_size`. */
#include "tests/support/harness.h"

static int dealt_nodes; /* 0: the real machine */

int MPI_Comm_split_type(MPI_Comm comm, int type, int key, MPI_Info info, MPI_Comm *node) {
  if (!dealt_nodes) return PMPI_Comm_split_type(comm, type, key, info, node);
  return PMPI_Comm_split(comm, world_rank % dealt_nodes, key, node);
}

static int node_of(int rank, int node_size) {
  // NOLINTNEXTLINE(clang-analyzer-core.DivideZero): node_size is 0 only with dealt nodes
  return dealt_nodes ? rank % dealt_nodes : rank / node_size;
}

/* Of an open 4x4 grid, by the world ranks that the neighbours turn out to have. */
static int links_between_nodes(int node_size, bool reorder) {
  lat_grid *grid = NULL;
  lat_grid_desc desc = {.ndims = 2, .ranks = {4, 4}, .reorder = reorder, .node_size = node_size};
  OK(lat_grid_create(MPI_COMM_WORLD, &desc, &grid));
  if (!reorder || !world_rank) cr_assert_eq(lat_grid_rank(grid), world_rank);
  int links = 0, source = 0, dest = 0;
  for (int axis = 0; axis < 2; axis++) {
    int neighbour = world_rank;
    OK(lat_shifted_ranks(grid, axis, 1, &source, &dest));
    OK(lat_send_to_recv_from(grid, &world_rank, dest, &neighbour, source, sizeof(int), 0));
    bool apart = node_of(neighbour, node_size) != node_of(world_rank, node_size);
    if (source != MPI_PROC_NULL) cr_assert_neq(lat_grid_on_my_node(grid, source), apart);
    links += apart;
  }
  OK(lat_sum_one(grid, &links));
  OK(lat_grid_destroy(&grid));
  return links;
}

/* The pencils' worth of data that the two transposes of all ranks send between nodes. */
static double pencils_between_nodes(int rows, int node_size, bool reorder) {
  lat_grid *pencils[3];
  lat_grid_desc desc = {.ndims = 3, .ranks = {0, rows}, .reorder = reorder, .node_size = node_size};
  OK(lat_grid_create_pencils(MPI_COMM_WORLD, &desc, pencils));
  if (!reorder || !world_rank) cr_assert_eq(lat_grid_rank(pencils[0]), world_rank);
  double apart = 0;
  for (int axis = 1; axis < 3; axis++) {
    const lat_grid *before = pencils[axis - 1], *after = pencils[axis];
    int ranks = axis == 1 ? rows : world_size / rows, kept = axis == 1 ? 2 : 0, coords[3], peer = 0;
    cr_assert(lat_grid_ranks(before, axis) == ranks && lat_grid_ranks(after, axis - 1) == ranks);
    cr_assert_eq(lat_grid_ranks(after, axis), 1);
    cr_assert_eq(lat_grid_coord(after, kept), lat_grid_coord(before, kept));
    cr_assert_eq(lat_grid_rank(after), lat_grid_rank(before));
    OK(lat_grid_coords_of(before, lat_grid_rank(before), coords));
    for (coords[axis] = 0; coords[axis] < ranks; coords[axis]++) {
      OK(lat_grid_rank_at(before, coords, &peer));
      apart += lat_grid_on_my_node(after, peer) ? 0 : 1.0 / ranks;
    }
  }
  OK(lat_sum_one(pencils[0], &apart));
  for (int axis = 0; axis < 3; axis++) OK(lat_grid_destroy(&pencils[axis]));
  return apart;
}

MPI_TEST_ONCE(grid, pencils_keep_their_rows_and_put_them_on_nodes, "8") {
  dealt_nodes = 0;
  cr_assert_eq(pencils_between_nodes(2, 2, false), 8);
  cr_assert_eq(pencils_between_nodes(2, 2, true), 6); /* the short rows are whole */
  cr_assert_eq(pencils_between_nodes(4, 2, true), 6);
  dealt_nodes = 3;
  cr_assert_lt(pencils_between_nodes(4, 0, true), pencils_between_nodes(4, 0, false));
  dealt_nodes = 0;

  lat_grid *pencils[3];
  OK(lat_grid_create_pencils(MPI_COMM_WORLD, &(lat_grid_desc){3, .extent = {1, 64, 64}}, pencils));
  cr_assert_eq(lat_grid_ranks(pencils[1], 0), 1); /* more would leave ranks without sites */
  for (int axis = 0; axis < 3; axis++) OK(lat_grid_destroy(&pencils[axis]));
  FAILS(lat_grid_create_pencils(MPI_COMM_WORLD,
                                &(lat_grid_desc){3, .ranks = {world_rank == 1 ? 2 : 1}}, pencils),
        LAT_ERR_ARGUMENT, "ranks[0] is 2");
  cr_assert_null(pencils[2]);
  FAILS(lat_grid_create_pencils(MPI_COMM_WORLD, &(lat_grid_desc){3, .ranks = {1, 3}}, pencils),
        LAT_ERR_ARGUMENT, "no grid of 8 ranks fits");
  FAILS(lat_grid_create_pencils(MPI_COMM_WORLD, &(lat_grid_desc){.ndims = 3},
                                world_rank ? pencils : NULL),
        LAT_ERR_ARGUMENT, "pencils is NULL");
}

MPI_TEST_ONCE(grid, reorder_gives_nodes_compact_blocks, "16") {
  cr_assert_eq(links_between_nodes(4, false), 12);
  cr_assert_eq(links_between_nodes(4, true), 8);
  cr_assert_leq(links_between_nodes(6, true), 9); /* what launch order gives nodes of 6, 6 and 4 */
  dealt_nodes = 4;
  cr_assert_eq(links_between_nodes(0, true), 8);
  dealt_nodes = 3;
  cr_assert_leq(links_between_nodes(0, true), 10); /* launch order gives these 24 */
}
