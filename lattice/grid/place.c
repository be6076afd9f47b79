/* Finds the job's nodes, chooses the rank grid for them, and gives each rank its place in it. No
 * rank holds more than its own node's list. */
#include "lattice/grid/grid.h"
#include "lattice/grid/layout.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
  int node_size; /* 0 unless all nodes are alike */
  bool consecutive;
} census;

static lat_status take_census(lat_grid *grid, census *nodes) {
  const lat_node *node = &grid->node;
  enum { NODES, SIZES, SCATTERED, SUMS };
  int64_t sums[SUMS] = {[NODES] = node->rank == 0,
                        [SIZES] = node->size,
                        [SCATTERED] =
                            node->members[node->size - 1] - node->members[0] >= node->size};
  LAT_TRY(
      LAT_MPI(MPI_Allreduce(MPI_IN_PLACE, sums, SUMS, MPI_INT64_T, MPI_SUM, lat_control(grid))));
  grid->node_count = (int)sums[NODES];
  /* That is the sum of the squares of the nodes' sizes, which only equal nodes bring so low. */
  int mean = grid->size / grid->node_count;
  *nodes = (census){.node_size = sums[SIZES] == (int64_t)grid->size * mean ? mean : 0,
                    .consecutive = !sums[SCATTERED]};
  return LAT_OK;
}

static lat_status choose(lat_grid *grid, lat_placement placement, census *nodes,
                         lat_layout *layout) {
  lat_grid_desc *desc = &grid->desc;
  LAT_TRY(take_census(grid, nodes));
  bool has_blocks = placement == LAT_FOR_HALOS && (desc->reorder || nodes->consecutive);
  int node_size = has_blocks ? nodes->node_size : 0;
  LAT_TRY(lat_choose_layout(desc, grid->size, node_size, layout));
  memcpy(desc->ranks, layout->ranks, (size_t)desc->ndims * sizeof(int));
  if (!node_size) memset(layout->node_block, 0, sizeof layout->node_block);
  return LAT_OK;
}

/* By doubling, since MPI_Scan may pass the sum along from each rank to the next. */
static lat_status sum_up_to_me(const lat_grid *grid, int *sum) {
  lat_status status = LAT_OK;
  int rank = grid->node.members[grid->node.rank];
  for (int64_t reach = 1; reach < grid->size; reach *= 2) {
    int dest = rank + reach < grid->size ? (int)(rank + reach) : MPI_PROC_NULL;
    int source = rank >= reach ? (int)(rank - reach) : MPI_PROC_NULL, lower = 0;
    int code = MPI_Sendrecv(sum, 1, MPI_INT, dest, LAT_TAG_SETUP, &lower, 1, MPI_INT, source,
                            LAT_TAG_SETUP, lat_control(grid), MPI_STATUS_IGNORE);
    status = lat_first_failure(status, lat_mpi_status(code, "MPI_Sendrecv"));
    *sum += lower;
  }
  return status;
}

/* On all nodes whose first rank is lower than this node's. */
static lat_status count_ranks_before(const lat_grid *grid, const census *nodes, int *count) {
  const lat_node *node = &grid->node;
  *count = node->members[0];
  if (nodes->consecutive) return LAT_OK;
  int led = node->rank == 0 ? node->size : 0;
  *count = led;
  lat_status status = sum_up_to_me(grid, count);
  *count -= led;
  status = lat_first_failure(status, LAT_MPI(MPI_Bcast(count, 1, MPI_INT, 0, node->comm)));
  return lat_agree(lat_control(grid), status, NULL);
}

/* Adds `weight` for each face that `rank` shares with `other`, under the axis that it crosses. */
static void count_shared_faces(const lat_grid_desc *desc, int rank, int other, int weight,
                               int64_t faces[]) {
  int crossed = -1, shared = 0;
  for (int axis = desc->ndims - 1; axis >= 0; axis--) {
    int ranks = desc->ranks[axis], apart = abs(rank % ranks - other % ranks);
    rank /= ranks;
    other /= ranks;
    if (!apart) continue;
    if (crossed >= 0) return;
    crossed = axis;
    shared = (apart == 1) + (desc->periodic[axis] && apart == ranks - 1);
  }
  if (shared) faces[crossed] += (int64_t)weight * shared;
}

/* One count for each axis. They are whole numbers, since MPI does not promise that all ranks get
 * the same rounding. */
static lat_status sum_over_job(const lat_grid *grid, int64_t counts[]) {
  MPI_Comm control = lat_control(grid);
  return lat_agree(
      control,
      LAT_MPI(MPI_Allreduce(MPI_IN_PLACE, counts, grid->desc.ndims, MPI_INT64_T, MPI_SUM, control)),
      NULL);
}

