/* The cost of making, and destroying, a grid, a message buffer and a halo plan. */
#include "core/footprint.h"
#include "groups.h"
#include "peers/exchange.h"
#include "stencil/halo_oracle.h"
#include "stencil/halo_patterns.h"

typedef struct {
  lat_grid_desc desc;
  lat_grid *parent; /* of a sub-grid, which keeps the last axis */
  int last_coord;   /* in the grid just made */
} grid_job;

static void forget_coord(void *state, int salt) { ((grid_job *)state)->last_coord = -1 - salt; }

static bool check_coord(void *state, int salt) {
  (void)salt;
  return ((const grid_job *)state)->last_coord == world_rank();
}

static void make_library_grid(void *plan) {
  grid_job *job = plan;
  lat_grid *grid = NULL;
  cli_check(job->parent ? lat_grid_sub(job->parent, (const bool[]){false, false, true}, &grid)
                        : lat_grid_create(MPI_COMM_WORLD, &job->desc, &grid));
  job->last_coord = lat_grid_coord(grid, lat_grid_ndims(grid) - 1);
  cli_check(lat_grid_destroy(&grid));
}

static void make_mpi_grid(void *plan) {
  grid_job *job = plan;
  int periods[LAT_MAX_DIMS] = {0}, coords[LAT_MAX_DIMS];
  MPI_Comm comm;
  int ndims = job->parent ? 1 : job->desc.ndims;
  if (job->parent)
    MPI_Cart_sub(lat_grid_comm(job->parent), (const int[]){0, 0, 1}, &comm);
  else
    MPI_Cart_create(MPI_COMM_WORLD, ndims, job->desc.ranks, periods, 0, &comm);
  MPI_Cart_coords(comm, world_rank(), ndims, coords);
  job->last_coord = coords[ndims - 1];
  MPI_Comm_free(&comm);
}

static void grid_row(bench *run, bool sub) {
  workload work = {0};
  append(work.name, "make a %s", sub ? "sub-grid" : "grid");
  if (!bench_wants(run, &work)) return;
  grid_job job = {.desc = {.ndims = 3, .ranks = {1, 1, world_size()}}};
  if (sub) job.parent = workload_grid(&work, &job.desc);
  payload data = {.state = &job, .fill = forget_coord, .check = check_coord};
  workload_add(&work, "latcomm", ROLE_LIBRARY, &data, make_library_grid, &job);
  workload_add(&work, sub ? "cart-sub" : "cart-create", ROLE_PEER, &data, make_mpi_grid, &job);
  bench_measure(run, &work);
}

typedef struct {
  size_t bytes;
  int written, read;
} buffer_job;

static void choose_value(void *state, int salt) { ((buffer_job *)state)->written = salt + 1; }
static bool check_value(void *state, int salt) { return ((buffer_job *)state)->read == salt + 1; }

static void touch_each_page(buffer_job *job, volatile int *buffer) {
  for (size_t at = 0; at < job->bytes; at += 4096) buffer[at / sizeof(int)] = job->written;
  job->read = buffer[0];
}

static void make_library_buffer(void *plan) {
  void *buffer = NULL;
  LAT_CHECK(lat_alloc_local(((buffer_job *)plan)->bytes, &buffer));
  touch_each_page(plan, buffer);
  LAT_CHECK(lat_free_local(buffer));
}

static void make_mpi_buffer(void *plan) {
  void *buffer = NULL;
  MPI_Alloc_mem((MPI_Aint)((buffer_job *)plan)->bytes, MPI_INFO_NULL, (void *)&buffer);
  touch_each_page(plan, buffer);
  MPI_Free_mem(buffer);
}

static void buffer_row(bench *run, int kibibytes) {
  workload work = {0};
  append(work.name, "allocate %d KiB alone", kibibytes);
  if (!bench_wants(run, &work)) return;
  buffer_job job = {.bytes = (size_t)kibibytes << 10};
  payload data = {.state = &job, .fill = choose_value, .check = check_value};
  workload_add(&work, "latcomm", ROLE_LIBRARY, &data, make_library_buffer, &job);
  workload_add(&work, "alloc-mem", ROLE_PEER, &data, make_mpi_buffer, &job);
  bench_measure(run, &work);
}

