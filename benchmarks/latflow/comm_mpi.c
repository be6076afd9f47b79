/* The solver's communication on plain MPI, to compare with. latcomm only says who owns what. */
#include "latflow/mpi_swap.h"
#include "latflow/poisson.h"

#include <stdlib.h>

typedef struct {
  MPI_Comm comm, lines[3];
  mpi_swap halos[HALO_COUNT][3]; /* one axis after another, which fills the edges too */
  mpi_swap transposes[3][DIRECTION_COUNT];
} mpi_plans;

/* With the ghosts of the lower axes, so that a layer of the last axis needs no packing. */
static swap_block layer(const flow_state *flow, const flow_array *array, int axis, int64_t index) {
  swap_block block = {.at = array->at + index * flow->stride[axis]};
  for (int other = 0; other < 3; other++) {
    block.stride[other] = flow->stride[other];
    block.count[other] = other == axis ? 1 : flow->count[other] + (other < axis ? 2 : 0);
    if (other < axis) block.at -= flow->stride[other];
  }
  return block;
}

static int neighbour(const flow_state *flow, int axis, bool high) {
  int64_t site[LAT_MAX_DIMS] = {flow->start[0], flow->start[1], flow->start[2]};
  int rank = MPI_PROC_NULL;
  site[axis] += high ? flow->count[axis] : -1;
  LAT_CHECK(lat_domain_owner(flow->domain, site, &rank));
  return rank;
}

/* Fills one side's ghosts. */
static void add_side(mpi_swap *swap, const flow_state *flow, int component, int axis, bool high) {
  const flow_array *array = component == CENTRES ? &flow->pressure : &flow->velocity[component];
  int64_t last = flow->count[axis] - 1;
  swap_block ghosts = layer(flow, array, axis, high ? last + 1 : -1);
  swap_block sent = layer(flow, array, axis, high ? 0 : last);
  int source = neighbour(flow, axis, high);
  if (source == lat_grid_rank(flow->grid)) {
    swap_add_copy(swap, (swap_copy){sent, .to = ghosts});
    return;
  }
  swap_add(&swap->sends, sent, neighbour(flow, axis, !high));
  swap_add(&swap->receives, ghosts, source);
  if (source == MPI_PROC_NULL && component != CENTRES && component != axis)
    swap_add_copy(swap, (swap_copy){layer(flow, array, axis, high ? last : 0), ghosts, true,
                                    wall_speed(flow, component, axis, high)});
}

static void plan_halos(mpi_plans *plans, const flow_state *flow, int axis) {
  for (int halo = 0; halo < HALO_COUNT; halo++)
    plans->halos[halo][axis] = swap_create(plans->comm, 2 * flow->dims);
  if (axis >= flow->dims || !lat_domain_local_sites(flow->domain)) return;
  for (int high = 0; high < 2; high++)
    for (int c = 0; c < flow->dims; c++)
      add_side(&plans->halos[VELOCITY_GHOSTS][axis], flow, c, axis, high);
  add_side(&plans->halos[HIGH_FACES][axis], flow, axis, axis, true);
  add_side(&plans->halos[LOW_PRESSURE_GHOSTS][axis], flow, CENTRES, axis, false);
  for (int halo = 0; halo < HALO_COUNT; halo++) swap_commit(&plans->halos[halo][axis]);
}

/* The part of a pencil that lies in the range {start, count} of its whole axis. */
static swap_block section(const pencil *whole, int values, int axis, const int64_t range[2]) {
  const int64_t *count = whole->count;
  swap_block block = {whole->data,
                      {values * count[0], count[1], count[2]},
                      {1, values * count[0], values * count[0] * count[1]}};
  int64_t unit = axis == 0 ? values : 1;
  block.at += range[0] * unit * block.stride[axis];
  block.count[axis] = range[1] * unit;
  return block;
}

static void plan_transposes(mpi_plans *plans, const flow_state *flow, int axis) {
  MPI_Cart_sub(plans->comm, (int[3]){false, axis == 1, axis == 2}, &plans->lines[axis]);
  MPI_Comm line = plans->lines[axis];
  int ranks = lat_grid_ranks(flow->grid, axis), me = lat_grid_coord(flow->grid, axis);
  int values = flow->poisson->values_per_mode;
  const pencil *before = &flow->poisson->pencils[axis - 1], *after = before + 1;
  int64_t mine[2][2] = {{after->start[axis - 1], after->count[axis - 1]},
                        {before->start[axis], before->count[axis]}};
  int64_t(*ranges)[2][2] = allocate(ranks, sizeof mine);
  MPI_Allgather(mine, 4, MPI_INT64_T, ranges, 4, MPI_INT64_T, line);

  for (int direction = 0; direction < DIRECTION_COUNT; direction++) {
    mpi_swap *swap = &plans->transposes[axis][direction];
    *swap = swap_create(line, ranks);
    for (int distance = 0; distance < ranks; distance++) { /* so that no rank is everyone's first */
      int peer = (me + distance) % ranks;
      swap_block ends[2] = {section(before, values, axis - 1, ranges[peer][0]),
                            section(after, values, axis, ranges[peer][1])};
      swap_block from = ends[direction == BACKWARD], to = ends[direction == FORWARD];
      if (peer == me) swap_add_copy(swap, (swap_copy){from, .to = to});
      swap_add(&swap->sends, from, peer == me ? MPI_PROC_NULL : peer);
      swap_add(&swap->receives, to, peer == me ? MPI_PROC_NULL : peer);
    }
    swap_commit(swap);
  }
  free(ranges);
}

static void *create(const flow_state *flow) {
  mpi_plans *plans = allocate(1, sizeof *plans);
  plans->comm = lat_grid_comm(flow->grid);
  for (int axis = 0; axis < 3; axis++) {
    plan_halos(plans, flow, axis);
    plans->lines[axis] = MPI_COMM_NULL;
    if (needs_transpose(flow, axis)) plan_transposes(plans, flow, axis);
  }
  return plans;
}

static void destroy(void *context) {
  mpi_plans *plans = context;
  for (int axis = 0; axis < 3; axis++) {
    for (int halo = 0; halo < HALO_COUNT; halo++) swap_destroy(&plans->halos[halo][axis]);
    for (int direction = 0; direction < DIRECTION_COUNT; direction++)
      swap_destroy(&plans->transposes[axis][direction]);
    if (plans->lines[axis] != MPI_COMM_NULL) MPI_Comm_free(&plans->lines[axis]);
  }
  free(plans);
}

static void exchange(void *context, halo_kind halo) {
  mpi_plans *plans = context;
  for (int axis = 0; axis < 3; axis++) swap_run(&plans->halos[halo][axis]);
}

static void transpose(void *context, int axis, fft_direction direction) {
  swap_run(&((mpi_plans *)context)->transposes[axis][direction]);
}

static double sum(void *context, double term) {
  MPI_Allreduce(MPI_IN_PLACE, &term, 1, MPI_DOUBLE, MPI_SUM, ((mpi_plans *)context)->comm);
  return term;
}

const comm_method comm_mpi = {"mpi", false, create, destroy, exchange, transpose, sum};