/* Whether the path keeps more area inside the nodes than the ranks' own numbers do. */
static lat_status weigh_path(const lat_grid *grid, const lat_path *path, int first_step,
                             bool *gains) {
  const lat_grid_desc *desc = &grid->desc;
  const lat_node *node = &grid->node;
  int64_t won[LAT_MAX_DIMS] = {0};
  int moved = lat_path_rank(path, first_step + node->rank);
  for (int i = 0; i < node->size; i++) {
    count_shared_faces(desc, moved, lat_path_rank(path, first_step + i), 1, won);
    count_shared_faces(desc, node->members[node->rank], node->members[i], -1, won);
  }
  LAT_TRY(sum_over_job(grid, won));
  double gained = 0, changed = 0;
  for (int axis = 0; axis < desc->ndims; axis++) {
    double area = (double)won[axis] * desc->ranks[axis] / lat_guiding_extent(desc, axis);
    gained += area;
    changed += fabs(area);
  }
  *gains = gained > 1e-9 * changed;
  return LAT_OK;
}

/* The rank at a step of a path that runs through one row along `axis` after another. */
static int rank_in_rows(const lat_grid_desc *desc, int axis, int step) {
  int stride = 1, row = step / desc->ranks[axis];
  for (int later = axis + 1; later < desc->ndims; later++) stride *= desc->ranks[later];
  return (row / stride * desc->ranks[axis] + step % desc->ranks[axis]) * stride + row % stride;
}

/* What two ranks trade in transposes, in shares of a pencil of which the job has `size`. */
static int64_t transposed_between(const lat_grid *grid, int rank, int other) {
  int shares = 0;
  for (int axis = grid->desc.ndims - 1; axis >= 0; axis--) {
    int ranks = grid->desc.ranks[axis];
    if (rank % ranks != other % ranks) {
      if (shares) return 0;
      shares = grid->size / ranks;
    }
    rank /= ranks;
    other /= ranks;
  }
  return shares;
}

/* The axis whose rows keep most of the transposes inside the nodes; -1 if the ranks' own numbers
 * keep as much. */
static lat_status choose_rows(const lat_grid *grid, int first_step, int *best) {
  const lat_grid_desc *desc = &grid->desc;
  const lat_node *node = &grid->node;
  int64_t won[LAT_MAX_DIMS] = {0};
  for (int axis = 0; axis < desc->ndims; axis++) {
    int moved = rank_in_rows(desc, axis, first_step + node->rank);
    for (int i = 0; i < node->size; i++)
      won[axis] += transposed_between(grid, moved, rank_in_rows(desc, axis, first_step + i)) -
                   transposed_between(grid, node->members[node->rank], node->members[i]);
  }
  LAT_TRY(sum_over_job(grid, won));
  *best = -1;
  for (int axis = desc->ndims - 1; axis >= 0; axis--)
    if (won[axis] > (*best < 0 ? 0 : won[*best])) *best = axis;
  return LAT_OK;
}

static lat_status renumber(lat_grid *grid, int rank) {
  MPI_Comm old_comm = lat_control(grid);
  lat_node old_node = grid->node;
  grid->comms[LAT_COMM_CONTROL] = MPI_COMM_NULL;
  lat_status status = lat_grid_enlist(grid, old_comm, &old_node, 0, rank);
  lat_node_release(&old_node);
  MPI_Comm_free(&old_comm);
  return status;
}

/* Nodes are found before any renumbering, since LATCOMM_NODE_SIZE goes by rank numbers. */
lat_status lat_grid_place(lat_grid *grid, lat_placement placement) {
  MPI_Comm control = lat_control(grid);
  MPI_Comm_size(control, &grid->size);
  LAT_TRY(lat_agree(control, LAT_MPI(lat_node_discover(control, grid->desc.node_size, &grid->node)),
                    NULL));
  census nodes;
  lat_layout layout;
  LAT_TRY(lat_agree(control, choose(grid, placement, &nodes, &layout), NULL));
  if (!grid->desc.reorder || grid->node_count == 1) return LAT_OK;

  int first_step = 0;
  LAT_TRY(count_ranks_before(grid, &nodes, &first_step));
  int step = first_step + grid->node.rank;
  if (placement == LAT_FOR_TRANSPOSES) {
    int axis = -1;
    LAT_TRY(choose_rows(grid, first_step, &axis));
    return axis < 0 ? LAT_OK : renumber(grid, rank_in_rows(&grid->desc, axis, step));
  }
  lat_path path = lat_plan_path(&grid->desc, layout.node_block, grid->node_count);
  bool gains = false;
  LAT_TRY(weigh_path(grid, &path, first_step, &gains));
  return gains ? renumber(grid, lat_path_rank(&path, step)) : LAT_OK;
}