typedef struct {
  const halo_case *shape;
  lat_grid *grid;
  lat_field *field;
  array block;
  bool verifying; /* the next plan also runs once */
} plan_job;

typedef struct {
  plan_job *job;
  const exchange_style *style;
} peer_plan_job;

static void fill_block(void *state, int salt) {
  plan_job *job = state;
  job->verifying = true;
  halo_oracle_fill(job->shape, &job->block, salt);
}

static bool check_block(void *state, int salt) {
  plan_job *job = state;
  job->verifying = false;
  return halo_oracle_check(job->shape, &job->block, salt, true);
}

static lat_halo *create_halo(const plan_job *job) {
  lat_halo *halo = NULL;
  cli_check(lat_halo_create(&(lat_halo_desc){.fields = &job->field, .field_count = 1}, &halo));
  return halo;
}

static void make_library_plan(void *plan) {
  const plan_job *job = plan;
  lat_halo *halo = create_halo(job);
  if (job->verifying) LAT_CHECK(lat_halo_exchange(halo));
  cli_check(lat_halo_destroy(&halo));
}

static exchange *create_exchange(workload *owner, const plan_job *job,
                                 const exchange_style *style) {
  halo_arrays on = {job->shape, job->grid, &job->block, 1};
  return exchange_create(owner, halo_direct_pattern(owner, &on), lat_grid_comm(job->grid), style,
                         1);
}

static void make_peer_plan(void *plan) {
  const peer_plan_job *peer = plan;
  workload owner = {0};
  exchange *made = create_exchange(&owner, peer->job, peer->style);
  if (peer->job->verifying) exchange_run(made);
  workload_release(&owner);
}

static void note_memory(workload *work, const plan_job *job) {
  double shared = shared_bytes(), heap = heap_bytes();
  lat_halo *halo = create_halo(job);
  heap = heap_bytes() - heap;
  append(work->note, "rank 0 grew by %.0f kB of heap and %.0f kB of shared memory", heap / 1e3,
         (shared_bytes() - shared) / 1e3);
  cli_check(lat_halo_destroy(&halo));

  workload owner = {0};
  heap = heap_bytes();
  create_exchange(&owner, job, &exchange_styles[0]);
  append(work->note, "; %s: %.0f kB", exchange_styles[0].name, (heap_bytes() - heap) / 1e3);
  workload_release(&owner);
}

static void plan_row(bench *run, halo_case shape) {
  halo_cut(&shape, shape.ndims - 1);
  halo_wrap_all(&shape);
  workload work = {.name = "plan "};
  halo_name(&shape, &work);
  work.command[0] = '\0';
  if (!bench_wants(run, &work)) return;
  lat_domain *domain = halo_domain(&work, &shape);
  lat_field_desc field = halo_field_desc(&shape);
  plan_job job = {.shape = &shape,
                  .grid = lat_domain_grid(domain),
                  .block = malloc_array(&work, domain, &field)};
  job.field = make_field(&work, domain, &field, &job.block, false);
  note_memory(&work, &job);

  payload data = {.state = &job, .fill = fill_block, .check = check_block};
  workload_add(&work, "latcomm", ROLE_LIBRARY, &data, make_library_plan, &job);
  peer_plan_job peers[EXCHANGE_STYLES];
  for (int s = 0; s < EXCHANGE_STYLES; s++) {
    peers[s] = (peer_plan_job){&job, &exchange_styles[s]};
    workload_add(&work, exchange_styles[s].name, ROLE_PEER, &data, make_peer_plan, &peers[s]);
  }
  bench_measure(run, &work);
}

void setup_rows(bench *run) {
  grid_row(run, false);
  grid_row(run, true);
  buffer_row(run, 4);
  buffer_row(run, 1024);
  /* A usual block, then one of ten times its sites. */
  halo_case flow = halo_cube(3, 128, 1, 1), spinor = halo_cube(4, 16, 24, 1);
  flow.block[2] = 160;
  spinor.block[3] = 10;
  plan_row(run, halo_cube(3, 64, 1, 1));
  plan_row(run, flow);
  plan_row(run, halo_cube(4, 8, 24, 1));
  plan_row(run, spinor);
}
