#include "lattice/vectors.h"

bool start_row(const bench *run, workload *work, const char *job, size_t bytes) {
  *work = (workload){.bytes = bytes};
  append(work->name, "%s of %zu B", job, bytes);
  return bench_wants(run, work);
}

lat_grid *make_ring(workload *work) {
  return workload_grid(work, &(lat_grid_desc){.ndims = 1, .periodic = {true}});
}

static void fill_vectors(void *state, int salt) {
  vectors *on = state;
  memset(on->out, 0, on->length * sizeof(double));
  fill_known(on->in, on->length, on->rank, 0, salt);
}

static void touch_vectors(void *state) {
  vectors *on = state;
  read_all(on->out, on->length);
  rewrite_all(on->in, on->length);
}

static double *make_buffer(workload *work, const vectors *on, bool shared) {
  size_t bytes = on->length * sizeof(double);
  return shared ? workload_lat_alloc(work, on->grid, bytes) : workload_malloc(work, bytes);
}

static void release_comm(void *comm) { MPI_Comm_free(comm); }

vectors *make_vectors(workload *work, lat_grid *grid, vectors_desc desc) {
  int axis = lat_grid_ndims(grid) - 1, keep_axes[LAT_MAX_DIMS] = {0};
  vectors *on = workload_malloc(work, sizeof *on);
  *on = (vectors){.grid = grid,
                  .rank = lat_grid_rank(grid),
                  .first = lat_grid_rank(grid) - lat_grid_coord(grid, axis),
                  .size = lat_grid_ranks(grid, axis),
                  .count = work->bytes / sizeof(double),
                  .data = {on, fill_vectors, desc.check, touch_vectors, NULL}};
  LAT_CHECK(lat_shifted_ranks(grid, axis, 1, &on->down, &on->up));
  keep_axes[axis] = true;
  MPI_Cart_sub(lat_grid_comm(grid), keep_axes, &on->comm);
  workload_defer(work, release_comm, &on->comm);
  on->length = on->count * (desc.messages ? desc.messages : 1);
  on->in = make_buffer(work, on, desc.shared);
  on->out = desc.in_place ? on->in : make_buffer(work, on, desc.shared);
  return on;
}

void for_message_sizes(bench *run, void (*row)(bench *run, size_t bytes)) {
  for (size_t bytes = 8; bytes <= MOST_MESSAGE_BYTES; bytes *= 8) row(run, bytes);
  for (size_t bytes = 8 << 20; bytes <= 32 << 20; bytes *= 4)
    if (has_room_for_blocks(run, 4 * bytes)) row(run, bytes);
}
