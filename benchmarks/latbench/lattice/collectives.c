/* Sums, broadcasts, all-to-alls and the barrier. */
#include "groups.h"
#include "lattice/vectors.h"

#include <time.h>

static bool check_sum(void *state, int salt) {
  const vectors *on = state;
  for (size_t i = 0; i < on->count; i++) {
    double sum = 0;
    for (int r = 0; r < on->size; r++) sum += known_value(on->first + r, i, salt);
    if (on->out[i] != sum) return false;
  }
  return true;
}

static void library_sum(void *plan) {
  const vectors *on = plan;
  LAT_CHECK(lat_global_sum(on->grid, on->out, on->count, LAT_F64));
}

static void library_sum_along(void *plan) {
  const vectors *on = plan;
  LAT_CHECK(lat_allreduce_along(on->grid, 1, on->out, on->count, LAT_F64, LAT_SUM));
}

static void library_sum_begin(void *plan) {
  const vectors *on = plan;
  lat_request *request = NULL;
  LAT_CHECK(lat_allreduce_begin(on->grid, on->out, on->count, LAT_F64, LAT_SUM, &request));
  LAT_CHECK(lat_wait(&request, NULL));
}

static void mpi_sum(void *plan) {
  const vectors *on = plan;
  MPI_Allreduce(terms_of(on), on->out, (int)on->count, MPI_DOUBLE, MPI_SUM, on->comm);
}

static void mpi_sum_begin(void *plan) {
  const vectors *on = plan;
  MPI_Request request;
  MPI_Iallreduce(terms_of(on), on->out, (int)on->count, MPI_DOUBLE, MPI_SUM, on->comm, &request);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
}

static void measure_sums(bench *run, workload *work, lat_grid *grid, void (*library)(void *),
                         void (*peer)(void *)) {
  vectors *one = make_vectors(work, grid, (vectors_desc){.in_place = true, .check = check_sum});
  vectors *two = make_vectors(work, grid, (vectors_desc){.check = check_sum});
  add_on(work, "latcomm", ROLE_LIBRARY, one, library);
  add_on(work, "in-place", ROLE_PEER, one, peer);
  add_on(work, "two-buffers", ROLE_PEER, two, peer);
  bench_measure(run, work);
}

static void sum_row(bench *run, size_t bytes) {
  workload work;
  if (start_row(run, &work, "sum", bytes))
    measure_sums(run, &work, make_ring(&work), library_sum, mpi_sum);
}

static void sum_begin_row(bench *run, size_t bytes) {
  workload work;
  if (start_row(run, &work, "non-blocking sum", bytes))
    measure_sums(run, &work, make_ring(&work), library_sum_begin, mpi_sum_begin);
}

static void sum_along_row(bench *run, size_t bytes) {
  workload work;
  if (!start_row(run, &work, "axis sum", bytes)) return;
  int sides[2] = {0, 0};
  MPI_Dims_create(world_size(), 2, sides);
  lat_grid_desc desc = {.ndims = 2, .ranks = {sides[1], sides[0]}};
  measure_sums(run, &work, workload_grid(&work, &desc), library_sum_along, mpi_sum);
}

static bool check_broadcast(void *state, int salt) {
  const vectors *on = state;
  return holds_known(on->out, on->count, on->root, 0, salt);
}

static void library_broadcast(void *plan) {
  vectors *on = plan;
  LAT_CHECK(lat_broadcast(on->grid, on->out, on->count * sizeof(double), next_root(on)));
}

static void mpi_broadcast(void *plan) {
  vectors *on = plan;
  MPI_Bcast(on->out, (int)on->count, MPI_DOUBLE, next_root(on), on->comm);
}

static void broadcast_row(bench *run, size_t bytes) {
  workload work;
  if (!start_row(run, &work, "broadcast", bytes)) return;
  vectors_desc desc = {.in_place = true, .check = check_broadcast};
  vectors *on = make_vectors(&work, make_ring(&work), desc);
  add_on(&work, "latcomm", ROLE_LIBRARY, on, library_broadcast);
  add_on(&work, "bcast", ROLE_PEER, on, mpi_broadcast);
  bench_measure(run, &work);
}

static bool check_all_to_all(void *state, int salt) {
  const vectors *on = state;
  bool right = true;
  for (int r = 0; r < on->size; r++)
    right &= holds_known(on->out + (size_t)r * on->count, on->count, r,
                         (size_t)on->rank * on->count, salt);
  return right;
}

static void library_all_to_all(void *plan) {
  const vectors *on = plan;
  LAT_CHECK(lat_all_to_all(on->grid, LAT_ALL_AXES, on->in, on->out, on->count * sizeof(double)));
}

static void mpi_all_to_all(void *plan) {
  const vectors *on = plan;
  MPI_Alltoall(on->in, (int)on->count, MPI_DOUBLE, on->out, (int)on->count, MPI_DOUBLE, on->comm);
}

static void all_to_all_row(bench *run, size_t bytes) {
  workload work;
  if (!start_row(run, &work, "all-to-all blocks", bytes)) return;
  if (!has_room_for_blocks(run, bytes)) return;
  vectors_desc desc = {.messages = (size_t)world_size(), .check = check_all_to_all};
  vectors *on = make_vectors(&work, make_ring(&work), desc);
  add_on(&work, "latcomm", ROLE_LIBRARY, on, library_all_to_all);
  add_on(&work, "alltoall", ROLE_PEER, on, mpi_all_to_all);
  bench_measure(run, &work);
}

/* One rank comes late, and no rank that shares its clock may have left before it came. */
typedef struct {
  lat_grid *grid;
  const machine *host;
  int64_t came;
} barrier_job;

static int64_t nanoseconds_now(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return (int64_t)now.tv_sec * 1000000000 + now.tv_nsec;
}

static void come_late(void *state, int salt) {
  if (world_rank() == salt % world_size()) nanosleep(&(struct timespec){.tv_nsec = 5000000}, NULL);
  ((barrier_job *)state)->came = nanoseconds_now();
}

static bool check_barrier(void *state, int salt) {
  barrier_job *job = state;
  int64_t left = nanoseconds_now();
  int late = salt % world_size();
  MPI_Bcast(&job->came, 1, MPI_INT64_T, late, MPI_COMM_WORLD);
  return left >= job->came || !lat_grid_on_my_node(job->host->grid, late);
}

static void library_barrier(void *plan) { LAT_CHECK(lat_barrier(((barrier_job *)plan)->grid)); }

static void mpi_barrier(void *plan) { MPI_Barrier(lat_grid_comm(((barrier_job *)plan)->grid)); }

static void barrier_row(bench *run) {
  workload work = {.name = "barrier"};
  if (!bench_wants(run, &work)) return;
  barrier_job job = {.grid = make_ring(&work), .host = &run->host};
  payload data = {.state = &job, .fill = come_late, .check = check_barrier};
  workload_add(&work, "latcomm", ROLE_LIBRARY, &data, library_barrier, &job);
  workload_add(&work, "barrier", ROLE_PEER, &data, mpi_barrier, &job);
  bench_measure(run, &work);
}

void collective_rows(bench *run) {
  for_message_sizes(run, sum_row);
  for_message_sizes(run, broadcast_row);
  for_message_sizes(run, all_to_all_row);
}

void latency_rows(bench *run) {
  barrier_row(run);
  sum_row(run, sizeof(double));
}

void other_sum_rows(bench *run) {
  for_message_sizes(run, sum_begin_row);
  for_message_sizes(run, sum_along_row);
}
