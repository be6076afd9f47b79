/* Finds the job's nodes, chooses the rank grid for them, and gives each rank its place in it. No
 * rank holds more than its own node's list. */
#include "lattice/grid/grid.h"
#include "lattice/grid/layout.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
  int node_count;
  int node_size; /* 0 unless all nodes are alike */
  bool consecutive;
  int first_step; /* the ranks of all nodes before mine */
} census;

static lat_status take_census(MPI_Comm comm, const lat_node *node, census *nodes) {
  bool scattered = node->members[node->size - 1] - node->members[0] >= node->size;
  int most[3] = {node->size, -node->size, scattered}, leads = node->rank == 0;
  int led = leads * node->size;
  LAT_TRY(LAT_MPI_TOGETHER(comm, MPI_Allreduce(MPI_IN_PLACE, most, 3, MPI_INT, MPI_MAX, comm)));
  LAT_TRY(
      LAT_MPI_TOGETHER(comm, MPI_Allreduce(&leads, &nodes->node_count, 1, MPI_INT, MPI_SUM, comm)));
  nodes->node_size = most[0] == -most[1] ? most[0] : 0;
  nodes->consecutive = !most[2];
  nodes->first_step = node->members[0];
  if (nodes->consecutive) return LAT_OK;
  LAT_TRY(LAT_MPI_TOGETHER(comm, MPI_Scan(&led, &nodes->first_step, 1, MPI_INT, MPI_SUM, comm)));
  nodes->first_step -= led;
  return LAT_MPI_TOGETHER(comm, MPI_Bcast(&nodes->first_step, 1, MPI_INT, 0, node->comm));
}

/* The area of the faces that `rank` shares with `other`, for a block of volume 1. */
static double shared_area(const lat_grid_desc *desc, int rank, int other) {
  double area = 0;
  for (int axis = desc->ndims - 1; axis >= 0; axis--) {
    int ranks = desc->ranks[axis], apart = abs(rank % ranks - other % ranks);
    rank /= ranks;
    other /= ranks;
    if (!apart) continue;
    int faces = (apart == 1) + (desc->periodic[axis] && apart == ranks - 1);
    if (area > 0 || !faces) return 0;
    area = faces * ranks / lat_guiding_extent(desc, axis);
  }
  return area;
}

/* The ranks keep their numbers unless the path keeps more inside the nodes. */
static lat_status reorder(MPI_Comm comm, const lat_grid_desc *desc, const lat_node *node,
                          const lat_path *path, int first_step, int *rank) {
  int moved = lat_path_rank(path, first_step + node->rank);
  double inside[2] = {0, 0};
  for (int i = 0; i < node->size; i++) {
    inside[0] += shared_area(desc, *rank, node->members[i]);
    inside[1] += shared_area(desc, moved, lat_path_rank(path, first_step + i));
  }
  /* One rank decides: MPI does not promise that all get the same rounding. */
  double totals[2] = {0, 0};
  LAT_TRY(LAT_MPI_TOGETHER(comm, MPI_Reduce(inside, totals, 2, MPI_DOUBLE, MPI_SUM, 0, comm)));
  int gains = totals[1] > totals[0] * (1 + 1e-9);
  LAT_TRY(LAT_MPI_TOGETHER(comm, MPI_Bcast(&gains, 1, MPI_INT, 0, comm)));
  if (gains) *rank = moved;
  return LAT_OK;
}

static lat_status place_on(MPI_Comm comm, const lat_node *node, lat_grid_desc *desc,
                           lat_place *place) {
  int size = 0;
  MPI_Comm_size(comm, &size);
  *place = (lat_place){.rank = node->members[node->rank], .node = node->members[0]};
  census nodes;
  LAT_TRY(take_census(comm, node, &nodes));

  lat_layout layout;
  int node_size = desc->reorder || nodes.consecutive ? nodes.node_size : 0;
  LAT_TRY(lat_agree(comm, lat_choose_layout(desc, size, node_size, &layout)));
  memcpy(desc->ranks, layout.ranks, (size_t)desc->ndims * sizeof(int));
  if (!desc->reorder) return LAT_OK;

  if (!node_size) layout.node_block[0] = 0;
  lat_path path = lat_plan_path(desc, layout.node_block, nodes.node_count);
  return reorder(comm, desc, node, &path, nodes.first_step, &place->rank);
}

lat_status lat_find_place(MPI_Comm comm, lat_grid_desc *desc, lat_place *place) {
  lat_node node;
  lat_status status = lat_agree(comm, LAT_MPI(lat_node_discover(comm, desc->node_size, &node)));
  if (status == LAT_OK) status = place_on(comm, &node, desc, place);
  lat_node_release(&node);
  return status;
}
