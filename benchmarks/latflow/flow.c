/* Cuts the cells among the ranks and makes the arrays. */
#include "latflow/poisson.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

enum { DOUBLES_PER_CELL = 12, THINNEST_SLAB = 4 };

double *flow_allocate(const flow_state *flow, lat_grid *grid, int64_t count) {
  if (!flow->desc.comm->shares_memory) return allocate(count, sizeof(double));
  void *memory = NULL;
  cli_check(lat_alloc(grid, (size_t)count * sizeof(double), &memory));
  return memory;
}

void flow_free(const flow_state *flow, lat_grid *grid, double *memory) {
  if (flow->desc.comm->shares_memory)
    cli_check(lat_free(grid, memory));
  else
    free(memory);
}

/* Slabs need one transpose and pencils two, so slabs are best until they get thin. */
static void choose_ranks(const flow_desc *desc, int ranks[]) {
  int dims = desc->problem->dims, total = world_size();
  int across = dims == 2 || total <= desc->size / THINNEST_SLAB ? 1 : (int)sqrt(total);
  while (total % across) across--;
  ranks[0] = 1;
  ranks[1] = across;
  ranks[dims - 1] = total / across;
}

static void check_memory(const flow_state *flow) {
  double cells = (double)lat_domain_local_sites(flow->domain) * (1 + flow->desc.other_flows);
  double load = memory_load(flow->grid, cells * DOUBLES_PER_CELL * sizeof(double));
  if (load > 1)
    cli_fail("--size %" PRId64 " needs %.1f times the memory that a node has", flow->desc.size,
             load);
}

static void create_domain(flow_state *flow) {
  lat_grid_desc grid = {.ndims = flow->dims, .reorder = true};
  lat_domain_desc cells = {0};
  for (int axis = 0; axis < flow->dims; axis++) {
    grid.ranks[axis] = flow->desc.ranks[axis];
    grid.periodic[axis] = !flow->desc.problem->walls;
    cells.extent[axis] = flow->desc.size;
  }
  if (!grid.ranks[0]) choose_ranks(&flow->desc, grid.ranks);
  cli_check(lat_grid_create_pencils(MPI_COMM_WORLD, &grid, flow->pencil_grids));
  flow->grid = flow->pencil_grids[0];
  cli_check(lat_domain_create(flow->grid, &cells, &flow->domain));
  check_memory(flow);
  for (int64_t axis = 0, stride = 1; axis < 3; stride *= flow->count[axis++] + 2) {
    flow->start[axis] = lat_domain_start(flow->domain, (int)axis);
    flow->count[axis] = lat_domain_count(flow->domain, (int)axis);
    flow->stride[axis] = axis < flow->dims ? stride : 0;
  }
}

static int64_t array_length(const flow_state *flow) {
  return flow->stride[flow->dims - 1] * (flow->count[flow->dims - 1] + 2);
}

/* Along `staggered_axis`, the last face takes the place of the high ghost. */
static flow_array create_array(const flow_state *flow, int staggered_axis) {
  flow_array array = {.memory = flow_allocate(flow, flow->grid, array_length(flow))};
  lat_field_desc desc = {.type = LAT_F64, .data = array.memory};
  for (int axis = 0; axis < flow->dims; axis++) {
    desc.staggered[axis] = axis == staggered_axis;
    desc.ghost_low[axis] = 1;
    desc.ghost_high[axis] = axis != staggered_axis;
    desc.stride[axis] = flow->stride[axis];
  }
  cli_check(lat_field_create(flow->domain, &desc, &array.field));
  array.at = lat_field_origin(array.field);
  return array;
}

static void destroy_array(const flow_state *flow, flow_array *array) {
  cli_check(lat_field_destroy(&array->field));
  flow_free(flow, flow->grid, array->memory);
}

flow_state *flow_create(const flow_desc *desc) {
  flow_state *flow = allocate(1, sizeof *flow);
  *flow =
      (flow_state){*desc, desc->problem->dims, .spacing = desc->problem->side / (double)desc->size};
  create_domain(flow);
  for (int c = 0; c < flow->dims; c++) {
    flow->velocity[c] = create_array(flow, c);
    flow->change[c] = allocate(array_length(flow), sizeof(double));
  }
  flow->pressure = create_array(flow, CENTRES);
  poisson_create(flow);
  flow->plans = desc->comm->create(flow);
  if (desc->problem->start) desc->problem->start(flow);
  flow_exchange(flow, VELOCITY_GHOSTS);
  return flow;
}

void flow_destroy(flow_state *flow) {
  flow->desc.comm->destroy(flow->plans);
  poisson_destroy(flow);
  destroy_array(flow, &flow->pressure);
  for (int c = 0; c < flow->dims; c++) {
    destroy_array(flow, &flow->velocity[c]);
    free(flow->change[c]);
  }
  cli_check(lat_domain_destroy(&flow->domain));
  for (int axis = 0; axis < flow->dims; axis++)
    cli_check(lat_grid_destroy(&flow->pencil_grids[axis]));
  free(flow);
}
