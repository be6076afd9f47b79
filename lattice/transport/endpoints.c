/* Opening and closing a grid's transport. */
#include "lattice/transport/endpoints.h"

#include <stdlib.h>

static lat_status allocate(lat_grid *grid) {
  size_t ranks = (size_t)grid->node.size;
  lat_endpoints *all = grid->endpoints = calloc(1, sizeof *all + ranks * sizeof(lat_endpoint *));
  if (!all) return LAT_OUT_OF_MEMORY("the endpoints");
  grid->protocols = &all->protocols;
  grid->guards = &all->guards;
  all->unexpected.end = &all->unexpected.first;
  all->posted.end = &all->posted.first;
  lat_guards_open(&all->guards, grid->comms[LAT_COMM_EXCHANGE], grid->rank);
  all->regions = calloc(ranks, sizeof *all->regions);
  return all->regions ? lat_protocols_init(&all->protocols) : LAT_OUT_OF_MEMORY("the endpoints");
}

/* Collective over the node. The regions are freed when the grid's arena is. */
static lat_status share_regions(lat_grid *grid) {
  lat_endpoints *all = grid->endpoints;
  int ranks = grid->node.size;
  char *region =
      lat_arena_alloc_sparse(&grid->arena, lat_region_bytes(ranks), lat_region_header_bytes(ranks));
  if (!region) {
    free(all->regions);
    all->regions = NULL;
    return LAT_OK;
  }
  lat_pool_init_in_region(&all->pool, region, ranks);
  lat_ref mine = lat_arena_ref(&grid->arena, region, 1);
  return LAT_MPI(
      MPI_Allgather(&mine, 1, MPI_UINT64_T, all->regions, 1, MPI_UINT64_T, grid->node.comm));
}

lat_status lat_endpoints_open(lat_grid *grid) {
  LAT_TRY(lat_grid_agree(grid, allocate(grid), NULL));
  lat_arguments arguments = {.polled = grid->guards->is_ob1};
  LAT_TRY(lat_grid_agree(grid, share_regions(grid), &arguments));
  grid->guards->is_ob1 = arguments.most;
  return grid->node_count > 1 && grid->desc.tune == LAT_ON ? lat_measure_network(grid) : LAT_OK;
}

/* MPI might hand a message that is left over to whichever communicator it makes next. */
lat_status lat_endpoints_drain(lat_grid *grid) {
  const MPI_Comm comms[] = {grid->comms[LAT_COMM_EXCHANGE], grid->comms[LAT_COMM_LINKS],
                            grid->comms[LAT_COMM_CHECKSUMS]};
  lat_status status = LAT_OK;
  for (int pass = 0; pass < 2; pass++) { /* the barrier lets the last messages arrive */
    if (pass) lat_keep_failure(&status, LAT_MPI(MPI_Barrier(lat_control(grid))));
    for (int i = 0; i < 3 && comms[i] != MPI_COMM_NULL; i++)
      lat_keep_failure(&status, lat_drop_messages(comms[i], &grid->pace, &(int64_t){0}));
  }
  return status;
}

void lat_endpoints_close(lat_grid *grid) {
  lat_endpoints *all = grid->endpoints;
  if (!all) return;
  for (int i = 0; i < grid->node.size; i++) lat_endpoint_free(all->peers[i]);
  lat_drop_unexpected(&all->unexpected);
  lat_pool_release(&all->pool);
  lat_guards_close(&all->guards);
  free(all->regions);
  free(all);
  grid->endpoints = NULL;
}
